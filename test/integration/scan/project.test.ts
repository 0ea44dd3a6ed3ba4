import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { DAY } from '../../../shared/model/time.js';
import { addName } from '../../drills/fleet/names.js';
import { OLD_VERSION } from '../../sandbox/nodes.js';
import { startFaultProxy } from '../../sandbox/fault-proxy.js';
import { startSandbox } from '../../sandbox/sandbox.js';
import { budget, deployment, service } from '../../sandbox/workloads.js';
import { drainguard } from '../../support/cli.js';
import { describeWith } from '../../support/needs.js';
import { temporaryFolder } from '../../support/processes.js';

describeWith('control-plane', 'scan --project', () => {
  let sandbox, folder, config;
  const endTime = new Date(Math.ceil(Date.now() / DAY + 10) * DAY).toISOString();
  const write = (name, content) => (
    writeFileSync(join(folder.path, name), JSON.stringify(content)),
    join(folder.path, name)
  );
  const scan = (...args) =>
    drainguard(['scan', '--project', 'example-project', '--config', config, ...args], {
      env: { METADATA_SERVER_DETECTION: 'none' },
    });

  beforeAll(async () => {
    folder = temporaryFolder();
    sandbox = await startSandbox({ nodes: 2, kubelet: { readyAfterMs: 0 } });
    await sandbox.deploy([deployment('web'), budget('web'), service('web')]);
    const window = {
      dailyMaintenanceWindow: { startTime: '03:00' },
      maintenanceExclusions: { freeze: { startTime: new Date(0).toISOString(), endTime } },
    };
    addName(sandbox, 'frozen', { maintenancePolicy: { window } });
    addName(sandbox, 'current', { nodePools: [] });
    addName(sandbox, 'closed', { masterAuth: {} });
    addName(sandbox, 'half-made', { status: 'PROVISIONING' });
    // Level with its control plane, but GKE names a target for its pool.
    addName(sandbox, 'waiting', { currentMasterVersion: OLD_VERSION });
    sandbox.gke.upgrade({ lead: Infinity });
    const entry = { project: 'example-project', location: '*', kubeconfig: sandbox.kubeconfig('admin') };
    const clusters = ['*r*', 'w*'].map((name) => ({ ...entry, name }));
    config = write('drainguard.yaml', { clusters, endpoints: { gke: sandbox.gke.url } });
  });
  afterAll(async () => {
    await sandbox?.stop();
    folder?.remove();
  });

  const nameOf = ({ cluster }) => cluster.replace('example-project/us-central1/', '');

  test('ranks the clusters, names the cluster of each finding, and goes on past one that fails', async () => {
    const { status, stdout, stderr } = await scan('-o', 'json');
    const { findings, clusters, complete, notes } = JSON.parse(stdout);
    expect(clusters.map((each) => [nameOf(each), each.nextUpgrade.state, each.complete])).toEqual([
      ['prod', 'running', true],
      ['waiting', 'due', true],
      ['frozen', 'due', true],
      ['current', 'none', true],
      ['closed', 'due', false],
    ]);
    expect(clusters[2].nextUpgrade.from).toBe(endTime.replace('T00', 'T03'));
    const blocking = findings.filter(({ code }) => code === 'budget-blocks-drain');
    expect(blocking.map(nameOf)).toEqual(['prod', 'waiting', 'frozen', 'current']);
    expect([status, complete, notes]).toEqual([2, false, [expect.stringContaining('half-made')]]);
    expect(stderr).toMatch(/closed: .*update closed --project example-project .*--enable-dns-access/);

    const baseline = write('baseline.json', { findings: findings.filter((each) => nameOf(each) !== 'frozen') });
    const again = JSON.parse((await scan('-o', 'json', '--baseline', baseline)).stdout);
    expect([...new Set(again.findings.map(nameOf))]).toEqual(['frozen']);
  });

  test('prints the ranking, then each cluster, and says which project gave nothing', async () => {
    const { stdout, stderr } = await scan('--project', 'empty-project');
    expect(stdout).toMatch(/^CLUSTER .*\n\S+\/prod +[1-9].* running now +complete\n/);
    expect(stdout).toMatch(/== \S+\/waiting\n.*budget-blocks-drain/s);
    expect(stdout.match(/Evictions were not tried/g)).toHaveLength(1);
    expect(stderr).toContain('empty-project: It has no cluster');
  });

  test('says in one line that a cluster refuses every list, and how to be let list a project', async () => {
    const clusters = [
      { project: 'example-project', location: '*', name: '*', kubeconfig: sandbox.kubeconfig('nobody') },
    ];
    const shut = write('shut.yaml', { clusters, endpoints: { gke: sandbox.gke.url } });
    const { status, stdout } = await scan('--config', shut);
    expect([status, stdout]).toEqual([
      2,
      expect.stringMatching(/== \S+\/prod\nYou may list nothing.*container\.viewer/),
    ]);
    expect(stdout).not.toContain('not-checked');

    const heal = sandbox.gke.fail({ on: 'listClusters', answer: 403 });
    expect(await scan().finally(heal)).toMatchObject({
      status: 2,
      stdout: '',
      stderr: expect.stringContaining('Check its id'),
    });
  });

  test('gives no plan for a cluster whose budgets it may not list', async () => {
    const proxy = await startFaultProxy(sandbox.controlPlane);
    const kubeconfig = proxy.kubeconfig(sandbox.controlPlane.token('admin'));
    const clusters = [{ project: 'example-project', location: '*', name: '*', kubeconfig }];
    const file = write('proxied.yaml', { clusters, endpoints: { gke: sandbox.gke.url } });
    const prod = async () =>
      JSON.parse((await scan('--config', file, '--plan', '-o', 'json')).stdout).clusters.find(
        (each) => nameOf(each) === 'prod',
      );
    try {
      expect(await prod()).toMatchObject({ complete: true, plan: expect.arrayContaining([expect.anything()]) });
      proxy.hooks.before = ({ path }) => (path.endsWith('/poddisruptionbudgets') ? { status: 403 } : undefined);
      const { complete, plan } = await prod();
      expect([complete, plan]).toEqual([false, undefined]);
    } finally {
      await proxy.stop();
    }
  });

  test('takes a namespace that a cluster lacks for no failure, unless every cluster lacks it', async () => {
    const some = JSON.parse((await scan('-o', 'json', '-n', 'default', '-n', 'absent')).stdout);
    expect(some.clusters.filter(({ complete }) => !complete).map(nameOf)).toEqual(['closed']);
    const none = JSON.parse((await scan('-o', 'json', '-n', 'absent')).stdout);
    expect([none.clusters.map(nameOf), none.notes.at(-1)]).toEqual([
      ['closed'],
      expect.stringMatching(/no such namespace.*prod/),
    ]);

    const clusters = [
      { project: 'example-project', location: '*', name: '*', kubeconfig: sandbox.kubeconfig('admin') },
    ];
    const open = write('open.yaml', { clusters, endpoints: { gke: sandbox.gke.url } });
    expect(await scan('--config', open, '-n', 'absent')).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('No cluster has the namespace absent'),
    });
  });

  test.each([
    [['--project', 'a/b'], /not a project id/],
    [['-o', 'sarif'], /table or JSON/],
    [['--context', 'prod'], /cannot be used with/],
  ])('refuses %j', async (args, problem) => {
    expect(await scan(...args)).toMatchObject({ status: 2, stdout: '', stderr: expect.stringMatching(problem) });
  });
});
