// What a file cannot show. The plain cases of each rule are in test/fixtures/manifests/findings/.
import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { assess, assessForIncident } from '../../../../shared/assess/assess.js';
import { forecast } from '../../../../shared/assess/forecast.js';
import { NEW_VERSION, node } from '../../../sandbox/nodes.js';
import { budget, deployment, hpa, job, rollout, service, statefulSet } from '../../../sandbox/workloads.js';
import {
  aboveInfo,
  findingOf,
  guard,
  NOW,
  podStatus,
  released,
  running,
  spreadOver,
  world,
} from '../../../support/world.js';

const MANIFESTS = { origin: 'manifests' };
const pair = (options = {}, changes = []) => running('web', { on: ['a', 'b'], ...options }, changes);
const paced = budget('web', { maxUnavailable: 1 });
const crashing = { status: podStatus(false, { secondsAgo: 5, waiting: 'CrashLoopBackOff' }) };
const owned = (object) => ({
  ...object,
  metadata: { ...object.metadata, ownerReferences: [{ kind: 'Cluster', name: 'db', uid: '1', controller: true }] },
});
const upgradedB = [node('a'), node('b', { version: NEW_VERSION }), node('c')];

test('a spread, budgeted, healthy workload has no finding', () => {
  expect(assess(world([pair({ podSpec: spreadOver('web') }), paced, service('web')]))).toEqual([]);
});

describe.each([
  [
    "a budget that equals the autoscaler's floor",
    [pair({ on: ['a', 'b', 'c'] }), hpa('web', { min: 2, max: 5 }), budget('web', { minAvailable: 2 })],
    ['critical budget-blocks-drain'],
  ],
  [
    "an operator's closed budget over its only pod",
    [pair({ on: ['a'] }), owned(budget('web'))],
    ['critical budget-blocks-drain', 'warning single-replica'],
  ],
  ['a guard beside a budget', [pair(), paced, guard('web')], []],
  ['a guard alone', [pair(), guard('web')], ['warning no-budget']],
  ['a guard over a sole replica', [pair({ on: ['a'] }), guard('web')], ['warning single-replica']],
  [
    'a sole replica in mid-move',
    [pair({ on: ['a', 'a'], replicas: 1 }, [released('web')]), guard('web')],
    ['warning single-replica'],
  ],
  [
    'a released pod whose Deployment has gone',
    [pair({ on: ['a', 'a', 'b'], replicas: 2 }, [released('web', 'old')]), paced],
    [],
  ],
  [
    'a pod starting on the upgraded node',
    [upgradedB, pair({}, [{}, { status: podStatus(false, { secondsAgo: 60 }) }]), paced],
    ['warning budget-exhausted'],
  ],
  [
    'a bad rollout on the upgraded node',
    [
      upgradedB,
      pair({}, [{}, { ...crashing, metadata: { labels: { app: 'web', 'pod-template-hash': 'new' } } }]),
      paced,
    ],
    ['warning budget-exhausted'],
  ],
  ['a running Job', [running('export', { on: ['a'] }, [], job)], ['warning job-interrupted']],
])('in a cluster, %s', (_, objects, expected) => {
  test(`gives ${expected.join(' and ') || 'nothing above info'}`, () =>
    expect(aboveInfo(world(objects))).toEqual(expected));
});

describe('in manifests', () => {
  test('the size that is said to work is the first that does', () => {
    const blocked = (replicas, minAvailable) =>
      findingOf(
        world([deployment('web', { replicas }), budget('web', { minAvailable })], MANIFESTS),
        'budget-blocks-drain',
      );
    const terms = fc.oneof(
      fc.integer({ min: 1, max: 20 }),
      fc.integer({ min: 1, max: 99 }).map((percent) => `${percent}%`),
    );
    fc.assert(
      fc.property(terms, (minAvailable) => {
        const size = Number(/works is (\d+)/.exec(blocked(1, minAvailable).message)[1]);
        return blocked(size - 1, minAvailable) !== undefined && blocked(size, minAvailable) === undefined;
      }),
      { seed: 1 },
    );
  });

  test.each([
    ['Recreate', deployment('web', { spec: { strategy: { type: 'Recreate' } } })],
    ['a claim', deployment('web', { claim: 'data' })],
    ['a StatefulSet', statefulSet('web')],
  ])('no second replica is patched in for %s', (_, workload) => {
    expect(findingOf(world([workload], MANIFESTS), 'single-replica').patch).toBeUndefined();
  });
});

test('an incident leaves out what does not bear on its drain', () => {
  const local = service('web', { loadBalancer: true, spec: { externalTrafficPolicy: 'Local' } });
  const seen = world([pair({ podSpec: { nodeSelector: { 'cloud.google.com/gke-spot': 'true' } } }), paced, local]);
  const told = assessForIncident(seen).map(({ code }) => code);
  expect(assess(seen).flatMap(({ code }) => (told.includes(code) ? [] : code))).toEqual([
    'spot-only',
    'local-traffic-policy',
  ]);
});

test.each([
  ['budgets', [pair()], 'poddisruptionbudgets.policy'],
  ['pods', [deployment('web', { replicas: 2 }), budget('operator-made')], 'pods'],
])('without the right to list %s, the rules that need them stay silent', (resource, objects, permission) => {
  const seen = world(objects, { unreadable: [{ resource, forbidden: true, reason: 'forbidden' }] });
  expect(aboveInfo(seen)).toEqual(['warning not-checked']);
  expect(findingOf(seen, 'not-checked').fix).toBe(`Grant "list" on ${permission}.`);
});

test.each([
  ['failed', 34_000, ['critical eviction-path-broken']],
  ['granted', 20_000, ['warning eviction-path-broken']],
  ['granted', 50, []],
  ['budget', 50, []],
  ['denied', 50, []],
  ['unknown', 38_000, ['warning not-checked']],
])('a probe that ends %s after %d ms gives %j', (outcome, milliseconds, expected) => {
  const probes = [
    { namespace: 'default', pod: 'web-0', startedAt: NOW, milliseconds, answer: { outcome, code: 0, message: '' } },
  ];
  expect(aboveInfo(world([pair(), paced]), { probes })).toEqual(expected);
});

test('a denied probe blocks the node of that pod, and no other', () => {
  const answer = { outcome: 'denied', code: 429, message: '', webhook: 'hold.example.com' };
  const probes = [{ namespace: 'default', pod: 'web-0', startedAt: NOW, milliseconds: 50, answer }];
  const seen = world([pair(), paced]);
  expect(['a', 'b'].map((name) => forecast(seen, seen.node(name), probes).workloads)).toMatchObject([
    [{ outcome: 'blocked', reason: expect.stringContaining('webhook hold.example.com') }],
    [{ outcome: 'clean' }],
  ]);
});

describe('a replacement that needs 3 CPUs', () => {
  const roomFor = (options, nodes, build = deployment) =>
    findingOf(world([running('web', { on: ['a'], cpu: '3', ...options }, [], build), nodes]), 'no-room');
  const oneAZone = {
    affinity: {
      podAntiAffinity: {
        requiredDuringSchedulingIgnoredDuringExecution: [
          { topologyKey: 'topology.kubernetes.io/zone', labelSelector: { matchLabels: { app: 'web' } } },
        ],
      },
    },
  };
  const oneZone = ['a', 'b'].map((name) => node(name, { cpu: '4', zone: 'us-central1-a' }));

  test('is no finding where another node has them, and a warning where none has', () => {
    expect(roomFor({}, oneZone)).toBeUndefined();
    expect(roomFor({}, [oneZone[0], node('b', { cpu: '1' })])).toMatchObject({
      severity: 'warning',
      message: expect.stringContaining('No other node fits'),
    });
  });

  test.each([
    ['Deployment', deployment],
    ['Rollout', rollout],
  ])('cannot start ahead of the drain if the old pod of its %s repels it', (_, build) => {
    expect(roomFor({ podSpec: oneAZone }, oneZone, build)).toMatchObject({
      severity: 'warning',
      message: expect.stringContaining('fits only once the old pod has gone'),
    });
  });

  test('may be repelled by the old pod of a StatefulSet, which never starts one ahead', () => {
    expect(roomFor({ podSpec: oneAZone }, oneZone, statefulSet)).toBeUndefined();
  });
});
