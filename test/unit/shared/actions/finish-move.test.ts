import { describe, expect, test } from '@jest/globals';
import { OutsideError } from '../../../../shared/model/failure.js';
import { planUndo } from '../../../../shared/plan/preview.js';
import { node } from '../../../sandbox/nodes.js';
import { budget } from '../../../sandbox/workloads.js';
import { draining, MINUTE, step, upgrade, upgraded } from '../../../support/step.js';
import { podStatus, running, withUid, world } from '../../../support/world.js';

const gke = upgrade();
const config = { actions: { 'pause-upgrade': 'off' } };
const OVERDUE = 15 * MINUTE;
const EVICT = 'evict pod default/web-abc-old';
const PUT_BACK = 'put pod default/web-abc-old back under its ReplicaSet';
const FAILS = { evict: { outcome: 'failed', code: 504, message: 'timeout' } };
const REFUSES = { evict: { outcome: 'budget', code: 429, message: 'budget' } };

/** A sole replica is released from `source`. What follows is laid out by `later`. */
async function released(source = draining('a')) {
  const nodes = [withUid(source), upgraded('n')];
  const first = await step({
    objects: [running('web', { on: ['a'] }, [{ metadata: { name: 'web-abc-old' } }]), budget('web'), nodes],
    gke,
    config,
  });
  const marked = first.written();
  const old = marked.find(({ kind }) => kind === 'Pod');
  old.metadata.ownerReferences = [];
  function later({
    container = {},
    replacement = undefined,
    on = 'n',
    replicas = 1,
    terms = {},
    without = [],
    status = undefined,
    pod = {},
  }) {
    const [owner, set, pods] = running('web', { replicas, container, on: [on] }, [
      { status: replacement, metadata: { uid: 'new' } },
    ]);
    const objects = [
      { ...owner, status },
      set,
      replacement ? pods : [],
      { ...old, ...pod },
      budget('web', terms),
      marked.filter(({ kind }) => kind === 'Node'),
    ];
    return objects.flat().filter(({ kind }) => !without.includes(kind));
  }
  return { incidents: first.incidents, later };
}

const SETTLED = podStatus(true, { secondsAgo: 120 });
const JUST_READY = podStatus(true, { secondsAgo: 5 });
const STARTING = podStatus(false, { secondsAgo: 5 });
const SLOW = { startupProbe: { periodSeconds: 10, failureThreshold: 180 } };
const QUOTA = { conditions: [{ type: 'ReplicaFailure', status: 'True', message: 'exceeded quota' }] };

describe('a released pod', () => {
  const cases = {
    'waits for a replacement that is starting': [{ replacement: STARTING }, {}, [], undefined],
    'waits for its replacement to settle': [{ replacement: JUST_READY }, {}, [], undefined],
    'is evicted once it has': [{ replacement: SETTLED }, {}, [EVICT], 'done replaced'],
    'is put back at the deadline': [{ replacement: STARTING }, { after: OVERDUE }, [PUT_BACK], 'undone deadline'],
    'is kept past it while the replacement is within its start-up probe': [
      { replacement: STARTING, container: SLOW },
      { after: OVERDUE },
      [],
      undefined,
    ],
    'but no longer': [
      { replacement: STARTING, container: SLOW },
      { after: 36 * MINUTE },
      [PUT_BACK],
      'undone deadline',
    ],
    'nor if it crashes': [
      { replacement: podStatus(false, { secondsAgo: 5, waiting: 'CrashLoopBackOff' }), container: SLOW },
      { after: OVERDUE },
      [PUT_BACK],
      'undone deadline',
    ],
    'is put back at once if no pod can be created': [{ status: QUOTA }, {}, [PUT_BACK], 'undone cannot-create'],
    'is put back if its owner is scaled to zero': [{ replicas: 0 }, {}, [PUT_BACK], 'undone scaled-to-zero'],
    'is evicted if its owner was deleted': [
      { without: ['Deployment', 'ReplicaSet'] },
      {},
      [EVICT],
      'done owner-deleted',
    ],
    'is evicted if it has stopped': [{ pod: { status: { phase: 'Failed' } } }, {}, [EVICT], 'done stopped'],
    'waits while its budget is shut': [{ replacement: SETTLED, terms: { minAvailable: 2 } }, {}, [], undefined],
    'is handed back if its budget is still shut at the deadline': [
      { replacement: SETTLED, terms: { minAvailable: 2 } },
      { after: OVERDUE, answers: REFUSES },
      [PUT_BACK],
      'done handed-back',
    ],
    'is handed back if its eviction fails, and no eviction is claimed': [
      { replacement: SETTLED },
      { answers: FAILS },
      [PUT_BACK],
      'done handed-back',
    ],
    'has no ending on record while its eviction is refused': [
      { replacement: SETTLED },
      { answers: REFUSES },
      [],
      undefined,
    ],
    'is still cleaned up while drainguard is stopped': [
      { replacement: SETTLED },
      { stopped: true },
      [EVICT],
      'done replaced',
    ],
  };
  test.each(Object.entries(cases))('%s', async (_, [layout, moment, writes, ending]) => {
    const { incidents, later } = await released();
    const next = await step({ objects: later(layout), gke, config, incidents, ...moment });
    const planned = next.incidents[0].actions[0].ending;
    expect([next.writes, planned && `${planned.state} ${planned.outcome.code}`]).toEqual([writes, ending]);
  });

  test('stays released, with a page, where it has no ReplicaSet to go back to', async () => {
    const { incidents, later } = await released();
    const next = await step({
      objects: later({ replacement: STARTING, without: ['ReplicaSet'] }),
      gke,
      config,
      incidents,
      after: OVERDUE,
    });
    expect(next).toMatchObject({ writes: [], pages: [expect.stringContaining('stays released')] });
  });

  test('stays released while one that was put back has the last place, though it is not adopted yet', async () => {
    const nodes = [withUid(draining('a')), upgraded('n')];
    const terms = budget('web', { minAvailable: 2 });
    const names = ['one', 'two'].map((name) => ({ metadata: { name: `web-abc-${name}` } }));
    const first = await step({ objects: [running('web', { on: ['a', 'a'] }, names), terms, nodes], gke, config });
    const old = first.written().filter(({ kind }) => kind === 'Pod');
    for (const { metadata } of old) metadata.ownerReferences = [];
    // A stuck rollout has shrunk the ReplicaSet to one.
    const [owner, set] = running('web', { replicas: 2, on: [] });
    const objects = [owner, { ...set, spec: { ...set.spec, replicas: 1 } }, old, terms, nodes];
    const second = await step({ objects, gke, config, incidents: first.incidents, after: OVERDUE });
    const third = await step({ objects: second.written(), gke, config, incidents: second.incidents, after: OVERDUE });

    const putBack = ({ writes }) => writes.filter((write) => write.startsWith('put pod'));
    expect([putBack(second).length, putBack(third)]).toEqual([1, []]);
  });

  test('pages at once if its owner is gone and a leftover budget holds it in a drain', async () => {
    const { incidents, later } = await released();
    const next = await step({
      objects: later({ without: ['Deployment', 'ReplicaSet'] }),
      gke,
      config,
      incidents,
      answers: REFUSES,
    });
    expect([next.pages, next.incidents[0].actions[0].ending]).toEqual([
      [expect.stringContaining('please delete it')],
      undefined,
    ]);
  });

  test('that was put back as its ReplicaSet went is evicted, and is no cause for a pause', async () => {
    const { incidents, later } = await released(node('a'));
    const putBack = await step({ objects: later({ replicas: 0 }), gke, incidents });
    const objects = putBack.written().filter(({ kind }) => kind !== 'ReplicaSet');
    const next = await step({ objects, gke, incidents: putBack.incidents });
    expect([next.writes, next.upgrade.causes]).toEqual([[EVICT], []]);
  });

  test('is left as it is, with a request to undo it, after a switch to observe', async () => {
    const { incidents, later } = await released();
    const next = await step({ objects: later({ replacement: SETTLED }), gke, config: { mode: 'observe' }, incidents });
    expect(next).toMatchObject({ writes: [], pages: [] });
    expect(next.notes.at(-1)).toMatchObject({ level: 'ask', text: expect.stringContaining('drainguard undo') });
  });

  test('is left as it is while its namespace cannot be read', async () => {
    const { incidents, later } = await released();
    const read = { unreadable: [{ resource: 'deployments', namespace: 'default', reason: 'no' }] };
    const next = await step({ objects: later({ without: ['Deployment'] }), gke, config, incidents, read });
    expect(next).toMatchObject({ writes: [], actions: ['move web: active'] });
  });

  test('keeps its ending although the steering taint could not be taken off', async () => {
    const { incidents, later } = await released(node('a'));
    const answers = { patchNode: new OutsideError('conflict', 'the node has changed') };
    const second = await step({ objects: later({ replacement: SETTLED }), gke, config, incidents, answers });
    expect(second.writes).toEqual([EVICT]);
    const objects = [
      running('web', { on: ['n'] }, [{ metadata: { uid: 'new' } }]),
      budget('web'),
      node('a'),
      upgraded('n'),
    ];
    expect((await step({ objects, gke, config, incidents: second.incidents })).actions).toEqual([
      'spread web: done (replaced)',
    ]);
  });

  test('whose replacement lands on the same node is put back, and left alone for a day', async () => {
    const { incidents, later } = await released(node('a'));
    const second = await step({ objects: later({ replacement: STARTING, on: 'a' }), gke, config, incidents });
    expect(second.writes).toEqual([PUT_BACK, 'take the steering taint off node a']);
    const objects = [running('web', { on: ['a'] }), budget('web'), node('a'), upgraded('n')];
    const third = await step({ objects, gke, config, incidents: second.incidents });
    expect(third).toMatchObject({ writes: [], actions: ['spread web: undone (landed-back)'] });
  });

  test.each([
    ['is put back', STARTING, PUT_BACK],
    ['is evicted, with no wait to settle', JUST_READY, EVICT],
  ])('%s by undo', async (_, replacement, change) => {
    const { followUps } = planUndo(world((await released()).later({ replacement })).snapshot);
    expect(followUps.map((followUp) => followUp.change.text)).toEqual([change]);
  });
});

describe('once the old pod has gone', () => {
  const gone = (layout, later) => later(layout).filter(({ metadata }) => metadata.name !== 'web-abc-old');
  test.each([
    ['the drain took it after its replacement was Ready', JUST_READY, 'move web: done (drained)'],
    ['it went before that', STARTING, 'move web: failed (drained-early)'],
  ])('%s', async (_, replacement, action) => {
    const { incidents, later } = await released();
    expect((await step({ objects: gone({ replacement }, later), gke, config, incidents })).actions).toEqual([action]);
  });

  test('the record says that it went back to its ReplicaSet, if that is what happened', async () => {
    const { incidents, later } = await released();
    const failed = await step({ objects: later({ replacement: SETTLED }), gke, config, incidents, answers: FAILS });
    const { notes } = await step({
      objects: gone({ replacement: SETTLED }, later),
      gke,
      config,
      incidents: failed.incidents,
    });
    expect(notes.at(-1).text).toMatch(/could not be evicted. The old pod went back to its ReplicaSet/);
  });
});

test('a mark with no record is taken up, and ended', async () => {
  const { later } = await released();
  expect(await step({ objects: later({ replacement: SETTLED }), gke, config })).toMatchObject({
    writes: [EVICT],
    actions: ['move web: active'],
  });
});
