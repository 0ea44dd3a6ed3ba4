// `hold`: keep the autoscaler from a node whose removal would take a whole workload, or cut its work short.
import { isFinished } from '../assess/pod-state.js';
import { isBatch, runsOnce } from '../assess/workloads.js';
import { done, isUnderWay, undone, type Action, type Ending } from '../model/action.js';
import { markedPatch, restored, type Change } from '../model/change.js';
import { FAILURE_REASONS } from '../model/failure.js';
import { HELD } from '../model/marks.js';
import { Multimap } from '../model/multimap.js';
import { keyOf, nameOf, type Pod } from '../model/objects.js';
import type { Workload } from '../model/snapshot.js';
import { DAY, describeDuration } from '../model/time.js';
import { SAFE_TO_EVICT } from '../model/well-known.js';
import { mattersMore } from '../state/importance.js';
import { sharedDisruption } from '../state/nodes.js';
import { policyOf } from '../state/policy.js';
import type { State } from '../state/state.js';
import { actionsOn, hasSettled, releasedPods, servingPods } from '../state/workloads.js';
import {
  markedPods,
  stampFor,
  tellOutcome,
  tracesOnPods,
  unmark,
  usualEnding,
  type ActionModule,
  type Proposal,
} from './action.js';
import { EVICTABLE } from './allow-eviction.js';
import { savedBy } from './prospects.js';

export const hold: ActionModule = {
  name: 'hold',
  byDefault: 'auto',
  holdsNode: true,
  wording: {
    verb: 'hold',
    doing: 'Holding',
    done: 'Held',
    button: 'Hold',
    begun: (subject) => `Holding ${subject}.`,
    ended: tellOutcome,
  },
  rights: { calls: ['patch-pod'], podAnnotations: [HELD.annotation, SAFE_TO_EVICT] },
  cap: {
    limit: 'heldNodes',
    placeOf: ({ node }) => node,
    whenFull: (limit) => `At most ${limit} ${limit === 1 ? 'node is' : 'nodes are'} held at once.`,
  },
  forWorkload: [
    (state, workload) => groupsToHold(state, workload).flatMap((pods) => proposal(state, workload, pods) ?? []),
  ],
  // Only work ends by itself. For anything else a hold just gains time for a move.
  prospect: (state, { workload, drain }) =>
    runsOnce(workload) && drain.cause === 'scale-down' && workload.ref.kind !== 'Pod'
      ? savedBy(state, ['hold'], 'held until it ended')
      : undefined,
  help: (_state, _workload, pod) => (HELD.of(pod) ? 'held' : undefined),
  marks: [HELD],
  traces: tracesOnPods('hold', HELD),
  finish: (state) =>
    markedPods(state, HELD).flatMap(({ pod, mark }) => {
      const ending = endingOf(state, pod, mark.until);
      const change = unmark(pod, HELD, restored(pod, SAFE_TO_EVICT, 'false', mark.safeToEvict));
      return ending ? [{ actionId: mark.action, change, ending }] : [];
    }),
  conclude: (_state, action, remaining) =>
    action.state === 'active' && !action.ending && remaining.some((pod) => HELD.of(pod))
      ? done('extended', 'The hold was extended.')
      : usualEnding(action, remaining),
};

function groupsToHold(state: State, workload: Workload): Pod[][] {
  // The autoscaler never removes a node from under a pod that has no controller.
  if (workload.ref.kind === 'Pod') return [];
  if (!runsOnce(workload)) return [servingPods(workload)];
  const isLastTry = (pod: Pod) => {
    const job = state.survey.parentOf(pod);
    return !isBatch(workload) || (job?.backoffLimit === 0 && !job.ignoresDisruption);
  };
  const isWaitedFor = policyOf(state, workload).jobWait > 0;
  const working = workload.pods.filter(
    (pod) => pod.phase === 'Running' && !pod.terminating && (isWaitedFor || isLastTry(pod)),
  );
  return [...Multimap.of(working, ({ node }) => node).values()];
}

/** Whoever set the annotation, either way, has decided. So has whoever approved the eviction of all of them. */
function isDecided(pods: Pod[]): boolean {
  const isOurs = (pod: Pod) => HELD.of(pod) && pod.annotations[SAFE_TO_EVICT] === 'false';
  return pods.some((pod) => SAFE_TO_EVICT in pod.annotations && !isOurs(pod)) || pods.every((pod) => EVICTABLE.of(pod));
}

const holdOfToday = (state: State, workload: Workload, node: string) =>
  actionsOn(state, workload).findLast(
    (action) =>
      action.name === 'hold' &&
      ['active', 'done', 'undone'].includes(action.state) &&
      (!runsOnce(workload) || action.node === node) &&
      state.now < (action.until ?? 0) + DAY - state.config.timing.hold,
  );

function proposal(state: State, workload: Workload, pods: Pod[]): Proposal | undefined {
  const { now, config } = state;
  const disruption = sharedDisruption(state, pods);
  // Once the autoscaler has begun, it does not read the annotation again.
  if (disruption?.cause !== 'scale-down' || disruption.stage === 'draining' || isDecided(pods)) return undefined;
  const heldUntil = Math.max(0, ...pods.map((pod) => HELD.of(pod)?.until ?? 0));
  if (heldUntil - now > config.timing.hold / 4) return undefined;

  const node = disruption.node.name;
  const last = holdOfToday(state, workload, node);
  const isExtension = last !== undefined || heldUntil > 0;
  const key = `hold ${workload.key} ${node} ${last?.id ?? ''}`;
  const stamp = stampFor(state, key, Math.max(now, heldUntil) + config.timing.hold);
  const change = (pod: Pod, index: number): Change => {
    const mark = { ...stamp, uid: pod.uid, safeToEvict: null };
    const patch = markedPatch(pod, { [HELD.annotation]: mark }, { annotations: { [SAFE_TO_EVICT]: 'false' } });
    // The first pod is enough to hold the node, and the record must then account for its mark.
    const tolerates = index === 0 ? [] : [...FAILURE_REASONS];
    return { call: 'patch-pod', name: 'hold', text: `hold pod ${nameOf(pod)}`, object: pod, patch, tolerates };
  };
  const risk = describePods(workload, pods.length);
  return {
    key,
    node,
    pods,
    trigger: { type: 'ahead' },
    incident: disruption.incident,
    subject: workload.ref,
    targetUid: workload.controller?.uid ?? workload.key,
    reason: `The autoscaler means to remove ${node}, which runs ${risk}.`,
    question: `Hold ${workload.key} on ${node} for ${isExtension ? 'another ' : ''}${describeDuration(config.timing.hold)}? Otherwise the autoscaler removes the node, which runs ${risk}.`,
    mustAsk: isExtension,
    neededBy: heldUntil > now ? heldUntil : undefined,
    until: stamp.until,
    changes: pods.map(change),
  };
}

function describePods(workload: Workload, count: number): string {
  if (runsOnce(workload)) return 'work that an eviction would cut short';
  return count === 1 ? 'its only Ready pod' : `${count === 2 ? 'both' : `all ${count}`} of its Ready pods`;
}

/** Whether the cap has left out a workload that matters more than all those that hold this node. */
function mustGiveWay(state: State, node: string | undefined): boolean {
  const holds = state.incidents.flatMap(({ actions }) => actions.filter(({ name }) => name === 'hold'));
  const workloadsOf = (actions: Action[]) =>
    actions.flatMap(({ subject }) => state.survey.workload(keyOf(subject)) ?? []);
  // The record of a hold that was left out outlives the need for it.
  const isStillWaiting = (workload: Workload) =>
    groupsToHold(state, workload).some(
      (pods) => !isDecided(pods) && !pods.some(HELD.of) && sharedDisruption(state, pods)?.stage === 'going',
    );
  const waiting = workloadsOf(holds.filter(({ outcome }) => outcome?.code === 'cap')).filter(isStillWaiting);
  const outranks = (holders: Workload[]) =>
    waiting.some((each) => holders.every((holder) => mattersMore(state, each, holder)));
  const byNode = Multimap.of(holds.filter(isUnderWay), (each) => each.node);
  // One node a pass, and the next pass gives the freed place away.
  return [...byNode].find(([, held]) => outranks(workloadsOf(held)))?.[0] === node;
}

function endingOf(state: State, pod: Pod, until: number): Ending | undefined {
  const { survey, now, isUndo } = state;
  const workload = survey.workloadOf(pod);
  if (isUndo) return undone('undo', 'A person took the hold back.');
  if (pod.annotations[SAFE_TO_EVICT] !== 'false') return undone('taken-back', 'Someone else changed its annotation.');
  if (!workload || isFinished(pod)) return done('finished', 'The pod has finished, so the hold ended.');
  if (policyOf(state, workload).ignore) return undone('ignored', 'It is now ignored, so the hold ended.');
  if (now >= until) return undone('expired', 'The hold ran out, so the autoscaler may remove the node.');
  if (mustGiveWay(state, pod.node))
    return undone('gave-way', 'The hold gave its place to a workload that has more to lose.');
  const servesElsewhere = workload.pods.some(
    (other) => other.node !== pod.node && hasSettled(other, now, policyOf(state, workload).settle),
  );
  return servesElsewhere && !runsOnce(workload) && releasedPods(workload).length === 0
    ? done('spread', 'It now serves from another node too, so the hold ended.')
    : undefined;
}
