import { describe, expect, test } from '@jest/globals';
import { OutsideError } from '../../../../shared/model/failure.js';
import { node } from '../../../sandbox/nodes.js';
import { budget, job, service, statefulSet } from '../../../sandbox/workloads.js';
import { click, DAY, draining, SECOND, step, unneeded, upgrade, upgraded } from '../../../support/step.js';
import { NOW, podStatus, running } from '../../../support/world.js';

const gke = upgrade();
const blocked = (name) => [running(name, { on: ['a'] }), budget(name)];
const inDrain = { objects: [blocked('web'), draining('a'), upgraded('n')], gke };
const withMove = (move, more = {}) => ({ config: { actions: { move, 'pause-upgrade': 'off' }, ...more } });
const moves = ({ actions }) => actions.filter((action) => action.startsWith('move'));

describe('a proposal', () => {
  const cases = {
    'runs where its action is auto': [withMove('auto'), ['move web: active'], []],
    'is put to a person where it is approve': [withMove('approve'), [], ['move web: open']],
    'is skipped where it is off': [withMove('off'), ['move web: skipped (off)'], []],
    'is skipped while drainguard is stopped': [
      { ...withMove('auto'), stopped: true },
      ['move web: skipped (stopped)'],
      [],
    ],
    'is only recorded in observe mode': [withMove('auto', { mode: 'observe' }), ['move web: observed'], []],
    'asks nobody in observe mode': [withMove('approve', { mode: 'observe' }), ['move web: observed (would-ask)'], []],
  };
  test.each(Object.entries(cases))('%s, and a second pass adds nothing', async (_, [moment, actions, questions]) => {
    const first = await step({ ...inDrain, ...moment });
    expect([moves(first), first.questions, first.writes.length]).toEqual([
      actions,
      questions,
      Number(actions[0] === 'move web: active'),
    ]);
    if (first.writes.length === 0)
      expect((await step({ ...inDrain, ...moment, incidents: first.incidents })).incidents).toEqual(first.incidents);
  });

  test.each([
    ['a denial is final', 'denied', DAY / 2, []],
    ['a failure is not tried again at once', 'unavailable', 9 * SECOND, []],
    ['a failure is tried again after ten seconds', 'unavailable', 10 * SECOND, ['release pod default/web-0']],
    ['a stale version is tried again at once', 'conflict', 0, ['release pod default/web-0']],
  ])('whose write fails: %s', async (_, reason, after, writes) => {
    const moment = { ...inDrain, ...withMove('auto') };
    const { incidents } = await step({ ...moment, answers: { patchPod: new OutsideError(reason, 'no') } });
    const next = await step({ ...moment, incidents, after });
    expect([next.writes, moves(next).length]).toEqual([writes, 1]);
  });
});

describe('a question', () => {
  const moment = { ...inDrain, ...withMove('approve') };
  const gone = [draining('a'), upgraded('n')];
  const unreadable = (resource) => ({ objects: gone, read: { unreadable: [{ resource, reason: 'no' }] } });
  const cases = {
    'that is approved runs once': [true, {}, 'used', 1],
    'that is rejected is not asked again': [false, {}, 'rejected', 0],
    'that nobody answers expires, and is not asked again': [undefined, { after: DAY }, 'expired', 0],
    'that is approved while drainguard is stopped waits': [true, { stopped: true }, 'approved', 0],
    'is withdrawn when its pod has gone': [undefined, { objects: gone }, 'withdrawn', 0],
    'that is approved too late changes nothing': [true, { objects: gone }, 'withdrawn', 0],
    'stands while its pods cannot be read': [undefined, unreadable('pods'), 'open', 0],
    'stands while the namespaces cannot be read': [
      undefined,
      { ...unreadable('namespaces'), objects: moment.objects },
      'open',
      0,
    ],
  };
  test.each(Object.entries(cases))('%s', async (_, [answer, later, state, writes]) => {
    const asked = await step(moment);
    const arrivals = answer === undefined ? [] : [click(asked, 'move', answer)];
    const next = await step({ ...moment, incidents: asked.incidents, arrivals, ...later });
    expect([next.questions, next.writes.length]).toEqual([[`move web: ${state}`], writes]);
  });

  test('that is answered after it expired changes nothing', async () => {
    const asked = await step(moment);
    const next = await step({
      ...moment,
      incidents: asked.incidents,
      arrivals: [click(asked, 'move', true, NOW + DAY)],
      after: DAY,
    });
    expect([next.writes, next.notes.at(-1).text]).toEqual([[], expect.stringContaining('changed nothing')]);
  });

  test.each([
    [false, 'rejected'],
    [true, 'expired'],
  ])('that is answered %s in time, but read only after a pass has expired it, is %s', async (answer, state) => {
    const asked = await step(moment);
    const { incidents } = await step({ ...moment, incidents: asked.incidents, after: DAY });
    const next = await step({ ...moment, incidents, arrivals: [click(asked, 'move', answer)], after: DAY });
    expect([next.questions, next.writes]).toEqual([[`move web: ${state}`], []]);
  });

  test('is put for each of four hundred workloads', async () => {
    const many = Array.from({ length: 400 }, (_, index) => blocked(`w${index}`));
    const next = await step({ ...moment, objects: [many, draining('a'), upgraded('n')] });
    expect([next.questions.length, moves(next)]).toEqual([400, []]);
  });
});

const LOCAL = { loadBalancer: true, spec: { externalTrafficPolicy: 'Local' } };
const served = (name, on, priority = 'normal') => [
  running(name, { on: [on, 'b'], annotations: { 'drainguard/priority': priority } }),
  service(name),
];

describe('a cap', () => {
  const pair = (name, on) => running(name, { on: [on, on] });
  const cases = {
    'on moves holds back no pod in a drain': [
      { objects: [blocked('api'), blocked('web'), draining('a'), upgraded('n')], gke },
      { movingWorkloads: 1 },
      ['move api: active', 'move web: active'],
    ],
    'on moves ahead of a drain counts those in one': [
      { objects: [pair('api', 'b'), blocked('web'), draining('a'), node('b'), upgraded('n')], gke },
      { movingWorkloads: 1 },
      ['move web: active', 'spread api: skipped (cap)'],
    ],
    'on moves holds back no workload with local traffic': [
      {
        objects: [
          ['edge', 'gate'].map((name) => [pair(name, 'b'), service(name, LOCAL)]),
          [blocked('web'), draining('a'), node('b'), upgraded('n')],
        ],
        gke,
        only: 'spread',
      },
      { movingWorkloads: 1 },
      ['spread edge: active', 'spread gate: active'],
    ],
    'on guards holds back none in a drain': [
      {
        objects: [served('api', 'b', 'critical'), served('mail', 'a'), served('web', 'a'), draining('a'), node('b')],
        gke,
        only: 'guard',
      },
      { guards: 1 },
      ['guard api: active', 'guard mail: active', 'guard web: active'],
    ],
    'on holds counts nodes': [
      { objects: [pair('api', 'a'), pair('web', 'a'), pair('mail', 'b'), unneeded('a'), unneeded('b')], only: 'hold' },
      { heldNodes: 1 },
      ['hold api: active', 'hold web: active', 'hold mail: skipped (cap)'],
    ],
    'on guards counts guards': [
      {
        objects: [
          ['api', 'web'].map((name) => [running(name, { on: ['a', 'b'] }), service(name)]),
          node('a'),
          node('b'),
        ],
        gke,
      },
      { guards: 1 },
      ['guard api: active', 'guard web: skipped (cap)'],
    ],
  };
  test.each(Object.entries(cases))('%s', async (_, [{ only = '', ...moment }, limits, expected]) => {
    const { actions } = await step({ ...moment, config: { limits } });
    expect(actions.filter((action) => action.startsWith(only))).toEqual(expected);
  });
});

describe('a standing guard, when the cap is full,', () => {
  const config = { limits: { guards: 2 }, actions: { spread: 'off' } };
  const critical = served('new', 'c', 'critical');
  const guarded = ({ writes }) =>
    writes.map((text) => text.replace(/ the guard default\/drainguard-|-\w+$/g, ' ').trim());
  const cluster = ({ low = served('low', 'a', 'low'), a = node('a') } = {}) => [
    [low, served('normal', 'c')],
    [a, node('b'), node('c')],
  ];

  /** The two passes after a newcomer has joined. */
  async function joinedBy(newcomer, { changed = {}, ...moment } = {}) {
    const first = await step({ objects: cluster(), gke, config });
    const next = (last, objects) => step({ objects, gke, config, incidents: last.incidents, ...moment });
    const second = await next(first, first.written([cluster(changed), newcomer]));
    return [second, await next(second, second.written())];
  }

  const restarting = served('low', 'a', 'low');
  restarting[0].flat().findLast(({ kind }) => kind === 'Pod').status = podStatus(false, { secondsAgo: 5 });
  const cases = {
    'gives way once the guard of a workload that matters more stands': [critical, {}, ['create new', 'delete low']],
    'does not to one that matters as much': [served('new', 'c', 'low'), {}, []],
    'does not while that guard cannot be made': [
      critical,
      { answers: { createBudget: new OutsideError('unavailable', 'no') } },
      [],
    ],
    'stays in a drain': [critical, { changed: { a: draining('a') } }, ['create new']],
    'stays while it waits for a replacement': [critical, { changed: { low: restarting } }, ['create new']],
    'stays while only a part of the cluster was read': [
      critical,
      { read: { namespacesRead: new Set(['default']) } },
      [],
    ],
  };
  test.each(Object.entries(cases))('%s', async (_, [newcomer, moment, writes]) => {
    expect((await joinedBy(newcomer, moment)).flatMap(guarded)).toEqual(writes);
  });

  test('that gave way is named as left out, and comes back when there is room', async () => {
    const [, dropped] = await joinedBy(critical);
    const isLows = ({ kind, metadata }) => kind === 'PodDisruptionBudget' && metadata.name.includes('low');
    const objects = dropped.written().filter((object) => !isLows(object));
    const next = await step({ objects, gke, config, incidents: dropped.incidents });
    expect([next.writes, next.actions.filter((action) => action.startsWith('guard low'))]).toEqual([
      [],
      ['guard low: undone (gave-way)', 'guard low: skipped (cap)'],
    ]);
    const roomier = { ...config, limits: { guards: 3 } };
    expect(guarded(await step({ objects, gke, config: roomier, incidents: next.incidents }))).toEqual(['create low']);
  });
});

test('places go by priority, then by harm, and not by name', async () => {
  const slow = { container: { startupProbe: { periodSeconds: 10, failureThreshold: 60 } } };
  const priority = (value) => ({ annotations: { 'drainguard/priority': value } });
  const workloads = {
    'a-low': [priority('low'), true, job],
    'b-unserved': [{}, false],
    'c-served': [{}, true],
    'd-slow': [slow, true],
    'e-quorum': [{ replicas: 3 }, true, statefulSet],
    'f-job': [{}, false, job],
    'g-critical': [priority('critical'), false],
  };
  const objects = Object.entries(workloads).map(([name, [options, isServed, build]], index) => [
    running(name, { on: [`n${index}`], backoffLimit: 0, ...options }, [], build),
    isServed ? service(name) : [],
    unneeded(`n${index}`),
  ]);
  const { actions } = await step({ objects, config: { limits: { heldNodes: 6 }, actions: { move: 'off' } } });
  const [last, ...others] = Object.keys(workloads);
  expect(actions.filter((action) => action.startsWith('hold'))).toEqual([
    ...others.toReversed().map((name) => `hold ${name}: active`),
    `hold ${last}: skipped (cap)`,
  ]);
});
