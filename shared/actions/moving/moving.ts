// What `move` and `spread` share: both release a pod, and end in the same way.
import { isServing } from '../../assess/health.js';
import { ZONE } from '../../assess/room/fresh-nodes.js';
import { done, failed, type Action, type Ending } from '../../model/action.js';
import { RELEASED, releaseOf } from '../../model/marks.js';
import { keyOf } from '../../model/objects.js';
import { REPLICA_OWNERS } from '../../model/replica-owner.js';
import { countOf } from '../../model/text.js';
import { ARGO_COMPARE_OPTIONS, ARGO_SYNC_OPTIONS, DELETION_COST } from '../../model/well-known.js';
import { policyOf } from '../../state/policy.js';
import { hasLocalTraffic } from '../../state/serving.js';
import type { State } from '../../state/state.js';
import { actionsOn, hasSettled, ownedPods, servingPods } from '../../state/workloads.js';
import { markedPods, usualEnding, type ActionModule, type Trace } from '../action.js';
import { finishReleases } from './finish.js';
import { finishReturns, RETURNED } from './put-back.js';
import { finishSteering, STEERED } from './steering.js';

export const MOVING = {
  rights: {
    calls: ['patch-pod', 'evict', 'patch-node'],
    podLabels: REPLICA_OWNERS.map(({ hashLabel }) => hashLabel),
    podAnnotations: [RELEASED.annotation, RETURNED.annotation, ARGO_COMPARE_OPTIONS, ARGO_SYNC_OPTIONS, DELETION_COST],
  },
  cap: {
    limit: 'movingWorkloads',
    placeOf: ({ subject }) => keyOf(subject),
    whenFull: (limit) => `It waits its turn: at most ${countOf(limit, 'workload')} may move at once.`,
    // One with local traffic cannot wait for its drain, so it takes no place and needs none.
    givesWay: (_state, holder, to) => hasLocalTraffic(holder) || hasLocalTraffic(to),
  },
  marks: [RELEASED, RETURNED, STEERED],
  traces: (state) =>
    markedPods(state, { of: releaseOf }).map(({ pod, mark }): Trace => {
      const subject = { kind: mark.kind ?? 'Deployment', namespace: pod.namespace, name: mark.deployment };
      return { name: mark.purpose, mark, subject, pod };
    }),
  finish: (state) => [...finishReleases(state), ...finishReturns(state), ...finishSteering(state)],
  conclude(state, action, remaining) {
    const ending = remaining.length > 0 ? usualEnding(action, remaining) : afterPodWent(state, action);
    if (ending?.state !== 'done') return ending;
    return done(ending.outcome.code, ending.outcome.text + zoneWarning(state, action));
  },
} satisfies Partial<ActionModule>;

function afterPodWent(state: State, action: Action): Ending {
  if (action.state === 'intended') return failed('interrupted', 'It was interrupted, and the pod has gone since.');
  if (action.ending) return action.ending;
  const workload = state.survey.workload(keyOf(action.subject));
  const ready = workload ? ownedPods(workload).filter(isServing) : [];
  if (!workload || ready.length === 0)
    return failed('drained-early', 'The old pod went before a replacement was Ready.');
  const { settle } = policyOf(state, workload);
  const wasDelayed = actionsOn(state, workload).some(
    ({ name, state: end, endedAt = state.now }) =>
      name === 'delay-eviction' && ['active', 'done'].includes(end) && endedAt >= action.startedAt,
  );
  return wasDelayed && ready.some((pod) => hasSettled(pod, state.now, settle))
    ? done('drained', 'The drain waited for its replacement to settle, and then took the old pod.')
    : done(
        'drained',
        'The drain took the old pod, and did not wait for its replacement to settle. A replacement is Ready.',
      );
}

/** A topology spread counts the old pod while it places the replacement, so a move can empty a zone for good. */
function zoneWarning({ survey }: State, { subject, node }: Action): string {
  const zoneOf = (name = '') => survey.node(name)?.labels[ZONE];
  const workload = survey.workload(keyOf(subject));
  const serving = workload ? servingPods(workload) : [];
  const [zone, second] = new Set(serving.map((pod) => zoneOf(pod.node)));
  if (serving.length < 2 || zone === undefined || second !== undefined || zoneOf(node) === zone) return '';
  const hasOtherZones = survey.snapshot.nodes.some(({ labels }) => labels[ZONE] !== zone);
  return hasOtherZones ? ` Its Ready pods are now all in zone ${zone}.` : '';
}
