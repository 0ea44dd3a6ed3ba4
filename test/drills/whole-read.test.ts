// A drain begins while a large cluster is being read. No log entry comes and no follower runs, so only the pass can notice.
import { afterAll, afterEach, beforeAll, expect, test } from '@jest/globals';
// Loaded here, since on a busy machine that would take much of a held page's deadline.
import '../../infra/kubernetes/watch.js';
import { openServices } from '../../infra/runtime/services.js';
import { memoryStore } from '../../infra/store/memory.js';
import { parseConfig } from '../../shared/config/config.js';
import { SECOND } from '../../shared/model/time.js';
import { reconciler } from '../../shared/reconcile/reconcile.js';
import { CLUSTER, sharedCluster } from '../bench/cluster.js';
import { CORDON, runningNode, runningWorkload } from '../bench/objects.js';
import { startFaultProxy } from '../sandbox/fault-proxy.js';
import { describeWith } from '../support/needs.js';
import { until } from '../support/wait.js';

const NAMESPACE = 'team-000-0';
const GOING = ['a', 'b', 'c'];
const SCENE = [
  ...GOING.flatMap((name) => [runningNode(name), ...runningWorkload(name, NAMESPACE, [name])]),
  ...runningWorkload('pair', 'team-000-1', ['spare-0', 'spare-1'], { hasBudget: false }),
];

const isWholeRead = ({ path, query }) =>
  path === '/api/v1/pods' && !['fieldSelector', 'labelSelector', 'continue'].some((name) => query.has(name));

describeWith('control-plane', 'a read of the whole cluster', () => {
  const shared = sharedCluster();
  let cluster;
  let proxy;

  beforeAll(async () => {
    cluster = await shared.withPods(250);
    cluster.setUpgrading(true);
    await cluster.add(Array.from({ length: 200 }, (_, index) => runningNode(`spare-${index}`)));
    proxy = await startFaultProxy(cluster);
  });
  afterEach(async () => {
    proxy.reset();
    for (const { metadata } of await cluster.api.list('PodDisruptionBudget', 'team-000-1'))
      if (metadata.name.includes('drainguard'))
        await cluster.api.as('sandbox').delete('PodDisruptionBudget', metadata.name, metadata.namespace);
  });
  afterAll(() => Promise.all([proxy?.stop(), shared.stop()]));

  const cordon = (name) => cluster.api.as('sandbox').patch('Node', name, CORDON);
  const isWatching = () => proxy.calls.some(({ query, answer }) => query.has('watch') && answer);
  const released = (name) =>
    until(`${name} to be released`, () =>
      proxy.calls.some(({ isWrite, path }) => isWrite && path.includes(`/pods/${name}-`)),
    );
  /** A watch that is opened again has told of all that came before. */
  function heardByWatch() {
    const watches = () => proxy.calls.filter(({ query }) => query.has('watch')).length;
    const before = watches();
    return until('the watch to be renewed', () => watches() > before + 1);
  }
  const wholeReads = () => proxy.calls.filter(isWholeRead).length;

  /** Returns what the sweep protected, in order. */
  async function sweep(clock = Date.now, store = memoryStore(clock)) {
    await cluster.add(SCENE);
    const kubeconfig = proxy.kubeconfig(cluster.token('drainguard'));
    const settings = { clusters: [{ ...CLUSTER, kubeconfig }], actions: { spread: 'off' } };
    const config = parseConfig(JSON.stringify({ ...JSON.parse(cluster.config()), ...settings }), 'the test');
    const errors = [];
    const quiet = () => undefined;
    const log = { debug: quiet, info: quiet, warn: quiet, error: (_, message) => errors.push(message) };
    const services = await openServices(config, undefined, { log, clock, store });

    expect(await reconciler(services)(config.clusters, 'sweep', { isQuiet: true })).toEqual([true]);
    expect(errors).toEqual([]);
    return proxy.calls.flatMap(({ isWrite, path, method }) =>
      isWrite && method === 'POST' ? 'guard' : (isWrite && /\/pods\/(\w)-/.exec(path)?.[1]) || [],
    );
  }

  test('gives way to a drain, and then begins again', async () => {
    proxy.hooks.before = async (call) => {
      if (!isWholeRead(call) || wholeReads() > 1) return;
      await until('the watch to open', isWatching);
      await cordon('a');
      await released('a');
    };

    expect(await sweep()).toEqual(['a', 'guard']);
  });

  test('gives way for only so long, though drains keep beginning', async () => {
    let skipped = 0;
    proxy.hooks.before = async (call) => {
      const name = isWholeRead(call) && GOING[wholeReads() - 1];
      if (!name) return;
      if (name === 'c') skipped = 30 * SECOND;
      await cordon(name);
      await (name === 'c' ? heardByWatch() : released(name));
    };

    expect(await sweep(() => Date.now() + skipped)).toEqual(['a', 'b', 'guard', 'c']);
  });

  test('does not give way when another read could not end in time for its writes', async () => {
    let skipped = 0;
    const store = memoryStore();
    // The inbox is read once the request has its deadline, and before its first pass.
    const find = (...query) => ((skipped = 60 * SECOND), store.find(...query));
    proxy.hooks.before = async (call) => {
      if (isWholeRead(call) && wholeReads() === 1) await cordon('a').then(heardByWatch);
    };

    expect(await sweep(() => Date.now() + skipped, { ...store, find })).toEqual(['guard', 'a']);
  });

  test('runs to its end without the right to watch', async () => {
    proxy.hooks.before = async (call) => {
      if (call.query.has('watch')) return { status: 403 };
      if (!isWholeRead(call) || wholeReads() > 1) return undefined;
      await until('the watch to be refused', () => proxy.calls.some(({ fault }) => fault));
      await cordon('a');
      return undefined;
    };

    expect(await sweep()).toEqual(['guard', 'a']);
  });
});
