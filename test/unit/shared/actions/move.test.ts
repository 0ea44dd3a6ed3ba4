import { describe, expect, test } from '@jest/globals';
import { obstacleToMove } from '../../../../shared/actions/moving/conditions.js';
import { OutsideError } from '../../../../shared/model/failure.js';
import { record } from '../../../../shared/plan/record/record.js';
import { node } from '../../../sandbox/nodes.js';
import { barePod, budget, hpa, service, statefulSet, volume } from '../../../sandbox/workloads.js';
import { click, draining, inputFor, MINUTE, step, unneeded, upgrade, upgraded } from '../../../support/step.js';
import { podStatus, running } from '../../../support/world.js';

const ON_A = { on: ['a'] };
const HASH = 'pod-template-hash';
const CRASHING = { status: podStatus(false, { waiting: 'CrashLoopBackOff' }) };
const OTHER_REVISION = { metadata: { labels: { app: 'web', [HASH]: 'def' } } };
const NO_PAUSE = { actions: { 'pause-upgrade': 'off' } };
const gke = upgrade();

describe('what keeps a pod from moving', () => {
  const withStatus = (status) =>
    running('web', ON_A).map((object) => (object.kind === 'Deployment' ? { ...object, status } : object));
  const unread = (resource) => ({ read: { unreadable: [{ resource, forbidden: true, reason: 'no' }] } });
  const policy = {
    apiVersion: 'networking.k8s.io/v1',
    kind: 'NetworkPolicy',
    metadata: { name: 'only', namespace: 'default' },
    spec: { podSelector: { matchLabels: { [HASH]: 'abc' } } },
  };
  const full = [node('a'), upgraded('n', { cpu: '50m' })];
  const cases = {
    nothing: [running('web', ON_A), undefined],
    'it has no owner': [{ ...barePod('web-0'), status: podStatus(true) }, 'lasting bare-pod'],
    'it is a StatefulSet': [running('web', ON_A, [], statefulSet), 'lasting kind'],
    'it is not Ready': [running('web', ON_A, [{ status: podStatus(false, { secondsAgo: 1 }) }]), 'passing not-ready'],
    'it has lost its hash': [
      running('web', ON_A, [{ metadata: { labels: { app: 'web' } } }]),
      'passing between-owners',
    ],
    'its strategy is Recreate': [
      running('web', { ...ON_A, spec: { strategy: { type: 'Recreate' } } }),
      'lasting recreate',
    ],
    'its maxSurge is 0': [
      running('web', { ...ON_A, spec: { strategy: { rollingUpdate: { maxSurge: 0 } } } }),
      'lasting no-surge',
    ],
    'it is in mid-rollout': [running('web', { on: ['a', 'a'] }, [{}, OTHER_REVISION]), 'passing rolling-out'],
    'its rollout is stuck': [
      running('web', { on: ['a', 'a'] }, [{}, { ...OTHER_REVISION, ...CRASHING }]),
      'lasting rollout-stuck',
    ],
    'its ReplicaSet cannot create pods': [
      withStatus({ observedGeneration: 1, conditions: [{ type: 'ReplicaFailure', status: 'True', message: 'quota' }] }),
      'lasting cannot-create',
    ],
    'it fails on upgraded nodes': [running('web', { on: ['a', 'n'] }, [{}, CRASHING]), 'lasting fails-on-new-nodes'],
    'its claim is ReadWriteOnce': [[running('web', { ...ON_A, claim: 'data' }), volume('data')], 'lasting volume'],
    'its claim is ReadWriteMany': [
      [running('web', { ...ON_A, claim: 'data' }), volume('data', { accessMode: 'ReadWriteMany' })],
      undefined,
    ],
    'a Service selects on its hash': [
      [running('web', ON_A), service('web', { spec: { selector: { [HASH]: 'abc' } } })],
      'lasting selected-by-hash',
    ],
    'a NetworkPolicy selects on its hash': [[running('web', ON_A), policy], 'lasting selected-by-hash'],
    'two budgets select it': [[running('web', ON_A), budget('web'), budget('more', { app: 'web' })], 'lasting budget'],
    'its budget covers another workload': [
      [running('web', ON_A), running('api', ON_A), budget('all', { selector: {} })],
      'lasting budget',
    ],
    'its budget wants more pods than it runs': [
      [running('web', ON_A), budget('web', { minAvailable: 2 })],
      'lasting budget',
    ],
    'Services could not be read': [running('web', ON_A), 'passing not-read', unread('services')],
    'no node has room, but a surge node is coming': [[running('web', { ...ON_A, cpu: '3' }), full], undefined],
    'no node has room, and none is coming': [
      [running('web', { ...ON_A, cpu: '3' }), full],
      'lasting no-room',
      { gke: upgrade({ pool: { maxSurge: 0 } }) },
    ],
    'no node has room in its drain': [
      [running('web', { ...ON_A, cpu: '3' }), draining('a'), full[1]],
      'passing no-room',
    ],
    'another of its pods waits for a node': [
      running('web', { on: ['a', undefined] }, [{}, { status: { phase: 'Pending' } }]),
      'passing pending',
    ],
  };
  test.each(Object.entries(cases))('%s', (_, [given, expected, moment = {}]) => {
    const objects = [given].flat(Infinity);
    const nodes = objects.some(({ kind }) => kind === 'Node') ? [] : [node('a'), upgraded('n')];
    const state = record(inputFor({ objects: [objects, nodes], gke, ...moment }));
    const pod = state.survey.find('pods', 'default', 'web-0');
    const obstacle = obstacleToMove(state, state.survey.workloadOf(pod), pod);
    expect(obstacle && `${obstacle.isLasting ? 'lasting' : 'passing'} ${obstacle.code}`).toBe(expected);
  });
});

describe('in a drain', () => {
  const three = running('web', { on: ['a', 'a', 'a'] });
  const cases = {
    'a pod whose budget never opens is released': [
      [running('web', ON_A), budget('web')],
      ['release pod default/web-0'],
    ],
    'all the pods that one budget holds are released at once': [
      [three, budget('web', { maxUnavailable: 0 })],
      [0, 1, 2].map((index) => `release pod default/web-${index}`),
    ],
    'one goes first where there is room for only one': [
      [running('web', { on: ['a', 'a'], cpu: '3' }), budget('web', { minAvailable: 2 })],
      ['release pod default/web-0'],
    ],
    'a pod whose budget has room is left to the drain': [[three, budget('web')], []],
    'a budget that is closed only while a pod starts is waited for': [
      [running('web', { on: ['a', 'n'] }, [{}, { status: podStatus(false, { secondsAgo: 5 }) }]), budget('web')],
      [],
    ],
    'an ignored workload is left alone': [
      [running('web', { ...ON_A, annotations: { 'drainguard/ignore': 'true' } }), budget('web')],
      [],
    ],
  };
  test.each(Object.entries(cases))('%s', async (_, [objects, writes]) => {
    expect((await step({ objects: [objects, draining('a'), upgraded('n')], gke, config: NO_PAUSE })).writes).toEqual(
      writes,
    );
  });

  test('a pod that cannot move is named once the drain has waited a minute', async () => {
    const objects = [running('db', ON_A, [], statefulSet), budget('db'), draining('a'), upgraded('n')];
    const first = await step({ objects, gke, config: NO_PAUSE });
    const later = await step({ objects, gke, config: NO_PAUSE, incidents: first.incidents, after: MINUTE });
    expect([first.notes, later.notes]).toMatchObject([
      [],
      [{ text: expect.stringContaining('holds up the drain of a, and cannot move') }],
    ]);
  });
});

describe('ahead of a drain', () => {
  const SPREAD = ['steer new pods away from node a', 'release pod default/web-0'];
  const cases = {
    'two pods on one node are spread': [running('web', { on: ['a', 'a'] }), SPREAD, []],
    'two pods on two nodes are left': [running('web', { on: ['a', 'n'] }), [], []],
    'a sole replica with a budget is spread': [[running('web', ON_A), budget('web')], SPREAD, []],
    'so is one whose autoscaler may run more': [[running('web', ON_A), hpa('web', { max: 3 })], SPREAD, []],
    'so is one that opted in': [running('web', { ...ON_A, annotations: { 'drainguard/move': 'auto' } }), SPREAD, []],
    'any other sole replica is asked about': [running('web', ON_A), [], ['move web: open']],
  };
  test.each(Object.entries(cases))('%s', async (_, [objects, writes, questions]) => {
    expect(await step({ objects: [objects, node('a'), upgraded('n')], gke })).toMatchObject({ writes, questions });
  });

  test('a sole replica waits while every node is going', async () => {
    const objects = [running('web', ON_A), budget('web'), node('a'), node('b')];
    expect(await step({ objects, gke })).toMatchObject({ writes: [], actions: [] });
  });

  test.each([
    ['are steered from too', 24, 25],
    ['are left, if they are too many to steer from', 25, 1],
  ])('old nodes whose pods were not read %s', async (_, unread, steered) => {
    const others = Array.from({ length: unread }, (_each, index) => node(`unread-${index}`));
    const objects = [running('web', ON_A), budget('web'), node('a'), upgraded('n'), others];
    const { writes } = await step({ objects, gke, read: { nodesRead: new Set(['n']) } });
    expect(writes.filter((write) => write.startsWith('steer'))).toHaveLength(steered);
    expect(writes.at(-1)).toBe('release pod default/web-0');
  });

  test('two spreads do not steer each other off the last free node', async () => {
    const objects = [
      running('web', { on: ['a', 'a'] }),
      running('api', { on: ['b', 'b'] }),
      unneeded('a'),
      unneeded('b'),
    ];
    expect((await step({ objects, config: { actions: { hold: 'off' } } })).writes).toEqual(SPREAD);
  });

  test.each(['forbidden', 'denied'])(
    'an approved move goes on, with `spread` off, when steering is %s',
    async (reason) => {
      const moment = {
        objects: [running('web', ON_A), node('a'), upgraded('n')],
        gke,
        config: { actions: { spread: 'off' } },
      };
      const asked = await step(moment);
      const answers = { patchNode: new OutsideError(reason, 'no') };
      const approved = await step({ ...moment, incidents: asked.incidents, arrivals: [click(asked, 'move')], answers });
      expect(approved).toMatchObject({
        writes: ['release pod default/web-0'],
        actions: ['move web: active'],
        questions: ['move web: used'],
      });
    },
  );
});
