import { describe, expect, test } from '@jest/globals';
import { lastingFix } from '../../../../cli/report/lasting-fix.js';
import { describeLoss } from '../../../../shared/model/account-words.js';
import { accountIn } from '../../../../shared/model/ledger.js';
import { node } from '../../../sandbox/nodes.js';
import { barePod, budget, job, namespace, rollout, service, statefulSet } from '../../../sandbox/workloads.js';
import { click, draining, MINUTE, scalingDown, SECOND, step, upgrade, upgraded } from '../../../support/step.js';
import { guard, NOW, podStatus, running, withUid } from '../../../support/world.js';

const OBSERVE = { mode: 'observe' };
const PRESET = { preset: 'recommended', actions: { 'pause-upgrade': 'off' } };
const OLD = [node('a'), node('b'), upgraded('new')];
const DRAINING = [draining('a'), node('b'), upgraded('new')];
const DRAINED = [node('b'), upgraded('new')];

const at = (seconds) => NOW + seconds * SECOND;
const ofNode = (seconds, change) => ({ of: 'node', at: at(seconds), name: 'a', pool: 'default-pool', change });
const ofPod = (seconds, change, servingBefore, serving, { kind = 'Deployment', ...rest } = {}) => ({
  ...{ of: 'pod', at: at(seconds), workload: { kind, namespace: 'default', name: 'web' }, change, runsOnce: false },
  ...{ node: change === 'ready' ? 'new' : 'a', servingBefore, serving, ...rest },
});
/** A pod that is none of the first ones, and has been Ready from this second. */
const replacement = (seconds, uid = 'next') => ({
  metadata: { uid, name: `web-${uid}` },
  status: podStatus(true, { secondsAgo: -seconds }),
});

/** Each moment is `[seconds, objects, sightings]`. One without sightings has no follower. */
async function play(moments, { config = OBSERVE, gke = upgrade() } = {}) {
  let last = {};
  for (const [seconds, objects, sightings, since = 0] of moments) {
    const arrivals = sightings
      ? [{ type: 'seen', since: at(since), until: at(seconds), sightings, namespaces: 'all' }]
      : [];
    const { incidents, ledgers } = last;
    last = await step({ objects, gke, config, incidents, ledgers, arrivals, after: seconds * SECOND });
  }
  const [ledger] = last.ledgers.values();
  const { workloads, nodes } = accountIn(ledger);
  return { ...last, workloads, nodes, web: workloads.find(({ name }) => name === 'web') };
}

/** As `play`, with each pass's writes still in place at the next. A moment's last item gives more arguments for `step`. */
async function playActing(config, moments) {
  const passes = [];
  for (const [seconds, given, sightings = [], more = () => ({})] of moments) {
    const { incidents, ledgers } = passes.at(-1) ?? {};
    const objects = passes.reduce((result, pass) => pass.written(result), given);
    const { arrivals = [], ...rest } = more({ incidents, objects });
    const seen = { type: 'seen', since: at(0), until: at(seconds), sightings, namespaces: 'all' };
    const moment = { objects, config, incidents, ledgers, arrivals: [seen, ...arrivals], after: seconds * SECOND };
    passes.push(await step({ gke: upgrade(), ...moment, ...rest }));
  }
  const { ledgers, pages } = passes.at(-1);
  return { pages, web: accountIn([...ledgers.values()][0]).workloads.find(({ name }) => name === 'web') };
}

/** Its only pod is taken at 11 s, and another is Ready at 23.5 s. */
function soleReplica(options = {}, others = [service('web')], build = undefined, kind = 'Deployment') {
  const [before, after] = [
    running('web', { on: ['a'], ...options }, [], build),
    running('web', { on: ['new'], ...options }, [replacement(23)], build),
  ];
  const outage = [ofPod(11, 'taken', 1, 0, { kind }), ofNode(15, 'gone'), ofPod(23.5, 'ready', 0, 1, { kind })];
  return [
    [0, [OLD, before, others], []],
    [10, [DRAINING, before, others], [ofNode(10, 'closed')]],
    [30, [DRAINED, after, others], outage],
  ];
}

describe('a sole replica that a drain takes', () => {
  test('is lost for as long as the follower saw, and its node has its times', async () => {
    const { web, nodes, incidents } = await play(soleReplica());
    expect(web).toMatchObject({ outcome: 'lost', darkSeconds: 12.5, outages: [{ from: at(11), to: at(23.5) }] });
    expect(nodes).toEqual([{ name: 'a', drainingAt: at(10), endedAt: at(15) }]);
    expect(incidents[0].totals).toMatchObject({ outcomes: { lost: 1 }, darkSeconds: 12.5 });
  });

  const redis = [service('web', { spec: { ports: [{ port: 6379 }] } })];
  test.each([
    ['as it is', {}, {}, undefined, 'not-approved', 'with-preset'],
    ['with the preset', { preset: 'recommended' }, {}, undefined, 'observe-mode', 'by-itself'],
    ['as a data store', {}, {}, redis, 'not-approved', 'with-approval'],
    ['under Recreate', {}, { spec: { strategy: { type: 'Recreate' } } }, undefined, 'recreate', 'never'],
    ['when ignored', {}, { annotations: { 'drainguard/ignore': 'true' } }, undefined, 'ignored', 'never'],
    ['with `move` alone off', { actions: { move: 'off' } }, {}, undefined, 'turned-off', 'never'],
    ['with moves off', { actions: { move: 'off', spread: 'off' } }, {}, undefined, 'turned-off', 'never'],
  ])('says why, and what would save it, %s', async (_case, config, options, others, code, wouldSave) => {
    const { web } = await play(soleReplica(options, others), { config: { ...OBSERVE, ...config } });
    expect(web).toMatchObject({ outcome: 'lost', reason: { code }, wouldSave });
  });

  test('keeps its reason from observe mode after a switch to act', async () => {
    const moments = soleReplica();
    const switched = [60, moments[2][1], [], () => ({ config: PRESET })];
    const { web } = await playActing({ ...PRESET, ...OBSERVE }, [...moments, switched]);
    expect(web).toMatchObject({ reason: { code: 'observe-mode' }, wouldSave: 'by-itself' });
  });

  test.each([
    [true, 'action-failed', 'never'],
    [false, 'not-approved', 'with-preset'],
  ])('is put down to a missing approval only if it had none: approved %s', async (approved, code, wouldSave) => {
    const [first, second, last] = soleReplica();
    const answered = [5, first[1], [], (now) => ({ arrivals: [click(now, 'move', approved, at(5))] })];
    const { web } = await playActing({}, [first, answered, second, last]);
    expect(web).toMatchObject({ outcome: 'lost', reason: { code }, wouldSave });
  });

  test('has only restarted if nothing serves it', async () => {
    expect((await play(soleReplica({}, []))).web).toMatchObject({
      outcome: 'restarted',
      darkSeconds: 12.5,
      wouldSave: null,
    });
  });

  test('counts its outage once when two followers tell of it', async () => {
    const moments = soleReplica();
    const [, objects, sightings] = moments.at(-1);
    const again = sightings.map((each) => ({ ...each, at: each.at + 3 }));
    expect((await play([...moments, [31, objects, again, 5]])).web).toMatchObject({ darkSeconds: 12.5 });
  });

  test('is timed although a pass saw it down before the follower had told of the cordon', async () => {
    const [[, before], , [, after, sightings]] = soleReplica();
    const down = [DRAINING, running('web', { on: [] }), service('web')];
    const moments = [
      [0, before],
      [2, before, [], 1],
      [12, down],
      [30, after, [ofNode(10, 'closed'), ...sightings], 1],
    ];
    expect((await play(moments)).web).toMatchObject({ outcome: 'lost', darkSeconds: 12.5 });
  });

  test('is unknown if nothing watched, or if the watch had a gap', async () => {
    const [first, second, [seconds, objects]] = soleReplica();
    const unwatched = soleReplica().map((moment) => moment.slice(0, 2));
    for (const moments of [unwatched, [first, second, [seconds, objects, [], 25]]])
      expect((await play(moments)).web).toMatchObject({
        outcome: 'unknown',
        darkSeconds: null,
        reason: { code: 'not-watched' },
      });
  });

  test('is lost for a time that is not known if only a pass saw it down', async () => {
    const [first, second, last] = soleReplica().map((moment) => moment.slice(0, 2));
    const starting = running('web', { on: ['new'] }, [
      { ...replacement(0), status: podStatus(false, { secondsAgo: -12 }) },
    ]);
    const { web } = await play([first, second, [20, [DRAINED, starting, service('web')]], last]);
    expect(web).toMatchObject({ outcome: 'lost', darkSeconds: null });
  });

  test('pages before and after its loss if it is critical', async () => {
    const options = { annotations: { 'drainguard/priority': 'critical' }, spec: { strategy: { type: 'Recreate' } } };
    const config = { actions: { 'pause-upgrade': 'off' } };
    const { pages } = await play(soleReplica(options), { config });
    expect(pages).toEqual([expect.stringMatching(/will take it down.*Recreate/), expect.stringMatching(/was drained/)]);
  });

  test("has its own team, or else its namespace's", async () => {
    const others = [
      service('web'),
      { ...namespace('default'), metadata: { name: 'default', labels: { owner: 'shop' } } },
    ];
    const config = { ...OBSERVE, teamLabel: 'owner' };
    expect((await play(soleReplica({}, others), { config })).web.team).toBe('shop');
    expect((await play(soleReplica({ labels: { owner: 'web' } }, others), { config })).web.team).toBe('web');
  });
});

describe('what stayed up', () => {
  const config = { actions: { spread: 'off' } };
  async function outcomeOf(on, others) {
    const before = [running('web', { on }), service('web'), others];
    const after = [
      running('web', { on: ['new', 'new'] }, [replacement(20), replacement(25, 'last')]),
      service('web'),
      others,
    ];
    const moments = [
      [0, [OLD, before], []],
      [10, [DRAINING, before], [ofNode(10, 'closed')]],
      [30, [DRAINED, after], [ofPod(11, 'taken', 2, 1), ofNode(28, 'gone')]],
    ];
    const { outcome, reason } = (await play(moments, { config })).web;
    return `${outcome} ${reason.code}`;
  }

  test.each([
    ['is saved by a guard that kept its last pod', ['a', 'a'], guard('web'), 'saved guarded'],
    ['is not saved by a guard that refused nothing', ['a', 'new'], guard('web'), 'unaffected stayed-up'],
    ['is not saved by its own budget', ['a', 'a'], budget('web'), 'unaffected stayed-up'],
  ])('%s', async (_case, on, others, expected) => {
    expect(await outcomeOf(on, others)).toBe(expected);
  });

  test('is known to have, without a watch, if one pod served throughout', async () => {
    const objects = (nodes, on, changes) => [nodes, running('web', { on }, changes), service('web')];
    const moments = [
      [0, objects(OLD, ['a', 'new'])],
      [60, objects(DRAINED, ['new', 'new'], [replacement(40)])],
    ];
    expect((await play(moments)).web).toMatchObject({ outcome: 'unaffected', darkSeconds: 0 });
  });
});

test.each([
  ['Local', { outcome: 'unknown', darkSeconds: null, reason: { code: 'local-traffic' } }],
  ['Cluster', { outcome: 'unaffected', darkSeconds: 0 }],
])('one that stays Ready, but only on a node in drain, under the traffic policy %s', async (policy, expected) => {
  const others = [budget('web'), service('web', { loadBalancer: true, spec: { externalTrafficPolicy: policy } })];
  const before = running('web', { on: ['a', 'a'] });
  const { web } = await play([
    [0, [OLD, before, others], []],
    [10, [DRAINING, before, others], [ofNode(10, 'closed')]],
    [30, [DRAINED, running('web', { on: ['new', 'new'] }, [replacement(15), replacement(25, 'last')]), others], []],
  ]);
  expect(web).toMatchObject(expected);
});

test('a quorum that falls below its majority is lost, although a pod still serves', async () => {
  const set = (on, changes) => running('web', { on }, changes, statefulSet);
  const kind = 'StatefulSet';
  const sightings = [
    ofPod(11, 'taken', 3, 2, { kind }),
    ofPod(12, 'taken', 2, 1, { kind }),
    ofPod(20, 'ready', 1, 2, { kind }),
  ];
  const { web } = await play([
    [0, [OLD, set(['a', 'a', 'new'])], []],
    [
      30,
      [DRAINED, set(['new', 'new', 'new'], [replacement(20), replacement(21, 'last')])],
      [ofNode(10, 'closed'), ...sightings],
    ],
  ]);
  expect(web).toMatchObject({ outcome: 'lost', darkSeconds: 0, wouldSave: 'by-itself' });
  expect(web.outages).toEqual([{ kind: 'no-majority', from: at(12), to: at(20) }]);
});

test.each([
  ['its selector reaches a Job', running('backup', { on: ['new'], podLabels: { app: 'web' } }, [], job), /selector/],
  ['its own budget lets two go', budget('web', { maxUnavailable: 2 }), /budget web/],
])('a quorum would not be saved if %s', async (_case, others, text) => {
  const set = (on, changes) => [running('web', { on }, changes, statefulSet), others];
  const taken = [3, 2, 1].map((before) => ofPod(11, 'taken', before, before - 1, { kind: 'StatefulSet' }));
  const { web } = await play([
    [0, [OLD, set(['a', 'a', 'a'])], []],
    [
      12,
      [DRAINING, running('web', { on: [], replicas: 3 }, [], statefulSet), others],
      [ofNode(10, 'closed'), ...taken],
    ],
  ]);
  expect(web).toMatchObject({ wouldSave: 'never', reason: { code: 'budget', text: expect.stringMatching(text) } });
});

describe('work that a drain stops', () => {
  const taken = (kind) => ofPod(11, 'taken', 1, 0, { kind, runsOnce: true });
  const runner = withUid({
    ...barePod('web', { podSpec: { restartPolicy: 'Never', nodeName: 'a' } }),
    status: podStatus(true),
  });

  test.each([
    [0, 'lost', 'with-preset'],
    [6, 'restarted', null],
  ])('a Job with a backoffLimit of %i is %s', async (backoffLimit, outcome, wouldSave) => {
    const { web } = await play([
      [0, [OLD, running('web', { on: ['a'], backoffLimit }, [], job)], []],
      [30, [DRAINED, running('web', { on: [], backoffLimit }, [], job)], [ofNode(10, 'closed'), taken('Job')]],
    ]);
    expect(web).toMatchObject({ outcome, wouldSave, reason: { code: 'runs-once' } });
  });

  const etl = (options = {}, changes = []) => running('web', { on: ['a'], backoffLimit: 0, ...options }, changes, job);
  /** Its node is closed at 10 s, and it is still there at each of these minutes. */
  const inDrain = (objects, ...minutes) => [
    [0, [OLD, objects]],
    [10, [DRAINING, objects], [ofNode(10, 'closed')]],
    ...minutes.map((minute) => [minute * 60, [DRAINING, objects]]),
  ];
  const goneAt = (seconds, kind, ...more) => [seconds + 1, [DRAINING], [{ ...taken(kind), at: at(seconds) }], ...more];

  test.each([
    ['that is deleted as soon as it fails', etl(), PRESET, 'observe-mode', 'by-itself'],
    ['that asks for no wait', etl({ annotations: { 'drainguard/job-wait': '0s' } }), {}, 'runs-once', 'never'],
    ['with guards off', etl(), { actions: { guard: 'off' } }, 'turned-off', 'never'],
    ['under a budget that lets it go', [etl(), budget('web', { minAvailable: 0 })], PRESET, 'budget', 'never'],
  ])('a Job %s is lost', async (_case, objects, config, code, wouldSave) => {
    const { web } = await playActing({ ...config, ...OBSERVE }, [...inDrain(objects), goneAt(11, 'Job')]);
    expect(web).toMatchObject({ outcome: 'lost', reason: { code }, wouldSave });
  });

  test('a Job that outlasts its wait is told so, with a fix for a Job', async () => {
    const { web } = await playActing(PRESET, [...inDrain(etl(), 15, 30, 40), goneAt(45 * 60 + 10, 'Job')]);
    expect(web).toMatchObject({ outcome: 'lost', reason: { code: 'runs-once' } });
    expect(lastingFix(web)).toMatch(/jobWait/);
  });

  test("an operator's runner has lost its work", async () => {
    const ownerReferences = [{ kind: 'Runner', name: 'web', uid: 'owner', controller: true }];
    const owned = { ...runner, metadata: { ...runner.metadata, ownerReferences } };
    const { web } = await playActing({ ...PRESET, ...OBSERVE }, [...inDrain(owned), goneAt(11, 'Runner')]);
    expect(describeLoss(web)).toBe('lost its work');
  });

  const withoutGuard = ({ objects }) => ({ objects: objects.filter(({ kind }) => kind !== 'PodDisruptionBudget') });
  test.each([
    ['while its guard is shut was ended by its owner', goneAt(300, 'Pod'), 'saved'],
    ['with its node was lost, guard or not', goneAt(300, 'Pod').with(1, [DRAINED]), 'lost'],
    ['after its guard has opened was evicted', goneAt(21 * 60, 'Pod'), 'lost'],
    ['after its guard was deleted was evicted', goneAt(300, 'Pod', withoutGuard), 'lost'],
  ])('a runner that goes %s', async (_case, gone, outcome) => {
    expect((await playActing(PRESET, [...inDrain(runner, 3), gone])).web).toMatchObject({ outcome });
  });

  const critical = (minutesOld, backoffLimit = 0) =>
    etl({ annotations: { 'drainguard/priority': 'critical' }, backoffLimit }, [
      { status: podStatus(true, { secondsAgo: minutesOld * 60 }) },
    ]);
  test.each([
    ['if nothing will wait for it', {}, inDrain(critical(60)).slice(0, 1), 1],
    ['not if it has only just begun', {}, inDrain(critical(1)).slice(0, 1), 0],
    ['not if it gets another try', {}, inDrain(critical(60, 6)).slice(0, 1), 0],
    ['not early in its wait', PRESET, inDrain(critical(60), 15), 0],
    ['when half of its wait has gone', PRESET, inDrain(critical(60), 15, 25), 1],
  ])('a critical Job pages before its loss: %s', async (_case, config, moments, count) => {
    const { pages } = await playActing(config, moments);
    expect(pages.filter((text) => text.includes('the drain of a will'))).toHaveLength(count);
  });

  test('a runner that a scale-down takes is lost, and makes that scale-down news', async () => {
    const gke = { operations: [], cluster: undefined, details: new Map() };
    const { web, incidents } = await play(
      [
        [10, [scalingDown('a'), node('b'), runner], [ofNode(10, 'condemned')]],
        [30, [node('b')], [taken('Pod'), ofNode(20, 'gone')]],
      ],
      { gke },
    );
    expect(web).toMatchObject({ kind: 'Pod', outcome: 'lost' });
    expect(incidents).toMatchObject([{ kind: 'scale-down', totals: { outcomes: { lost: 1 } } }]);
  });

  test('a Job that ended before its node was drained is not in the account', async () => {
    const { workloads } = await play([
      [0, [OLD, running('web', { on: ['a'] }, [], job)], []],
      [5, [OLD], []],
      [MINUTE / SECOND, [DRAINED], [ofNode(10, 'closed'), ofNode(20, 'gone')]],
    ]);
    expect(workloads).toEqual([]);
  });
});

test("GKE's own workloads are listed, and count toward no total", async () => {
  const dns = (on) => [
    running('dns', { on, replicas: 1, namespace: 'kube-system' }),
    service('dns', { namespace: 'kube-system' }),
  ];
  const taken = {
    ...ofPod(11, 'taken', 1, 0),
    workload: { kind: 'Deployment', namespace: 'kube-system', name: 'dns' },
  };
  const { workloads, incidents } = await play([
    [0, [OLD, dns(['a'])], []],
    [30, [DRAINED, dns([])], [ofNode(10, 'closed'), taken]],
  ]);
  expect(workloads).toMatchObject([{ name: 'dns', outcome: 'lost', reason: { code: 'gke-managed' } }]);
  expect(incidents[0].totals.outcomes.lost).toBe(0);
});

const DYING = { ...namespace('default'), metadata: { name: 'default', deletionTimestamp: new Date(NOW) } };

test.each([
  ['deleted is no loss', [], 'unaffected'],
  [
    'only unread, and between two pods, is lost',
    [{ kind: 'Rollout', name: 'web', uid: 'u', controller: true }],
    'lost',
  ],
])('a Rollout that is %s', async (_case, ownerReferences, outcome) => {
  const [first, second] = soleReplica({}, undefined, rollout);
  const [, set] = running('web', { on: ['a'] });
  const left = ownerReferences.map((owner) => ({ ...set, metadata: { ...set.metadata, ownerReferences: [owner] } }));
  const { web } = await play([first, second, [12, [DRAINING, left], [ofPod(11, 'taken', 1, 0, { kind: 'Rollout' })]]]);
  expect(web.outcome).toBe(outcome);
});

describe.each([
  ['deleted', []],
  ['scaled to zero', running('web', { on: [], replicas: 0 })],
  ['in a namespace that is being deleted', [running('web', { on: [], replicas: 1 }), DYING]],
])('a workload that is %s', (_case, after) => {
  const [first, second] = soleReplica();
  const taken = ofPod(11, 'taken', 1, 0);
  const later = (seconds, sightings = []) => [seconds, [DRAINED, after, service('web')], sightings];

  test('while its node drains is no loss', async () => {
    const { web } = await play([first, second, later(12, [taken]), later(600)]);
    expect(web).toMatchObject({ outcome: 'unaffected', darkSeconds: 0, outages: [] });
  });

  test('while it is down is dark no longer', async () => {
    const down = [12, [DRAINING, running('web', { on: [], replicas: 1 }), service('web')], [taken]];
    const { web } = await play([first, second, down, later(20), later(600)]);
    expect(web).toMatchObject({ outcome: 'lost', darkSeconds: 9 });
  });
});

test.each([
  ['critical', 'act', [expect.stringMatching(/will take it down.*only if a person approves/)]],
  ['critical', 'observe', []],
  ['normal', 'act', []],
])('a %s workload whose move nobody has approved, in %s mode, pages as it should', async (priority, mode, expected) => {
  const options = { annotations: { 'drainguard/priority': priority, 'drainguard/move': 'approve' } };
  expect((await play(soleReplica(options).slice(0, 2), { config: { mode } })).pages).toEqual(expected);
});
