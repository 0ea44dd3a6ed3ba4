// A Job's pod is not counted beside a lasting workload, since it lends the budget room only while it runs. In
// manifests, terms that can never open are reported even if nothing is selected.
import type { Budget } from '../../model/objects.js';
import { countOf } from '../../model/text.js';
import { ONE_UNAVAILABLE, oneAtATime } from '../advice/budgets.js';
import { change } from '../advice/change.js';
import { obstacleToSecondReplica, runTwo } from '../advice/replicas.js';
import {
  atFloor,
  describeTerms,
  evictedUnder,
  floorOf,
  isClosedAtFloor,
  operatorMayOpen,
  statusOfUnseenPods,
} from '../budget-limits.js';
import { allowedAt, isOperatorOwned, resolveCount, usesScale } from '../budget.js';
import { budgetRule, type Advice } from '../rule.js';
import type { Survey } from '../survey.js';
import { isBatch } from '../workloads.js';

function firstSizeThatWorks({ minAvailable, maxUnavailable }: Budget): number | undefined {
  if (typeof minAvailable === 'number') return minAvailable + 1;
  if (maxUnavailable !== undefined) return resolveCount(maxUnavailable, 1) > 0 ? 1 : undefined;
  const percent = parseInt(minAvailable ?? '100%', 10);
  return percent < 100 ? Math.ceil(100 / (100 - percent)) : undefined;
}

function occasion(survey: Survey, budget: Budget): string {
  const workloads = evictedUnder(survey, budget);
  if (workloads.some(({ autoscaler }) => autoscaler)) return " at the autoscaler's floor";
  return workloads.some(isBatch) && !workloads.every(isBatch) ? ' and no Job running' : '';
}

function evidence(survey: Survey, budget: Budget): string {
  const { minAvailable } = budget;
  const { scale, healthy } = atFloor(survey, budget);
  const size = firstSizeThatWorks(budget);
  const closed = `With ${describeTerms(budget)} it allows no eviction, even with ${healthy} of ${countOf(healthy, 'pod')} Ready${occasion(survey, budget)}`;
  if (size === undefined) return `${closed}; no number of replicas would open it.`;
  if (usesScale(budget) && scale === 0) return `${closed}: pods without a controller give it no total to work from.`;
  if (usesScale(budget) && scale > healthy) return `${closed}: it counts all ${scale} replicas of their owners.`;
  const rounding =
    typeof minAvailable === 'string'
      ? `: ${minAvailable} of ${scale} rounds up to ${resolveCount(minAvailable, scale)}`
      : '';
  return `${closed}${rounding}; the first size that works is ${size}.`;
}

function advice(survey: Survey, budget: Budget): Advice {
  const [only, another] = evictedUnder(survey, budget);
  const secondWouldDo = only && !another && floorOf(only) === 1 && allowedAt(budget, 2, 2) > 0;
  return secondWouldDo && !obstacleToSecondReplica(only) ? runTwo(survey, only) : oneAtATime(survey, budget);
}

/**
 * That holds with every replica Ready. Percentages round up, so `minAvailable: 80%` blocks at one to four replicas.
 * Patch: a second replica, or terms that let one go.
 */
export const budgetBlocksDrain = budgetRule(
  { code: 'budget-blocks-drain', title: 'A budget never allows an eviction' },
  (budget, survey) => {
    if (isClosedAtFloor(survey, budget) && !operatorMayOpen(survey, budget)) {
      return { severity: 'critical', message: evidence(survey, budget), ...advice(survey, budget) };
    }
    const status = statusOfUnseenPods(survey, budget);
    if (status) {
      const isClosed = status.allowed === 0 && status.desiredHealthy >= status.expected;
      if (!isClosed || isOperatorOwned(budget)) return undefined;
      return {
        severity: 'critical',
        message: `By its status, with ${describeTerms(budget)} it needs ${status.desiredHealthy} of ${countOf(status.expected, 'pod')} to stay, so it allows no eviction.`,
        fix: 'Add a replica, or let one pod go at a time. For a patch, scan its workload with it.',
      };
    }
    const podsUnseen = survey.snapshot.origin === 'manifests' && survey.workloadsOf(budget).length === 0;
    if (!podsUnseen || firstSizeThatWorks(budget) !== undefined) return undefined;
    return {
      severity: budget.selector ? 'critical' : 'warning',
      message: `With ${describeTerms(budget)} it will allow no eviction, however many pods it comes to select.`,
      ...change(budget, 'Use maxUnavailable: 1 instead.', ONE_UNAVAILABLE),
    };
  },
);
