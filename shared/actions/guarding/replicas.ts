// A guard over all the pods of a served workload or a quorum.
import { hasQuorum } from '../../assess/budget-limits.js';
import { judgeBudget } from '../../assess/budget.js';
import { failureReason, isFailing } from '../../assess/health.js';
import { done, undone, type Ending } from '../../model/action.js';
import type { Change } from '../../model/change.js';
import { DELAYED, failsOpen } from '../../model/marks.js';
import type { Budget, Pod, Selector } from '../../model/objects.js';
import { replicaOwner } from '../../model/replica-owner.js';
import type { Workload } from '../../model/snapshot.js';
import { HOUR } from '../../model/time.js';
import { blockedFor, disruptionOf, isDraining, isTakenByGke, upgradeAhead } from '../../state/nodes.js';
import { permission } from '../../state/permission.js';
import { policyOf } from '../../state/policy.js';
import type { State } from '../../state/state.js';
import { isHeldBack, isShortOfPods, releasedPods, servingPods } from '../../state/workloads.js';
import type { Proposal } from '../action.js';
import { approvedMove, earlierFailure, movesByItself, obstacleToMove } from '../moving/conditions.js';
import { latestRelease } from '../naming.js';
import { createGuard, createOpenGuard, guardMark, guardRef, podsToKeep } from './budget.js';
import type { GuardMark, Terms } from './budget.js';

/** A member that has been unready for longer is down, and no drain could wait for it. */
const LONGEST_CATCH_UP = HOUR;

/** Whether it is of a kind that gets a guard, and would be missed. */
export function deservesGuard(state: State, workload: Workload): boolean {
  const { ref, services, replicas } = workload;
  const isReliedOn =
    services.length > 0 || hasQuorum(workload, replicas) || policyOf(state, workload).priority === 'critical';
  return isReliedOn && (replicaOwner(ref.kind) !== undefined || ref.kind === 'StatefulSet');
}

export function guardReplicas(state: State, workload: Workload): Proposal[] {
  const { controller, ref } = workload;
  const selector = controller?.selector;
  if (!selector || workload.budgets.length > 0 || !deservesGuard(state, workload)) return [];
  const [incident] = servingPods(workload).flatMap((pod) => upgradeAhead(state, pod) ?? []);
  if (!incident || reachesOthers(state, workload, selector) || whyItCannotOpen(state, workload, 'new')) return [];

  const key = `guard ${workload.key}`;
  const mark = guardMark(state, workload, key);
  return [
    {
      key,
      incident,
      trigger: { type: servingPods(workload).some(({ node }) => isDraining(state, node)) ? 'drain' : 'ahead' },
      subject: ref,
      targetUid: controller.uid,
      pods: [],
      reason: 'It has no budget, so nothing would make the drain wait for it.',
      question: `Give ${workload.key} a temporary budget? It has none, so the drain would not wait for it.`,
      until: mark.until,
      changes: changesFor(state, workload, selector, mark),
    },
  ];
}

function changesFor(state: State, workload: Workload, selector: Selector, mark: GuardMark): Change[] {
  const guard = guardRef(workload);
  if (workload.replicas > 1) return [createGuard(guard, mark, selector, termsFor(state, workload))];
  const until = state.now + state.config.timing.blockedDrain;
  return createOpenGuard(guard, mark, selector, podsToKeep(state, workload.pods), until);
}

/** A StatefulSet loses one member at a time. A Deployment keeps what its own rollout keeps, and at least one pod. */
function termsFor({ now }: State, { controller, replicas, pods }: Workload): Terms {
  const pace = controller?.strategy?.maxUnavailable;
  if (pace === undefined) return { maxUnavailable: 1 };
  // A rollout rounds a percentage down. Pods that fail already must not keep the guard shut.
  const inRollout = typeof pace === 'number' ? pace : Math.floor((parseInt(pace, 10) * replicas) / 100);
  const failing = pods.filter((pod) => isFailing(pod, now)).length;
  return { maxUnavailable: Math.min(replicas - 1, Math.max(1, inRollout) + failing) };
}

/** A selector that reaches another workload, such as a canary, would count its pods and could overlap its budget. */
export function reachesOthers({ survey }: State, workload: Workload, selector: Selector): boolean {
  const { namespace } = workload.ref;
  return (
    survey.podsMatching(namespace, selector).some((pod) => survey.workloadOf(pod) !== workload) ||
    survey.workloadsOf({ namespace, selector }).some((other) => other !== workload)
  );
}

/** A guard that stands is not dropped for an obstacle that will pass. */
function whyItCannotOpen(state: State, workload: Workload, age: 'new' | 'standing'): string | undefined {
  const [pod] = servingPods(workload);
  const failing = workload.pods.filter((other) => isFailing(other, state.now)).length;
  // `AlwaysAllow` lets unready pods go.
  if (!pod || workload.replicas - failing > 1 || releasedPods(workload).length > 0) return undefined;
  const isApproved = approvedMove(state, pod) !== undefined;
  if (!isApproved && !movesByItself(state, workload)) return 'its only pod may be a singleton';
  const moves = permission(state, 'move');
  if (moves !== 'auto' && !(moves === 'approve' && isApproved)) return 'its only Ready pod may not move by itself';
  const obstacle = earlierFailure(state, workload, pod) ?? obstacleToMove(state, workload, pod);
  return obstacle && (obstacle.isLasting || age === 'new')
    ? `its only Ready pod cannot move: ${obstacle.text}`
    : undefined;
}

export const dropped = (code: string, why: string): Ending => undone(code, `Its guard was dropped: ${why}.`);

export function endingOverReplicas(state: State, workload: Workload, budget: Budget): Ending | undefined {
  if (isPastDanger(state, workload)) return done('not-needed', 'No drain of this upgrade is left to wait for it.');
  const why =
    whyItCannotOpen(state, workload, 'standing') ??
    whyItIsBroken(state, budget) ??
    whyItBlocksTooLong(state, workload, budget);
  if (why !== undefined) return dropped('cannot-open', `it could not open, since ${why}`);
  const isOutgrown = failsOpen(budget)
    ? workload.replicas > 1 && !workload.pods.some(({ node }) => isDraining(state, node))
    : typeof budget.maxUnavailable === 'number' && budget.maxUnavailable >= workload.replicas;
  return isOutgrown ? done('outgrown', 'The workload has changed size, so it gets a new guard.') : undefined;
}

function isPastDanger(state: State, workload: Workload): boolean {
  // With GKE unread and no record of an upgrade, one may be running all the same.
  if (!state.gke.operations && state.upgrades.length === 0) return false;
  if (workload.pods.some((pod) => upgradeAhead(state, pod) ?? isTakenByGke(state, pod))) return false;
  // A replacement that is not yet Ready may still end up on an old node.
  return !isShortOfPods(workload) || state.upgrades.every(({ operation }) => !operation);
}

/** A Job's pod with the same labels has no replica count, so Kubernetes allows nothing under a `maxUnavailable`. */
function whyItIsBroken({ survey }: State, budget: Budget): string | undefined {
  return survey.workloadsOf(budget).length > 1 ? judgeBudget(survey, budget).broken : undefined;
}

function whyItBlocksTooLong(state: State, workload: Workload, budget: Budget): string | undefined {
  const held = workload.pods.filter((pod) => isHeldBack(state.survey, pod));
  if (state.now >= latestRelease(state, held)) return 'GKE was about to force its pod out';
  const isOverdue = held.some((pod) => {
    const drain = disruptionOf(state, pod);
    return drain && blockedFor(state, drain) >= state.config.timing.blockedDrain;
  });
  return isOverdue && !isCatchingUp(state, workload) && !DELAYED.of(budget) && releasedPods(workload).length === 0
    ? 'no other pod became Ready while it held up the drain'
    : undefined;
}

/** A member of a quorum is on its way back, or has just come back, so that the next one may be between two pods. */
function isCatchingUp({ now, config }: State, workload: Workload): boolean {
  const isOnItsWay = (pod: Pod) => {
    const since = now - (pod.readyChangedAt ?? pod.createdAt ?? now);
    if (pod.ready) return since < config.timing.blockedDrain;
    return pod.node !== undefined && failureReason(pod) === undefined && since < LONGEST_CATCH_UP;
  };
  return hasQuorum(workload, workload.replicas) && workload.pods.some(isOnItsWay);
}
