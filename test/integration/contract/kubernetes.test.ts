import { afterAll, afterEach, beforeAll, describe, expect, test } from '@jest/globals';
import { openCluster } from '../../../infra/runtime/kubeconfig.js';
import { readCluster } from '../../../shared/observe/read-cluster.js';
import { RESOURCES } from '../../../shared/model/resources.js';
import type { KubeObject } from '../../sandbox/api.js';
import { startControlPlane, type ControlPlane } from '../../sandbox/control-plane.js';
import { startFaultProxy, times } from '../../sandbox/fault-proxy.js';
import { deployment } from '../../sandbox/workloads.js';
import { describeWith } from '../../support/needs.js';
import { until } from '../../support/wait.js';
import { startWebhook } from './webhook.js';

const THROTTLED = {
  status: 429,
  body: 'Too many requests, please try again later.\n',
  headers: { 'retry-after': '1' },
};
const POLICIES = 520;

describeWith('control-plane', 'the Kubernetes adapter', () => {
  let plane: ControlPlane;
  let proxy: Awaited<ReturnType<typeof startFaultProxy>>;
  let cluster: Awaited<ReturnType<typeof openCluster>>;
  const cleanUps: (() => unknown)[] = [];

  const open = (deadlines?: Parameters<typeof openCluster>[1]) =>
    openCluster({ kubeconfig: proxy.kubeconfig(plane.token('admin')) }, deadlines);

  const createPolicy = (name: string) =>
    plane.api.create({
      apiVersion: 'networking.k8s.io/v1',
      kind: 'NetworkPolicy',
      metadata: { name, namespace: 'many' },
      spec: { podSelector: {}, ingress: [{ from: [{ podSelector: { matchLabels: { app: 'client' } } }] }] },
    });

  async function createPod(name: string, { namespace = 'default', node = 'node-a', labels = {} } = {}) {
    await plane.api.create({
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { name, namespace, labels: { app: name, ...labels } },
      spec: { nodeName: node, containers: [{ name: 'app', image: 'app', env: [{ name: 'KEY', value: 'hunter2' }] }] },
    });
    const status = { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] };
    const { metadata } = await plane.api.patch('Pod', `${name}/status`, { status }, namespace);
    return { namespace, name, uid: metadata.uid, resourceVersion: metadata.resourceVersion };
  }

  const budgetFor = (app: string) => ({
    apiVersion: 'policy/v1',
    kind: 'PodDisruptionBudget',
    metadata: { name: app },
    spec: { minAvailable: 1, selector: { matchLabels: { app } } },
  });
  const label = { metadata: { labels: { touched: 'yes' } } };
  const isEvicted = async (name: string) => Boolean((await plane.api.get('Pod', name)).metadata.deletionTimestamp);

  /** Makes a pod in a namespace of its own, whose updates and evictions go to a webhook. Without `respond` it is down. */
  async function podBehindWebhook(name: string, respond?: (request: KubeObject) => object | undefined) {
    await plane.api.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });
    const pod = await createPod(name, { namespace: name });
    await startWebhook(plane, name, respond, cleanUps);
    return pod;
  }

  beforeAll(async () => {
    // With these, a page token really expires, and within seconds.
    plane = await startControlPlane({ apiServerFlags: { 'watch-cache': 'false', 'etcd-compaction-interval': '5s' } });
    proxy = await startFaultProxy(plane);
    cluster = await open();
    await plane.api.create({ apiVersion: 'v1', kind: 'Node', metadata: { name: 'node-a' } });
    await plane.api.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'many' } });
    for (let start = 0; start < POLICIES; start += 20) {
      await Promise.all(Array.from({ length: 20 }, (_, index) => createPolicy(`policy-${start + index}`)));
    }
  }, 240_000);
  afterEach(async () => {
    proxy.reset();
    for (const cleanUp of cleanUps.splice(0)) await cleanUp();
  });
  afterAll(async () => {
    await proxy?.stop();
    await plane?.stop();
  });

  describe('reading', () => {
    test('lists every kind that drainguard reads, over one connection', async () => {
      const fresh = await open();
      const before = proxy.connections();
      for (const resource of RESOURCES) await fresh.list(resource, { namespace: 'default' });

      expect(proxy.calls.map(({ answer }) => answer.status)).toEqual(RESOURCES.map(() => 200));
      expect(proxy.connections() - before).toBe(1);
    });

    test('selects by namespace, label and node', async () => {
      await plane.api.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'shop' } });
      await createPod('cart', { namespace: 'shop', labels: { 'drainguard/marked': '' } });
      await createPod('search', { namespace: 'shop', node: 'node-b' });
      const names = async (query: object) => (await cluster.list('pods', query)).map(({ name }) => name);

      expect(await names({ namespace: 'shop' })).toEqual(['cart', 'search']);
      expect(await names({ hasLabel: 'drainguard/marked' })).toEqual(['cart']);
      expect(await names({ node: 'node-b' })).toEqual(['search']);
      expect(await names({ node: 'node-b,metadata.name=search' })).toEqual([]);
    });

    test('reads every page, compressed, and keeps a field that the typed client drops', async () => {
      const policies = await cluster.list('networkPolicies');

      expect(new Set(policies.map(({ name }) => name)).size).toBe(POLICIES);
      expect(policies[0].podSelectors).toContainEqual({ matchLabels: { app: 'client' }, matchExpressions: [] });
      expect(proxy.calls.at(-1).query.has('continue')).toBe(true);
      expect(proxy.calls[0].answer.headers['content-encoding']).toBe('gzip');
    });

    test('starts again when the page token has expired', async () => {
      proxy.hooks.before = async ({ path, query }) => {
        if (!query.has('continue')) return;
        proxy.hooks.before = undefined;
        await createPolicy('added-meanwhile');
        cleanUps.push(() => plane.api.delete('NetworkPolicy', 'added-meanwhile', 'many'));
        await until(
          'the token to expire',
          async () => (await plane.api.request('GET', `${path}?${query}`)).status === 410,
        );
      };
      const policies = await (await open({ page: 60_000, list: 100_000 })).list('networkPolicies');

      expect(proxy.calls[1].answer.status).toBe(410);
      expect(policies).toHaveLength(POLICIES + 1);
      expect(policies[0].name).toBe('added-meanwhile');
    });

    test.each([
      ['a plain-text 429', THROTTLED],
      ['a 503', { status: 503 }],
      ['a cut connection', 'reset' as const],
    ])('reads again after %s', async (_, fault) => {
      proxy.hooks.before = times(1, fault);

      expect(await cluster.list('nodes')).toMatchObject([{ name: 'node-a' }]);
      expect(proxy.calls).toHaveLength(2);
    });

    test('reports a throttle that outlasts the deadline as busy, without asking again', async () => {
      proxy.hooks.before = () => ({ ...THROTTLED, headers: { 'retry-after': '32' } });

      await expect(cluster.list('nodes')).rejects.toMatchObject({ reason: 'busy', retryAfterMilliseconds: 32_000 });
      expect(proxy.calls).toHaveLength(1);
    });

    test.each([200, 404, 502])(
      "takes a proxy's page with status %d neither for a list nor for a message",
      async (status) => {
        proxy.hooks.before = () => ({ status, body: '<html>cookie=hunter2</html>' });

        await expect(cluster.list('pods')).rejects.toMatchObject({
          reason: 'unavailable',
          message: expect.not.stringContaining('hunter2'),
        });
      },
    );

    test('asks for no further page once the list is no longer wanted', async () => {
      const wanted = new AbortController();
      proxy.hooks.after = () => wanted.abort();

      await expect(cluster.list('networkPolicies', { signal: wanted.signal })).rejects.toThrow('aborted');
      expect(proxy.calls).toHaveLength(1);
    });

    test('gives no partial list when a later page fails', async () => {
      proxy.hooks.before = ({ query }) => (query.has('continue') ? { status: 500 } : undefined);

      await expect(cluster.list('networkPolicies')).rejects.toMatchObject({ reason: 'unavailable' });
    });
  });

  describe('an odd object', () => {
    const create = async (object: KubeObject, namespace?: string) => {
      await plane.api.create({ ...object, metadata: { ...object.metadata, namespace } });
      cleanUps.push(() => plane.api.delete(object.kind, object.metadata.name, namespace, { gracePeriodSeconds: 0 }));
    };

    test('is read if it only has a huge quantity', async () => {
      const containers = [{ name: 'app', image: 'app', resources: { requests: { memory: '1e102' } } }];
      await create({ apiVersion: 'v1', kind: 'Pod', metadata: { name: 'huge' }, spec: { containers } }, 'many');
      await create({
        apiVersion: 'v1',
        kind: 'Node',
        metadata: { name: 'huge' },
        status: { allocatable: { memory: '1e999' } },
      });
      const { pods, nodes, unreadable } = await readCluster(cluster, { now: 0 });

      expect(unreadable).toEqual([]);
      expect(pods.map(({ name }) => name)).toContain('huge');
      expect(nodes.find(({ name }) => name === 'huge').allocatable).toEqual({ memory: 1e200 });
    });

    test('that cannot be parsed costs only its kind in its namespace', async () => {
      const odd = deployment('odd');
      odd.spec.strategy = { rollingUpdate: { maxSurge: '10000000000%' } };
      await create(odd, 'many');
      await create(deployment('plain'), 'default');
      const { deployments, networkPolicies, unreadable } = await readCluster(cluster, { now: 0 });

      const reason = expect.stringMatching(/^many\/odd could not be read: .*maxSurge/);
      expect(unreadable).toEqual([
        { resource: 'deployments', namespace: 'many', forbidden: false, unparsable: true, reason },
      ]);
      expect(deployments).toMatchObject([{ name: 'plain' }]);
      expect(networkPolicies).toHaveLength(POLICIES);
      await expect(cluster.list('deployments')).rejects.toMatchObject({ reason: 'denied', message: reason });
    });

    test('that is a node leaves all nodes unread, and the other kinds read', async () => {
      const items = [{ metadata: { name: 'plain' } }, { metadata: { name: 'odd' }, spec: { unschedulable: 'maybe' } }];
      proxy.hooks.before = ({ path }) =>
        path === '/api/v1/nodes' ? { status: 200, body: { metadata: {}, items } } : undefined;
      const { nodes, unreadable } = await readCluster(cluster, { now: 0 });

      expect(nodes).toEqual([]);
      expect(unreadable).toMatchObject([{ resource: 'nodes', namespace: undefined, unparsable: true }]);
    });
  });

  describe('writing', () => {
    test('patches under its own field manager, removes by null, and conflicts on a stale version', async () => {
      const pod = await createPod('patched', { labels: { old: 'yes' } });
      const patch = { metadata: { resourceVersion: pod.resourceVersion, labels: { old: null, new: 'yes' } } };
      await cluster.patchPod(pod, patch);
      const { metadata } = await plane.api.get('Pod', 'patched');

      expect(metadata.labels).toEqual({ app: 'patched', new: 'yes' });
      expect(metadata.managedFields).toContainEqual(expect.objectContaining({ manager: 'drainguard' }));
      await expect(cluster.patchPod(pod, patch)).rejects.toMatchObject({ reason: 'conflict' });
    });

    test('patches a node, and says when there is none', async () => {
      await cluster.patchNode('node-a', label);

      expect((await plane.api.get('Node', 'node-a')).metadata.labels).toEqual({ touched: 'yes' });
      await expect(cluster.patchNode('node-z', label)).rejects.toMatchObject({ reason: 'not-found' });
    });

    test('creates a budget once, and deletes it only by its uid', async () => {
      await cluster.createBudget('default', budgetFor('guarded'));
      const { uid } = (await plane.api.get('PodDisruptionBudget', 'guarded')).metadata;
      const budget = { namespace: 'default', name: 'guarded' };

      await expect(cluster.createBudget('default', budgetFor('guarded'))).rejects.toMatchObject({ reason: 'conflict' });
      await expect(cluster.deleteBudget({ ...budget, uid: 'other' })).rejects.toMatchObject({ reason: 'conflict' });
      await cluster.deleteBudget({ ...budget, uid });
      expect(await plane.api.get('PodDisruptionBudget', 'guarded')).toBeUndefined();
    });

    test.each(['', '.', '..', 'a/b', '%2e%2e'])('sends nothing for the name "%s"', async (name) => {
      await expect(cluster.deleteBudget({ namespace: 'default', name, uid: 'x' })).rejects.toMatchObject({
        reason: 'denied',
      });
      await expect(cluster.list('pods', { namespace: name })).rejects.toMatchObject({ reason: 'denied' });
      expect(proxy.calls).toEqual([]);
    });

    test('sends a budget as it was given, and writes over one connection', async () => {
      const selector = { matchLabels: { app: 'a' }, matchExpressions: [{ key: 'b', operator: 'In', values: ['c'] }] };
      const spec = { minAvailable: 1, unhealthyPodEvictionPolicy: 'AlwaysAllow', selector };
      const budget = { ...budgetFor('whole'), spec };
      const fresh = await open();
      const before = proxy.connections();
      await fresh.createBudget('default', budget);
      await fresh.patchNode('node-a', label);

      expect(JSON.parse(proxy.calls[0].body)).toEqual(budget);
      expect(proxy.calls.map(({ query }) => query.get('timeout'))).toEqual(['12000ms', '12000ms']);
      expect(proxy.connections() - before).toBe(1);
    });

    test.each([200, 502])("takes a proxy's page with status %d for no answer to a write", async (status) => {
      proxy.hooks.before = () => ({ status, body: '<html>cookie=hunter2</html>' });

      await expect(cluster.patchNode('node-a', label)).rejects.toMatchObject({
        reason: 'unavailable',
        message: expect.not.stringContaining('hunter2'),
      });
    });

    test('never repeats a write whose answer was lost', async () => {
      proxy.hooks.after = () => 'reset';

      await expect(cluster.patchNode('node-a', label)).rejects.toMatchObject({ reason: 'unavailable' });
      expect(proxy.calls).toHaveLength(1);
    });

    test("keeps a pod's spec out of the message of an invalid patch", async () => {
      const patch = { spec: { containers: [{ name: 'app', image: 'app' }] } };

      await expect(cluster.patchPod(await createPod('invalid'), patch)).rejects.toMatchObject({
        reason: 'denied',
        message: expect.not.stringContaining('hunter2'),
      });
    });
  });

  describe('evicting', () => {
    test('evicts only the pod with the given uid', async () => {
      const pod = await createPod('evicted');

      expect(await cluster.evict({ ...pod, uid: 'another' })).toMatchObject({ outcome: 'gone' });
      expect(await isEvicted('evicted')).toBe(false);
      expect(await cluster.evict(pod)).toMatchObject({ outcome: 'granted', code: 201 });
      expect(await isEvicted('evicted')).toBe(true);
      expect(JSON.parse(proxy.calls[1].body).deleteOptions).toEqual({ preconditions: { uid: pod.uid } });
    });

    test('a stopping pod shows the second of its eviction, and one that has stopped shows none', async () => {
      const pod = await createPod('stopping');
      await plane.api.patch('Pod', pod.name, { metadata: { finalizers: ['example.com/keep'] } }, pod.namespace);
      const deletedAt = async () => (await cluster.list('pods')).find(({ uid }) => uid === pod.uid).deletedAt;
      expect(await deletedAt()).toBeUndefined();

      const from = Date.now();
      await cluster.evict(pod);
      const [to, evictedAt] = [Date.now(), await deletedAt()];
      expect(evictedAt).toBeGreaterThan(from - 1000);
      expect(evictedAt).toBeLessThanOrEqual(to);

      await plane.api.delete('Pod', pod.name, pod.namespace, { gracePeriodSeconds: 0 });
      expect(await deletedAt()).toBeUndefined();
    });

    test("tells a budget's 429 from a throttle's", async () => {
      const pod = await createPod('budgeted');
      await plane.api.create(budgetFor('budgeted'));
      proxy.hooks.before = times(1, THROTTLED);

      expect(await cluster.evict(pod)).toMatchObject({ outcome: 'unknown', code: 429 });
      expect(await cluster.evict(pod)).toMatchObject({ outcome: 'budget', code: 429 });
    });

    test('changes nothing in a dry run, and webhooks are told that it is one', async () => {
      const dryRuns: boolean[] = [];
      const pod = await podBehindWebhook('watching', ({ dryRun }) => ({ allowed: dryRuns.push(dryRun) > 0 }));

      expect(await cluster.probeEviction(pod)).toMatchObject({ outcome: 'granted' });
      await cluster.patchPod(pod, label, { dryRun: true });
      expect(dryRuns).toEqual([true, true]);
      expect((await plane.api.get('Pod', pod.name, pod.namespace)).metadata.resourceVersion).toBe(pod.resourceVersion);
      expect(proxy.calls[0].query.has('timeout')).toBe(false);
    });

    test("gets the server's own answer when a webhook hangs", async () => {
      const pod = await podBehindWebhook('hanging', () => undefined);
      const hasty = await open({ eviction: 300, grace: 20_000 });
      // Now and then, the server's timeout cuts the connection instead of answering.
      const answer = await until('an answer', () => hasty.evict(pod).then((answer) => answer.code !== 0 && answer));

      expect(answer).toMatchObject({ outcome: 'failed' });
      expect(answer.message).toMatch(/Timeout|deadline exceeded/);
    });
  });

  describe('refusals', () => {
    test('a missing permission is forbidden, and named', async () => {
      const nobody = await openCluster({ kubeconfig: plane.kubeconfig('nobody') });

      await expect(nobody.list('budgets')).rejects.toMatchObject({
        reason: 'forbidden',
        message: expect.stringContaining('cannot list resource "poddisruptionbudgets"'),
      });
      expect(await nobody.probeEviction({ namespace: 'default', name: 'any' })).toMatchObject({ outcome: 'unknown' });
    });

    test.each([
      ['nobody', false],
      ['admin', true],
    ])('an access review by %s answers %s', async (user, allowed) => {
      const asker = await openCluster({ kubeconfig: plane.kubeconfig(user) });
      const body = { spec: { resourceAttributes: { verb: 'patch', resource: 'pods' } } };
      const review = await asker.call(({ authorization }) => authorization.createSelfSubjectAccessReview({ body }));

      expect(review.status.allowed).toBe(allowed);
    });

    test('a rejected token is forbidden, and not shown', async () => {
      const stranger = await openCluster({ kubeconfig: proxy.kubeconfig('hunter2') });

      await expect(stranger.list('pods')).rejects.toMatchObject({
        reason: 'forbidden',
        message: 'The API server answered 401: it does not accept the credentials',
      });
    });

    test.each([403, 404, 409, 429, 500])("a webhook's denial with code %d is denied", async (code) => {
      const pod = await podBehindWebhook(`denying-${code}`, () => ({
        allowed: false,
        status: { code, message: 'frozen' },
      }));

      await expect(cluster.patchPod(pod, label)).rejects.toMatchObject({
        reason: 'denied',
        message: expect.stringContaining('frozen'),
      });
    });

    test("GKE Warden's denial is denied, though it is worded like a missing permission", async () => {
      const message =
        'pods "dns" is forbidden: User "someone" cannot patch resource "pods" in API group "" in the namespace ' +
        '"kube-system": GKE Warden authz [denied by managed-namespaces-limitation]: the namespace is managed';
      proxy.hooks.before = () => ({ status: 403, body: { kind: 'Status', message } });

      await expect(cluster.patchPod({ namespace: 'kube-system', name: 'dns' }, label)).rejects.toMatchObject({
        reason: 'denied',
      });
    });

    test('a webhook that is down is unavailable, and named', async () => {
      const pod = await podBehindWebhook('dead');

      await expect(cluster.patchPod(pod, label, { dryRun: true })).rejects.toMatchObject({
        reason: 'unavailable',
        message: 'The API server could not call the webhook dead.example.com',
      });
      expect(await cluster.probeEviction(pod)).toMatchObject({ outcome: 'failed', webhook: 'dead.example.com' });
    });
  });

  describe('outages', () => {
    test('every call ends when the server hangs', async () => {
      const hasty = await open({ page: 200, write: 200, eviction: 200, probe: 200, grace: 0 });
      const pod = { namespace: 'default', name: 'any', uid: 'any' };
      const late = { message: 'The API server did not answer within 0.2 s' };
      proxy.hooks.before = () => 'hang';

      await expect(hasty.list('pods')).rejects.toMatchObject({ ...late, reason: 'unavailable' });
      await expect(hasty.patchPod(pod, label)).rejects.toMatchObject({ ...late, reason: 'unavailable' });
      expect(await hasty.evict(pod)).toEqual({ ...late, outcome: 'unknown', code: 0 });
      expect(await hasty.probeEviction(pod)).toEqual({ ...late, outcome: 'unknown', code: 0 });
    });

    test('an answer that is cut short is an outage, even where the part that came is whole JSON', async () => {
      const headers = { 'content-length': '1000', connection: 'close' };
      proxy.hooks.before = () => ({ status: 200, body: { metadata: {}, items: [] }, headers });

      await expect(cluster.list('pods')).rejects.toMatchObject({
        reason: 'unavailable',
        message: expect.stringContaining('ECONNRESET'),
      });
    });

    test('a server whose certificate the kubeconfig does not vouch for gets no token', async () => {
      const impostor = await startFaultProxy({ url: plane.url, tls: plane.tls });
      cleanUps.push(impostor.stop);
      const wary = await openCluster({ kubeconfig: impostor.kubeconfig('hunter2') });

      await expect(wary.list('pods')).rejects.toMatchObject({
        reason: 'unavailable',
        message: expect.stringMatching(/CERT/),
      });
      expect(impostor.calls).toEqual([]);
    });

    test('the same client works again after the server has restarted', async () => {
      const direct = await openCluster({ kubeconfig: plane.kubeconfig() });
      await direct.list('nodes');
      await plane.restartApiServer(() =>
        expect(direct.list('nodes')).rejects.toMatchObject({
          reason: 'unavailable',
          message: expect.stringMatching(/at 127.0.0.1:\d+ could not be reached: ECONNREFUSED/),
        }),
      );

      expect(await direct.list('nodes')).toHaveLength(1);
    });
  });
});
