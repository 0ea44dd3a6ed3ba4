// What a budget allows at the fewest replicas that its workloads can have.
import type { Budget, Pod } from '../model/objects.js';
import { selectorKeys, selects } from '../model/selector.js';
import type { Workload } from '../model/snapshot.js';
import { allowedAt, atFullHealth, isOperatorOwned, judgeBudget } from './budget.js';
import { perSurvey } from './memo.js';
import { controllerRef } from './owners.js';
import type { Survey } from './survey.js';
import { isBatch, staysWithNode } from './workloads.js';

export const floorOf = ({ replicas, autoscaler }: Workload): number =>
  autoscaler ? Math.min(replicas, Math.max(1, autoscaler.minReplicas)) : replicas;

/** Those of its workloads that a drain would evict. */
export const evictedUnder = perSurvey((survey: Survey, budget: Budget): Workload[] =>
  survey.workloadsOf(budget).filter((workload) => !staysWithNode(workload) && workload.replicas > 0),
);

/** A Job's pod counts as healthy only while it runs, so a Job counts for nothing if the budget has other workloads. */
export const atFloor = perSurvey((survey: Survey, budget: Budget): { scale: number; healthy: number } => {
  const onlyJobs = evictedUnder(survey, budget).every(isBatch);
  return atFullHealth(survey, budget, (workload) => (isBatch(workload) && !onlyJobs ? 0 : floorOf(workload)));
});

export function isClosedAtFloor(survey: Survey, budget: Budget): boolean {
  const { broken, allowedAtFullHealth } = judgeBudget(survey, budget);
  const workloads = evictedUnder(survey, budget);
  const canShrink = workloads.some((workload) => isBatch(workload) || floorOf(workload) < workload.replicas);
  if (broken || workloads.length === 0 || (allowedAtFullHealth > 0 && !canShrink)) return false;
  const { scale, healthy } = atFloor(survey, budget);
  return healthy > 0 && (allowedAtFullHealth === 0 || allowedAt(budget, scale, healthy) === 0);
}

/** Zalando's operator names no owner on its budgets, but selects its primary by this label. */
const SPILO_ROLE = 'spilo-role';

/** An operator with another pod to hand over to may open its budget once it sees the cordon. */
export const operatorMayOpen = (survey: Survey, budget: Budget): boolean =>
  (isOperatorOwned(budget) || selectorKeys(budget.selector).includes(SPILO_ROLE)) &&
  evictedUnder(survey, budget).reduce((sum, { replicas }) => sum + replicas, 0) > 1;

/** The pods of its workloads that it does not select, such as the standbys of a primary. */
export const podsOutside = (survey: Survey, budget: Budget): Pod[] =>
  evictedUnder(survey, budget).flatMap(({ pods }) => pods.filter(({ labels }) => !selects(budget.selector, labels)));

export const coversOneRole = (survey: Survey, budget: Budget): boolean =>
  evictedUnder(survey, budget).some(
    ({ controller, template }) => controller && !selects(budget.selector, template.labels),
  ) || podsOutside(survey, budget).length > 0;

/** Only the application can tell, but most StatefulSets of three or more stop working without a majority. */
export const hasQuorum = ({ ref }: Workload, size: number): boolean => ref.kind === 'StatefulSet' && size >= 3;

/** How many pods the workload can do without at this size. */
export const spareAt = (workload: Workload, size: number): number =>
  hasQuorum(workload, size) ? Math.floor((size - 1) / 2) : size - 1;

/** Where a file holds a live budget but none of its pods, the budget's status is the only evidence. */
export const statusOfUnseenPods = (survey: Survey, budget: Budget): Budget['status'] =>
  budget.source && budget.status?.expected && survey.workloadsOf(budget).length === 0 ? budget.status : undefined;

/** A pod whose ReplicaSet has been deleted breaks its budget, but only until it has stopped. */
export function leavingPodThatBreaks(survey: Survey, budget: Budget): Pod | undefined {
  const orphans = survey.podsOf(budget).filter((pod) => controllerRef(pod) && !survey.parentOf(pod));
  const hasJobs = survey.workloadsOf(budget).some((workload) => isBatch(workload) || staysWithNode(workload));
  return !hasJobs && orphans.every(({ terminating }) => terminating) ? orphans[0] : undefined;
}

export function describeTerms({ minAvailable, maxUnavailable }: Budget): string {
  if (maxUnavailable !== undefined) return `maxUnavailable: ${maxUnavailable}`;
  return minAvailable === undefined ? 'neither minAvailable nor maxUnavailable' : `minAvailable: ${minAvailable}`;
}
