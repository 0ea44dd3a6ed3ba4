import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { judgeBudget } from '../../../../shared/assess/budget.js';
import { forecast } from '../../../../shared/assess/forecast.js';
import { labelIndex } from '../../../../shared/assess/label-index.js';
import { findRoom } from '../../../../shared/assess/room.js';
import { lagsBehindBalancer } from '../../../../shared/assess/traffic.js';
import { evictionWebhooks } from '../../../../shared/assess/webhooks.js';
import { selects } from '../../../../shared/model/selector.js';
import { node, ZONE_LABEL } from '../../../sandbox/nodes.js';
import { budget, rollout, service } from '../../../sandbox/workloads.js';
import { HOST, podStatus, released, running, spreadOver, world } from '../../../support/world.js';

test('the label index finds what a full search finds', () => {
  const [key, value] = [fc.constantFrom('a', 'b', 'constructor'), fc.constantFrom('x', 'y', '')];
  const labels = fc.dictionary(key, value, { noNullPrototype: true });
  const requirement = fc.record({
    key,
    operator: fc.constantFrom('In', 'NotIn', 'Exists', 'DoesNotExist'),
    values: fc.array(value),
  });
  const selector = fc.record({ matchLabels: labels, matchExpressions: fc.array(requirement, { maxLength: 2 }) });
  fc.assert(
    fc.property(fc.array(labels), selector, (all, selector) => {
      const positions = [...all.keys()];
      expect(labelIndex(positions, (at) => all[at])(selector).sort((a, b) => a - b)).toEqual(
        positions.filter((at) => selects(selector, all[at])),
      );
    }),
    { seed: 1, numRuns: 500 },
  );
});

describe('a released pod', () => {
  const moving = (uid?) =>
    world([running('web', { on: ['a', 'b'], replicas: 1 }, [released('web', uid)]), budget('web')]);

  test('stays with its Deployment, and opens the budget without counting toward full health', () => {
    const seen = moving();
    expect(seen.workload('Deployment default/web').pods).toHaveLength(2);
    expect(judgeBudget(seen, seen.snapshot.budgets[0])).toMatchObject({
      healthy: 2,
      allowed: 1,
      allowedAtFullHealth: 0,
    });
  });

  test('does not join a new Deployment of the same name', () => {
    expect(moving('an older one').workloads.map(({ key }) => key)).toEqual([
      'Deployment default/web',
      'Pod default/web-0',
    ]);
  });
});

test('pods find their Deployment when ReplicaSets were not read', () => {
  const [deployment, , pods] = running('web', { on: ['a', 'b'] });
  expect(world([deployment, pods]).workloads.map(({ key, pods }) => [key, pods.length])).toEqual([
    ['Deployment default/web', 2],
  ]);
});

describe('room for a replacement', () => {
  const zoned = [node('a', { zone: 'one' }), node('b', { zone: 'two' })];
  const apartBy = (topologyKey) => ({
    affinity: {
      podAntiAffinity: {
        requiredDuringSchedulingIgnoredDuringExecution: [
          { topologyKey, labelSelector: { matchLabels: { app: 'web' } } },
        ],
      },
    },
  });
  const room = (nodes, workload, options = {}, overrides = {}) => {
    const seen = world([nodes, running('web', { on: ['a', 'b'], ...workload })], overrides);
    return findRoom(seen, seen.snapshot.pods[0], options);
  };

  test('a new node helps anti-affinity by host, but not by zone while the old pod is there', () => {
    expect(room(zoned, { podSpec: apartBy(HOST) }).verdict).toBe('none');
    expect(room(zoned, { podSpec: apartBy(HOST) }, { freshNode: true })).toMatchObject({ verdict: 'fits', nodes: [] });
    expect(room(zoned, { podSpec: apartBy(ZONE_LABEL) }, { freshNode: true }).verdict).toBe('none');
    expect(room(zoned, { podSpec: apartBy(ZONE_LABEL) }, { freshNode: true, evicted: true }).verdict).toBe('fits');
  });

  test('a spread by revision counts the old node as empty', () => {
    const spread = (matchLabelKeys) => ({
      podSpec: spreadOver('web', { whenUnsatisfiable: 'DoNotSchedule', matchLabelKeys }),
    });
    expect(room(zoned, spread([])).verdict).toBe('fits');
    expect(room(zoned, spread(['pod-template-hash'])).reason).toBe(`1 node: topology spread by ${HOST}`);
  });

  test("a Rollout's spread by revision counts the old node as empty too, before and after the release", () => {
    const hash = 'rollouts-pod-template-hash';
    const podSpec = spreadOver('web', { whenUnsatisfiable: 'DoNotSchedule', matchLabelKeys: [hash] });
    const ofRevision = (revision) => ({ metadata: { labels: { app: 'web', [hash]: revision } } });
    const verdict = (...pods) => {
      const seen = world([zoned, running('web', { on: ['a', 'b'], podSpec }, pods, rollout)]);
      return findRoom(seen, seen.snapshot.pods[0]).verdict;
    };
    expect(verdict(ofRevision('abc'), ofRevision('abc'))).toBe('none');

    const moving = released('web', 'Rollout-web');
    const { annotations } = moving.metadata;
    const mark = JSON.parse(annotations['drainguard/released']);
    annotations['drainguard/released'] = JSON.stringify({ ...mark, kind: 'Rollout' });
    expect(verdict(moving, ofRevision('abc'))).toBe('none');
    expect(verdict(moving, ofRevision('older'))).toBe('fits');
  });

  test('each replacement takes room from the next', () => {
    const crowded = { on: ['a', 'a', 'b'], cpu: '1500m' };
    expect(room(zoned, crowded).nodes.map(({ name }) => name)).toEqual(['b']);
    expect(room(zoned, crowded, { count: 2 }).reason).toBe('only 1 of 2 fit; 1 node: less than 1500m of cpu free');
    expect(room(zoned, crowded, { count: 2, freshNode: true }).verdict).toBe('fits');
  });

  test('a full quota is final, even if the pool can grow', () => {
    const quota = {
      kind: 'ResourceQuota',
      metadata: { name: 'q' },
      spec: { hard: { pods: 2 } },
      status: { used: { pods: '2' } },
    };
    expect(room([zoned, quota], {}, { freshNode: true }).verdict).toBe('none');
    expect(room([zoned, { ...quota, spec: { ...quota.spec, scopes: ['BestEffort'] } }], {}).verdict).toBe('fits');
  });

  test('is unknown when only a node whose pods were not read might fit', () => {
    const onlyA = { nodesRead: new Set(['a']) };
    expect(room(zoned, {}, {}, onlyA)).toMatchObject({ verdict: 'unknown', nodes: [] });
    const cordoned = { ...zoned[1], spec: { unschedulable: true } };
    expect(room([zoned[0], cordoned], {}, {}, onlyA).verdict).toBe('none');
  });
});

test('minReadySeconds does not cover a load balancer in a drain', () => {
  const seen = world([
    running('web', { on: ['a'], spec: { minReadySeconds: 60 } }),
    service('web', { loadBalancer: true }),
  ]);
  expect(lagsBehindBalancer(seen, seen.workloads[0])).toBe(true);
});

test('only webhooks whose rules and namespaces match an eviction are named', () => {
  const hook = (name, resources, rest = {}) => ({
    name,
    rules: [{ operations: ['*'], apiGroups: ['*'], resources }],
    ...rest,
  });
  const only = (name) => ({ namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': name } } });
  const webhooks = [
    hook('everything', ['*/*']),
    hook('no-subresources', ['*']),
    hook('here', ['pods/eviction'], only('shop')),
    hook('elsewhere', ['pods/*'], only('other')),
  ];
  const seen = world([{ kind: 'ValidatingWebhookConfiguration', metadata: { name: 'all' }, webhooks }]);
  expect(evictionWebhooks(seen, 'shop')).toEqual(['everything', 'here']);
});

test.each([
  [
    'blocked',
    'another replica is unready',
    [running('web', { on: ['a', 'b'] }, [{}, { status: podStatus(false) }]), budget('web')],
  ],
  ['blocked', 'the replacement has no room', [node('a'), running('web', { on: ['a', 'a'] }), budget('web')]],
  [
    'dark',
    'the load balancer drops the node',
    [
      running('web', { on: ['a', 'a'] }),
      budget('web'),
      service('web', { loadBalancer: true, spec: { externalTrafficPolicy: 'Local' } }),
    ],
  ],
  [
    'dark',
    'pods in an endpoint group lack the gate',
    [
      running('web', { on: ['a', 'a'] }),
      budget('web'),
      service('web', { annotations: { 'cloud.google.com/neg': '{"exposed_ports": {"80": {}}}' } }),
    ],
  ],
  [
    'clean',
    'the load balancer sends to every node',
    [running('web', { on: ['a', 'a'] }), budget('web'), service('web', { loadBalancer: true })],
  ],
])('a node is forecast %s when %s', (outcome, _, objects) => {
  const seen = world(objects);
  expect(forecast(seen, seen.node('a')).outcome).toBe(outcome);
});
