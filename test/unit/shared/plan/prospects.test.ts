import { describe, expect, test } from '@jest/globals';
import { ACTIONS } from '../../../../shared/actions/index.js';
import { prospect } from '../../../../shared/actions/prospects.js';
import { prospectOf } from '../../../../shared/plan/account/prospects.js';
import { record } from '../../../../shared/plan/record/record.js';
import { node } from '../../../sandbox/nodes.js';
import { job, service, statefulSet } from '../../../sandbox/workloads.js';
import { draining, inputFor, upgrade, upgraded } from '../../../support/step.js';
import { running } from '../../../support/world.js';

/** Of `web`, whose first pod is on a node in drain. */
function ask(web, modules, config = {}, gke = upgrade()) {
  const objects = [draining('a'), node('b'), upgraded('new'), service('web'), web];
  const state = record(inputFor({ objects, gke, config: { mode: 'observe', ...config } }));
  const workload = state.survey.workloads.find(({ ref }) => ref.name === 'web');
  const exposure = { workload, pod: workload.pods[0], drain: state.disruptions.get('a') };
  const { wouldSave, reason } = prospectOf(state, exposure, modules);
  return `${wouldSave}: ${reason.text}`;
}

const saying = (answer) => ({ name: 'switch-over', prospect: () => answer });
const SAVES = saying(prospect('by-itself', 'observe-mode', 'It would have been switched over.'));
const database = () => running('web', { on: ['a'], replicas: 1 }, [], statefulSet);
const pair = (on) => running('web', { on, replicas: 2 });

describe('a new action', () => {
  test.each([
    ['a workload that cannot move', database],
    ['a Job', () => running('web', { on: ['a'] }, [], job)],
  ])('is believed when it says that it would save %s, wherever it stands in the list', (_, web) => {
    expect(ask(web(), ACTIONS)).not.toMatch(/^by-itself/);
    expect(ask(web(), [...ACTIONS, SAVES])).toBe('by-itself: It would have been switched over.');
    expect(ask(web(), [SAVES, ...ACTIONS])).toBe('by-itself: It would have been switched over.');
  });

  test('does not hide a more hopeful answer', () => {
    const asks = saying(prospect('with-approval', 'not-approved', 'It is switched over only if a person approves.'));
    expect(ask(pair(['a', 'b']), [...ACTIONS, asks])).toBe('by-itself: In act mode, it would have been guarded.');
  });

  test('is not asked about a workload that is ignored', () => {
    const config = { rules: [{ match: { names: ['web'] }, ignore: true }] };
    expect(ask(database(), [SAVES], config)).toBe('never: drainguard is told to leave it alone.');
  });

  test('has its aside told only where no action has a prospect', () => {
    const aside = saying({ aside: 'It has no standby.' });
    expect(ask(database(), [aside])).toBe(
      'never: It has no budget, so nothing made the drain wait. It has no standby.',
    );
    expect(ask(database(), [...ACTIONS, aside])).toBe(ask(database(), ACTIONS));
  });
});

test.each([
  ['auto', 'guarded'],
  ['approve', 'moved'],
  ['off', 'moved'],
])('with guard: %s, two replicas on one node would have been %s', (guard, deed) => {
  expect(ask(pair(['a', 'a']), ACTIONS, { actions: { guard } })).toBe(
    `by-itself: In act mode, it would have been ${deed}.`,
  );
});

test.each([
  ['approve', 'with-approval: It is guarded only if a person approves.'],
  ['off', 'never: It was not guarded, since that action is turned off.'],
])('with guard: %s, that setting is the reason given for two replicas on two nodes', (guard, expected) => {
  expect(ask(pair(['a', 'b']), ACTIONS, { actions: { guard } })).toBe(expected);
});

test.each([
  ['a Job', () => running('web', { on: ['a'] }, [], job), 'given time to finish'],
  ['a StatefulSet', () => running('web', { on: ['a', 'b'], replicas: 2 }, [], statefulSet), 'guarded'],
])('a node repair would wait for %s, as an upgrade does', (_, web, deed) => {
  const repair = { ...upgrade({ operation: { type: 'AUTO_REPAIR_NODES', node: 'a' } }), details: new Map() };
  expect(ask(web(), ACTIONS, { preset: 'recommended' }, repair)).toBe(
    `by-itself: In act mode, it would have been ${deed}.`,
  );
});
