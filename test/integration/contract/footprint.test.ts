// What the responder asks of an API server. The benchmark times this; here the calls themselves are held.
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { memoryStore } from '../../../infra/store/memory.js';
import { MINUTE } from '../../../shared/model/time.js';
import { responder } from '../../../shared/reconcile/responder.js';
import { loadClusterState } from '../../../shared/records/cluster-state.js';
import { CLUSTER, sharedCluster } from '../../bench/cluster.js';
import { cordonEntry } from '../../bench/entries.js';
import { CORDON, runningNode, runningWorkload } from '../../bench/objects.js';
import { watchedServices } from '../../bench/watched.js';
import { sinkPush } from '../../sandbox/logs/entries.js';
import { describeWith } from '../../support/needs.js';

const NODE = 'team-001-node-0';

describeWith('control-plane', 'in a cluster of two teams, each with nodes and namespaces of its own', () => {
  const shared = sharedCluster();
  let cluster;
  beforeAll(async () => (cluster = await shared.withPods(500)), 240_000);
  afterAll(shared.stop);

  async function afterOneSweep({ isUpgrading }) {
    cluster.setUpgrading(isUpgrading);
    const { services, calls, errors } = await watchedServices(cluster.config(), memoryStore());
    let now = Date.now();
    const worker = responder({ ...services, clock: () => now }, '');
    await worker.sweep();
    return async function callsOf(work, later = MINUTE) {
      now += later;
      calls.length = 0;
      await work(worker);
      expect(errors).toEqual([]);
      return { lists: calls.filter(({ method }) => method === 'GET'), all: [...calls] };
    };
  }

  test('an idle sweep lists only nodes and writes only the lease, and every tenth asks for marked objects', async () => {
    const callsOf = await afterOneSweep({ isUpgrading: false });
    const idle = await callsOf(({ sweep }) => sweep());
    const tenth = await callsOf(({ sweep }) => sweep(), 9 * MINUTE);

    expect(idle.lists.map(({ path }) => path)).toEqual(['/api/v1/nodes']);
    expect(idle.all.filter(({ method }) => method === 'put').map(({ path }) => path)).toEqual(['clusters', 'clusters']);
    expect(tenth.lists.slice(1).map(({ query }) => query.labelSelector)).toEqual(Array(2).fill(expect.any(String)));
  });

  test("a cordon reads its node's namespaces, a few nodes' pods from the cache, and its repeat nothing", async () => {
    const callsOf = await afterOneSweep({ isUpgrading: true });
    await cluster.api.as('sandbox').patch('Node', NODE, { spec: { unschedulable: true } });
    const push = sinkPush(cordonEntry(NODE));
    const { lists } = await callsOf(({ receive }) => receive(push));
    const namespaces = new Set(lists.flatMap(({ path }) => /namespaces\/([^/]+)\//.exec(path)?.[1] ?? []));
    const acrossNamespaces = lists.filter(({ path }) => /^\/apis?(\/apps)?\/v1\/(pods|replicasets)$/.test(path));

    expect([...namespaces].sort()).toEqual([0, 1, 2, 3, 4].map((index) => `team-001-${index}`));
    expect(acrossNamespaces.map(({ query }) => query)).toMatchObject(
      Array(9).fill({ fieldSelector: expect.stringMatching(/^spec.nodeName=/), resourceVersion: '0' }),
    );
    expect((await callsOf(({ receive }) => receive(push))).all).toEqual([]);
  });
});

describeWith('control-plane', 'in a pool of over fifty nodes, whose upgrade is first seen with a node in drain', () => {
  const shared = sharedCluster();
  let cluster;
  beforeAll(async () => (cluster = await shared.withPods(250)), 240_000);
  afterAll(shared.stop);

  test('the drain is answered before the whole cluster is read, guards after, and the next sweep reads once', async () => {
    const [drained, ...others] = [0, 1, 2].map((index) => `team-000-node-${index}`);
    await cluster.add([
      ...Array.from({ length: 50 }, (_, index) => runningNode(`spare-${index}`)),
      ...runningWorkload('sole', 'team-000-0', [drained]),
      ...runningWorkload('pair', 'team-000-0', others, { hasBudget: false }),
    ]);
    await cluster.api.as('sandbox').patch('Node', drained, CORDON);
    cluster.setUpgrading(true);
    const { services, calls, errors } = await watchedServices(cluster.config(), memoryStore());
    const { receive, sweep } = responder(services, '');
    function stepOf({ method, path, query }) {
      if (method === 'PATCH' && path.includes('/pods/sole-')) return 'release';
      if (method === 'POST' && path.endsWith('/poddisruptionbudgets')) return 'guard';
      if (path === '/api/v1/pods' && !query.fieldSelector) return 'all pods';
      return path === '/api/v1/nodes' ? 'nodes' : [];
    }

    await receive(sinkPush(cordonEntry(drained)));
    const first = calls.splice(0).flatMap(stepOf);
    await sweep();

    expect(first).toEqual(['nodes', 'release', 'nodes', 'all pods', 'guard', 'nodes', 'all pods']);
    expect(calls.flatMap(stepOf)).toEqual(['nodes', 'all pods']);
    expect((await loadClusterState(services.store, CLUSTER)).value.drainLoggedAt).toEqual(expect.any(Number));
    expect(errors).toEqual([]);
  });
});
