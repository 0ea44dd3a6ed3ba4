import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { applyAll, grantDrainguardAccess, objectsIn } from '../sandbox/access.js';
import { pathOf } from '../sandbox/api.js';
import { isReady } from '../sandbox/pods.js';
import { budget, deployment, job, rollout, service, statefulSet } from '../sandbox/workloads.js';
import { describeWith } from '../support/needs.js';
import { until } from '../support/wait.js';
import { useDrill } from './drill.js';

const config = { preset: 'recommended', timing: { settle: '0s' } };
const NODES = ['node-1', 'node-2', 'node-3'];
const RECREATE = { spec: { strategy: { type: 'Recreate' } } };

/** Follows the fewest Ready pods, and the most running ones, of each workload. */
function watchCounts({ kubelet: { pods } }, names) {
  const counts = Object.fromEntries(names.map((name) => [name, { fewestReady: Infinity, mostRunning: 0 }]));
  const stop = pods.subscribe(() => {
    for (const [name, count] of Object.entries(counts)) {
      const running = pods.all().filter(({ metadata }) => metadata.labels.app === name && !metadata.deletionTimestamp);
      count.fewestReady = Math.min(count.fewestReady, running.filter(isReady).length);
      count.mostRunning = Math.max(count.mostRunning, running.length);
    }
  });
  return { counts, stop };
}

describeWith('control-plane', 'with the preset, and nobody awake', () => {
  const drill = useDrill({ nodes: NODES.length, kubelet: { readyAfterMs: 300 }, logs: { delay: 300 } });
  const guards = (sandbox) => sandbox.api.list('PodDisruptionBudget');
  const guarded = (sandbox, count) => () =>
    until(`${count} guards`, async () => (await guards(sandbox)).length === count);

  test.each(['its own node', "its second pod's node"])(
    'a sole replica with local traffic is never dark when GKE first takes %s',
    async (first) => {
      const sandbox = await drill.begin({ loadBalancer: { lagMs: 0 } });
      const local = { loadBalancer: true, spec: { externalTrafficPolicy: 'Local' } };
      await sandbox.api.delete('Node', 'node-3');
      await sandbox.deploy([deployment('edge', { on: ['node-1'] }), service('edge', local)]);
      const responder = await drill.respond({ config });
      const isReadyOn = (isWanted) => async () =>
        (await sandbox.podsOf('edge')).some((pod) => isReady(pod) && isWanted(pod.spec.nodeName));
      const { done } = sandbox.gke.upgrade({
        order: first === 'its own node' ? ['node-1', 'node-2'] : ['node-2', 'node-1'],
        lead: 0,
        drainLimit: Infinity,
        beforeNode: ({ index }) =>
          index === 0
            ? until(
                'a second pod',
                isReadyOn((node) => node === 'node-2'),
              )
            : until(
                'a pod on a new node',
                isReadyOn((node) => !NODES.includes(node)),
              ),
      });
      expect(await done).toBe('SUCCEEDED');
      await drill.closed(responder);
      expect((await sandbox.meter.read())['default/edge']).toEqual({ darkMs: 0, forced: 0 });
    },
  );

  test('an upgrade takes no served workload dark, keeps a quorum, and runs no data store twice', async () => {
    const sandbox = await drill.begin();
    const served = Array.from({ length: 12 }, (_, index) => `web${index}`);
    await sandbox.deploy([
      served.map((name, index) => [deployment(name, { on: [NODES[index % 3]] }), service(name)]),
      statefulSet('zk', { on: ['node-1', 'node-1', 'node-2'], stopAfterMs: 1500, readyAfterMs: 2000 }),
      deployment('redis', { on: ['node-1'] }),
      service('redis', { spec: { ports: [{ port: 6379 }] } }),
      deployment('worker', { on: ['node-2'] }),
      deployment('legacy', { on: ['node-3'], ...RECREATE }),
      service('legacy'),
    ]);
    const { counts, stop } = watchCounts(sandbox, ['zk', 'redis', 'worker', 'legacy']);
    const responder = await drill.respond({ config: { ...config, limits: { movingWorkloads: 2 } } });
    expect(await sandbox.gke.upgrade({ lead: guarded(sandbox, served.length + 1), drainLimit: Infinity }).done).toBe(
      'SUCCEEDED',
    );
    const { losses } = await drill.closed(responder);
    stop();

    const measured = await sandbox.meter.read();
    expect(
      Object.keys(measured)
        .filter((key) => measured[key].darkMs + measured[key].forced > 0)
        .sort(),
    ).toEqual(['legacy', 'redis', 'worker'].map((name) => `default/${name}`));
    expect(counts).toMatchObject({
      zk: { fewestReady: 2 },
      redis: { mostRunning: 1 },
      worker: { mostRunning: 1 },
      legacy: { mostRunning: 1 },
    });
    expect(losses.filter(({ subject }) => served.includes(subject.name))).toEqual([]);
    expect([sandbox.gke.writes(), responder.pages()]).toEqual([[], []]);
  }, 300_000);

  const shut = (sandbox, count) => () =>
    until(
      `${count} budgets are shut`,
      async () => (await guards(sandbox)).filter(({ status }) => status.disruptedPods).length === count,
    );

  test('guards and a delay open by themselves once drainguard is gone', async () => {
    const sandbox = await drill.begin();
    await sandbox.deploy([
      [deployment('web', { on: ['node-1'] }), service('web')],
      job('etl', { on: ['node-1'] }),
      [deployment('api', { on: ['node-1'] }), service('api'), budget('api', { maxUnavailable: 1 })],
    ]);
    const timing = { settle: '1m', blockedDrain: '15s', delay: '15s' };
    const responder = await drill.respond({ config: { ...config, timing } });
    sandbox.gke.upgrade({ lead: Infinity });
    await shut(sandbox, 3)();
    const pods = (await sandbox.api.list('Pod')).map(({ metadata }) => metadata.name);
    const answers = () =>
      Promise.all(pods.map(async (pod) => (await sandbox.api.evict(pod, 'default', { dryRun: true })).status));
    expect(await answers()).toEqual([429, 429, 429]);
    await responder.stop();
    await until('each is let go', async () => (await answers()).every((status) => status === 201));
    expect(await guards(sandbox)).toHaveLength(3);
  });

  test('a sole replica under an open budget, and Rollouts, lose nothing behind a lagging balancer', async () => {
    const sandbox = await drill.begin({ nodes: 1, loadBalancer: { lagMs: 2000 } });
    const balanced = (name) => service(name, { loadBalancer: true });
    await sandbox.deploy([
      [deployment('api'), balanced('api'), budget('api', { maxUnavailable: 1 })],
      [rollout('pay'), balanced('pay')],
      [rollout('cart', { replicas: 2 }), balanced('cart')],
      [rollout('risk'), balanced('risk'), budget('risk')],
    ]);
    const timing = { settle: '3s' };
    const responder = await drill.respond({ config: { ...config, timing, actions: { spread: 'off' } } });
    sandbox.kubelet.settings.readyAfterMs = 5000;
    const lead = async () => {
      await guarded(sandbox, 4)();
      await until(
        'the open budget is shut',
        async () => (await sandbox.api.get('PodDisruptionBudget', 'api')).status.disruptedPods,
      );
    };
    expect(await sandbox.gke.upgrade({ lead, drainLimit: Infinity }).done).toBe('SUCCEEDED');
    await drill.closed(responder);
    expect([sandbox.meter.darkMs(), sandbox.meter.forced(), sandbox.gke.writes()]).toEqual([0, 0, []]);
  });

  test("under the first release's manifests, a guard still keeps one pod, and Slack says why no more", async () => {
    const sandbox = await drill.begin();
    const api = sandbox.api.as('sandbox');
    const older = objectsIn(
      readFileSync('test/fixtures/format-1/act.yaml', 'utf8').replaceAll('drainguard-respond@', 'drainguard@'),
    );
    const trial = budget('drainguard-trial', {
      maxUnavailable: 1,
      labels: { 'drainguard/marked': 'true' },
      annotations: { 'drainguard/guard': '{}' },
      spec: { unhealthyPodEvictionPolicy: 'AlwaysAllow' },
    });
    const answers = (status) =>
      until(`a new guard to get ${status}`, async () => {
        const path = `${pathOf('PodDisruptionBudget', undefined, 'default')}?dryRun=All`;
        return (await api.as('drainguard').request('POST', path, trial)).status === status;
      });
    await applyAll(api, older);
    try {
      await answers(422);
      await sandbox.deploy([deployment('web', { on: ['node-1', 'node-2'] }), service('web')]);
      const responder = await drill.respond({ config });
      sandbox.gke.upgrade({ lead: Infinity });
      await guarded(sandbox, 1)();
      expect((await guards(sandbox))[0].spec).toMatchObject({ minAvailable: 1 });
      await until('the note', () => responder.slack.transcript().includes('does not open by itself'));
    } finally {
      await grantDrainguardAccess(api);
      await answers(201);
    }
  });
});
