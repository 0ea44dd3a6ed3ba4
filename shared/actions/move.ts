// `move`: replace a pod while it still serves, because its budget blocks a drain or because a person has agreed to it.
import { judgeBudget } from '../assess/budget.js';
import { isFailing } from '../assess/health.js';
import { runsOnce } from '../assess/workloads.js';
import { DELAYED, isGuard, releaseOf, userBudgets } from '../model/marks.js';
import type { Pod } from '../model/objects.js';
import type { Workload } from '../model/snapshot.js';
import { MINUTE } from '../model/time.js';
import { blockedDrainOf, blockedFor, disruptionOf, isDraining, upgradeReplacing } from '../state/nodes.js';
import { permission } from '../state/permission.js';
import { policyOf } from '../state/policy.js';
import type { Disruption, State } from '../state/state.js';
import { isBudgetClosed, podsToUnblock } from '../state/stuck-nodes.js';
import { isHeldBack, ownedPods, releasedPods, servingPods } from '../state/workloads.js';
import { tellOutcome, type ActionModule, type Proposal, type Remark } from './action.js';
import { exposedPod, moveAhead } from './moving/ahead.js';
import { approvedMove, movesByItself, movesOf, obstacleToMove, wasPutBack } from './moving/conditions.js';
import { MOVING } from './moving/moving.js';
import { prospectOfMove } from './moving/prospect.js';
import { alertWarning, release } from './moving/release.js';
import { nodesToAvoid, steered, takesPods } from './moving/steering.js';

interface StuckPod {
  pod: Pod;
  drain: Disruption;
}

export const move: ActionModule = {
  ...MOVING,
  name: 'move',
  byDefault: 'auto',
  wording: {
    verb: 'move',
    doing: 'Moving',
    done: 'Moved',
    button: 'Move',
    begun: (subject) => `Moving ${subject}.`,
    ended: tellOutcome,
  },
  forWorkload: [outOfDrain, askedAhead, offStuckNode],
  prospect: prospectOfMove,
};

function outOfDrain(state: State, workload: Workload): (Proposal | Remark)[] {
  const stuck = servingPods(workload).flatMap((pod) => {
    const drain = disruptionOf(state, pod);
    if (drain?.stage !== 'draining' || releaseOf(pod) || !isStuck(state, workload, { pod, drain })) return [];
    return isResting(state, workload, pod) ? [] : [{ pod, drain, obstacle: obstacleToMove(state, workload, pod) }];
  });
  const remarks = stuck.flatMap(({ drain, obstacle }): Remark[] => {
    // Most obstacles pass within moments, and are no news.
    if (!obstacle || blockedFor(state, drain) < MINUTE) return [];
    const text = `${workload.key} holds up the drain of ${drain.node.name}, and cannot move: ${obstacle.text}.`;
    const key = `cannot move ${workload.key}`;
    return [{ incident: drain.incident, note: { level: 'info', text, namespace: workload.ref.namespace, key } }];
  });
  const movable = stuck.filter(({ obstacle }) => !obstacle);
  const [first] = movable;
  if (!first) return remarks;
  // Where there is no room for all the replacements at once, one after another works as well.
  const isRoomForAll = movable.length === 1 || !obstacleToMove(state, workload, first.pod, movable.length);
  const chosen = isRoomForAll ? movable : releasedPods(workload).length > 0 ? [] : [first];
  return [...remarks, ...chosen.map((each) => proposal(state, workload, each))];
}

/** A budget that is closed only until the last evicted pod's replacement is Ready needs no help. */
function isStuck(state: State, workload: Workload, { pod, drain }: StuckPod): boolean {
  if (!drain.honoursBudgets && isNextToLeave(state, workload, pod)) return true;
  const [budget] = state.survey.budgetsOf(pod);
  if (!budget || !isHeldBack(state.survey, pod)) return false;
  if (runsOnce(workload) && isGuard(budget)) return false;
  if (judgeBudget(state.survey, budget).allowedAtFullHealth === 0) return true;
  // A delay is waiting for a replacement. One on an old node could be drained before it settles, and the wait begin again.
  if (DELAYED.of(budget)) {
    const owned = ownedPods(workload);
    return owned.length >= workload.replicas && owned.every((each) => disruptionOf(state, each));
  }
  const hasWaitedLong = blockedFor(state, drain) >= state.config.timing.blockedDrain / 2;
  return (
    releasedPods(workload).length === 0 && (hasWaitedLong || workload.pods.some((other) => isFailing(other, state.now)))
  );
}

/** Where pods will be deleted with no eviction, they leave one by one: all that a budget covers, and otherwise one. */
function isNextToLeave(state: State, workload: Workload, pod: Pod): boolean {
  const serving = servingPods(workload);
  const doomed = serving.filter((other) => isDraining(state, other.node));
  const isAtRisk =
    userBudgets(workload.budgets).length > 0 || (workload.services.length > 0 && doomed.length === serving.length);
  return isAtRisk && !runsOnce(workload) && releasedPods(workload).length === 0 && doomed[0] === pod;
}

/** A move that was put back is tried again after `moveDeadline`, since its obstacle may pass. A denied one never is. */
const isResting = (state: State, workload: Workload, pod: Pod) =>
  movesOf(state, workload, pod).some(
    (earlier) =>
      earlier.state === 'denied' ||
      (wasPutBack(earlier) && state.now < (earlier.endedAt ?? state.now) + policyOf(state, workload).moveDeadline),
  );

function proposal(state: State, workload: Workload, { pod, drain }: StuckPod): Proposal {
  const { node, incident, honoursBudgets } = drain;
  // A move ahead of the drain that was approved, and had nowhere to go yet, is this move.
  const approval = approvedMove(state, pod);
  const key = approval?.key ?? `move ${pod.uid}`;
  const budget = state.survey.budgetsOf(pod)[0]?.name ?? '';
  const why = honoursBudgets
    ? `Budget ${budget} holds ${pod.name} on ${node.name}, which is being drained.`
    : `${pod.name} may be stopped with ${node.name}, whatever its budget.`;
  const released = release(state, workload, pod, key, 'move');
  // The replacement is steered off the nodes that are going in three cases: an approval is good for only one move, a
  // delay waits for the replacement to settle, or its own node is claimed but not yet cordoned.
  const own = takesPods(node) ? [node] : [];
  const isAwaited = permission(state, 'delay-eviction') === 'auto';
  const avoided = approval || isAwaited || takesPods(node) ? (nodesToAvoid(state, workload, pod) ?? own) : [];
  return {
    key,
    incident,
    trigger: { type: 'drain' },
    subject: workload.ref,
    targetUid: pod.uid,
    node: node.name,
    pods: [pod],
    reason: `${why}${alertWarning(workload)}`,
    question: `Move ${workload.key} off ${node.name}? ${honoursBudgets ? `Budget ${budget} blocks the drain.` : why} A replacement starts while ${pod.name} still serves.`,
    mustAsk: !movesByItself(state, workload),
    neededBy: blockedDrainOf(incident, node.name)?.forcedAt,
    until: released.until,
    changes: steered(state, key, released.change, avoided, { cannotWait: !approval }),
  };
}

function askedAhead(state: State, workload: Workload): Proposal[] {
  const { value, source } = policyOf(state, workload).move;
  if (value !== 'approve') return [];
  const [pod] = servingPods(workload);
  const pool = upgradeReplacing(state, pod?.node);
  // In a pause no node is going, but it is the time to answer. A yes then waits for the upgrade to go on.
  const isWaiting = pod && pool && !disruptionOf(state, pod) && (pool.upgrade.pause ?? approvedMove(state, pod));
  const exposed = exposedPod(state, workload, isWaiting ? pool.incident : undefined);
  if (!exposed) return [];
  const why =
    workload.replicas === 1
      ? 'Two copies would run for a while, so refuse if it must be a singleton.'
      : 'One more pod would run for a while.';
  const question = `Move ${workload.key} ahead of the drain? ${exposed.where}. ${why}${source === 'the default' ? '' : ` Asked because of ${source}.`}`;
  const proposed = moveAhead(state, workload, { ...exposed, question, mustAsk: true });
  return [
    isWaiting
      ? { ...proposed, changes: 'later', askAgainAfter: state.now }
      : { ...proposed, askAgainAfter: pool?.operation?.startedAt },
  ];
}

function offStuckNode(state: State, workload: Workload): Proposal[] {
  return podsToUnblock(state, workload)
    .filter(({ pod, cause }) => cause === 'not.enough.pdb' && isBudgetClosed(state, pod))
    .filter(({ pod }) => releasedPods(workload).length === 0 && !obstacleToMove(state, workload, pod))
    .map(({ pod }) =>
      moveAhead(state, workload, {
        pod,
        incident: state.scaleDown,
        mustAsk: true,
        reason: `Its budget keeps the autoscaler from removing ${pod.node ?? 'its node'}.`,
        question: `Move ${workload.key} off ${pod.node ?? ''}, so that the autoscaler can remove the node? A replacement starts while ${pod.name} still serves.`,
      }),
    );
}
