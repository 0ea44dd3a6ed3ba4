// Every cluster in GKE's API here is the sandbox's one control plane under another name.
import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { liveFleet, storedFleet } from '../../../infra/runtime/fleet.js';
import { clusterKey } from '../../../shared/model/cluster.js';
import { MINUTE } from '../../../shared/model/time.js';
import { HARD_TAINT } from '../../../shared/model/well-known.js';
import { loadClusterState } from '../../../shared/records/cluster-state.js';
import { objectsIn } from '../../sandbox/access.js';
import { sinkPush } from '../../sandbox/logs/entries.js';
import { deployment, service } from '../../sandbox/workloads.js';
import { describeWith } from '../../support/needs.js';
import { until } from '../../support/wait.js';
import { useDrill } from '../drill.js';
import { addName, drainEvent } from './names.js';

describeWith('control-plane', 'a fleet given by patterns', () => {
  const drill = useDrill({ nodes: 2, kubelet: { readyAfterMs: 50 }, logs: { delay: 50 } });

  async function start(patterns, config = {}) {
    const sandbox = await drill.begin();
    const base = { project: 'example-project', location: '*', kubeconfig: sandbox.kubeconfig('drainguard') };
    const clusters = patterns(sandbox).map((pattern) => ({ ...base, ...pattern }));
    const responder = await drill.respond({ config: { clusters, ...config }, sweepMs: Infinity });
    const { slack, services } = responder;
    return {
      sandbox,
      responder,
      said: (channel?) => slack.messages(channel).map(slack.text),
      state: async (cluster) => (await loadClusterState(services.store, cluster)).value,
      async later(minutes = 5) {
        responder.advance(minutes * MINUTE);
        return (await responder.sweep()).clusters;
      },
      send: (entry, route = '/events') =>
        fetch(responder.url + route, {
          method: 'POST',
          headers: { 'content-type': 'application/json' },
          body: JSON.stringify(sinkPush(entry)),
        }),
    };
  }

  test('follows GKE as clusters come and go, and keeps those of a zone that did not answer', async () => {
    const { sandbox, responder, later, said } = await start(() => [{ name: 'prod*' }]);
    expect(await responder.sweep()).toEqual({ clusters: 1, failed: 0 });
    const far = addName(sandbox, 'prod-far', { location: 'asia-east1' });
    addName(sandbox, 'prod-new', { status: 'PROVISIONING' });
    expect([await later(1), await later(4)]).toEqual([1, 2]);

    sandbox.gke.missingZones.push('asia-east1-a');
    expect([await later(), await later(1)]).toEqual([2, 2]);
    const { config, store } = responder.services;
    expect(await liveFleet(config, store)).toMatchObject({
      config: { clusters: [{ name: 'prod' }, { name: 'prod-far' }] },
      problems: [{ problem: expect.stringContaining('asia-east1-a') }],
    });
    const heal = sandbox.gke.fail({ on: 'listClusters', answer: 403 });
    expect(await later()).toBe(2);
    heal();

    sandbox.gke.missingZones.length = 0;
    far.remove();
    await later();
    expect(await later(1)).toBe(1);
    expect((await storedFleet(config, store)).clusters.map(clusterKey)).toContain(clusterKey(far.cluster));
    expect(said()).toEqual([]);
  });

  test('covers a cluster at its first event, and asks GKE once about a name that it does not have', async () => {
    const { sandbox, responder, send, state } = await start(() => [{ name: '*', labels: { env: 'prod' } }]);
    expect(await responder.sweep()).toEqual({ clusters: 0, failed: 0 });
    const { cluster } = addName(sandbox, 'fresh', { labels: { env: 'prod' } });
    const heal = sandbox.gke.fail({ on: 'listClusters', answer: 503 });
    for (const route of ['/events', '/sweep']) {
      responder.logs.length = 0;
      expect((await send(drainEvent(cluster), route)).status).toBe(503);
      expect(responder.logs).toContainEqual(expect.objectContaining({ level: 'error', event: 'not-stored' }));
    }
    heal();
    expect((await send(drainEvent(cluster))).status).toBe(204);
    expect((await state(cluster)).lastSignalAt).toBeDefined();
    expect((await responder.sweep()).clusters).toBe(1);

    sandbox.gke.calls.length = 0;
    for (const node of ['a', 'b', 'c']) await send(drainEvent({ ...cluster, name: 'imagined' }, node));
    expect(sandbox.gke.calls.map(({ name }) => name)).toEqual(['listClusters']);
  });

  test('names once what matches nothing, cannot be read or cannot be acted on, though Slack was down', async () => {
    const { sandbox, responder, later, said } = await start((sandbox) => [
      { name: 'prod' },
      { name: 'shut-*', kubeconfig: sandbox.kubeconfig('nobody') },
    ]);
    for (const name of ['shut-1', 'stray-1', 'stray-2']) addName(sandbox, name);
    responder.slack.faults.down = true;
    await responder.sweep();
    responder.slack.heal();
    await later();
    await later();
    expect(said().sort()).toEqual([
      expect.stringMatching(/cannot read.*shut-1.*Fix: .*terraform apply/s),
      expect.stringMatching(/no entry.*stray-1.*stray-2.*Fix: /s),
    ]);

    const role = await sandbox.api.get('ClusterRole', 'drainguard');
    const setRules = (rules) => sandbox.api.update('ClusterRole', 'drainguard', (now) => void (now.rules = rules));
    await setRules(role.rules.filter(({ resources }) => !resources.includes('pods/eviction')));
    try {
      await until('the rights to be missed', () => later(10).then(() => said().length > 2));
      await later(30);
      expect(said().slice(2)).toEqual([
        expect.stringMatching(/lacks rights.*\/prod.*: it cannot create pods\/eviction\n.*cluster_manifests/s),
      ]);
    } finally {
      await setRules(role.rules);
    }
  });

  test("says nothing of a cluster that has only the first release's rights", async () => {
    const config = { preset: 'recommended', actions: { spread: 'off' } };
    const { sandbox, later, said } = await start(() => [{ name: '*' }], config);
    const { rules } = await sandbox.api.get('ClusterRole', 'drainguard');
    const setRules = (to) => sandbox.api.update('ClusterRole', 'drainguard', (now) => void (now.rules = to));
    const older = objectsIn(readFileSync('test/fixtures/format-1/act.yaml', 'utf8')).find((each) => each.rules).rules;
    // That release granted this only for `spread`.
    await setRules(older.filter(({ resources, verbs }) => !(resources.includes('nodes') && verbs.includes('patch'))));
    try {
      const patchNode = () => sandbox.api.as('drainguard').patch('Node', 'node-1', {});
      await until('the right to be gone', () =>
        patchNode().then(
          () => false,
          ({ message }) => /forbidden/i.test(message),
        ),
      );
      for (const minutes of [0, 30]) expect(await later(minutes)).toBe(1);
      expect(said()).toEqual([]);
    } finally {
      await setRules(rules);
      await until('the right to be back', () =>
        sandbox.api
          .as('drainguard')
          .patch('Node', 'node-1', {})
          .catch(() => false),
      );
    }
  });

  test('routes a cluster to its own channel and approvers, and takes its guards back before a new label lets it go', async () => {
    const routes = [
      { clusters: ['dev-*'], channel: 'C0DEV', approvers: ['U0DEV'] },
      { clusters: ['example-project/*/prod'], channel: 'C0PROD', approvers: ['U0PROD'] },
    ];
    const { sandbox, responder, later, said } = await start(() => [{ name: '*', labels: { env: 'prod' } }], {
      slack: { routes },
      actions: { spread: 'off' },
    });
    const name = addName(sandbox, 'prod', { labels: { env: 'prod' } });
    await sandbox.deploy([deployment('api', { on: ['node-1', 'node-2'] }), service('api')]);
    const { operation, done } = sandbox.gke.upgrade({ lead: Infinity });
    await until(
      'a guard and a message',
      async () => (await sandbox.marksLeft()).length > 0 && said('C0PROD').length > 0,
    );
    expect([said('C0123'), said('C0DEV')]).toEqual([[], []]);

    const { ephemerals } = responder.slack;
    async function answerTo(text, user) {
      const count = ephemerals.length;
      await responder.command(text, { user });
      return (await until('an answer', () => ephemerals[count])).text;
    }
    expect(await answerTo('start prod', 'U0DEV')).toContain('not an approver');
    expect(await answerTo('start', 'U0PROD')).toContain('not an approver');
    expect(await answerTo('start prod', 'U0PROD')).toContain('You started');

    name.body.resourceLabels = {};
    await later();
    expect(await later(1)).toBe(1);
    sandbox.gke.cancel(operation);
    await done;
    await until('the cluster to be let go', async () => (await later()) === 0);
    expect(await sandbox.marksLeft()).toEqual([]);
  });

  test.each([
    ['alerts once on a drain of which the log said nothing', false],
    ['stays quiet about a drain whose entry comes late', true],
  ])('%s', async (_, isLogged) => {
    const { sandbox, responder, later, send, said, state } = await start(() => [{ name: '*' }]);
    sandbox.logs.configure({ to: undefined });
    await responder.sweep();
    await sandbox.api.patch('Node', 'node-2', { spec: { taints: [{ key: HARD_TAINT, effect: 'NoSchedule' }] } });
    await later(1);
    await later(5);
    if (isLogged) await send(drainEvent(sandbox.cluster, 'node-2'));
    for (const minutes of [5, 5, 60]) await later(minutes);
    const alerts = responder.logs.filter(({ event }) => event === 'log-silent');
    expect(alerts).toMatchObject(isLogged ? [] : [{ level: 'error', node: 'node-2' }]);
    expect(said().filter((text) => text.includes('the log said nothing'))).toHaveLength(alerts.length);

    await send(drainEvent(sandbox.cluster, 'node-1'));
    expect((await state(sandbox.cluster)).silence).toBeUndefined();
  });
});
