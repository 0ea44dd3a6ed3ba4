// One finished Job pod is enough to break a budget, while its status keeps old numbers. It is less than critical where
// that may not meet a drain: a CronJob between runs, a Job that is deleted when it succeeds, or a pod that is
// terminating.
import type { Budget } from '../../model/objects.js';
import { withoutJobs } from '../advice/budgets.js';
import { change } from '../advice/change.js';
import { describeTerms, evictedUnder, leavingPodThatBreaks } from '../budget-limits.js';
import { judgeBudget, usesScale } from '../budget.js';
import { budgetRule, type Advice } from '../rule.js';
import type { Survey } from '../survey.js';

function advice(survey: Survey, budget: Budget): Advice {
  const narrowing = withoutJobs(survey, budget);
  return narrowing
    ? change(budget, narrowing.fix, narrowing.spec)
    : { fix: 'Narrow its selector to pods whose owner has replicas, or use a whole-number minAvailable.' };
}

/**
 * `maxUnavailable` and percentages need a replica count, which a Job or DaemonSet lacks. Patch: a selector that leaves
 * Jobs out.
 */
export const budgetBroken = budgetRule(
  { code: 'budget-broken', title: 'A budget cannot be computed' },
  (budget, survey) => {
    const { broken } = judgeBudget(survey, budget);
    const shortLived =
      usesScale(budget) &&
      survey.workloadsOf(budget).find(({ ref, controller }) => ref.kind === 'CronJob' || controller?.expires);
    const cause = `Kubernetes cannot compute ${describeTerms(budget)}`;
    const leaving = broken && leavingPodThatBreaks(survey, budget);
    if (leaving) {
      return {
        severity: 'info',
        message: `${cause} until ${leaving.name}, whose owner is gone, has stopped.`,
        fix: 'None, unless that pod stays.',
      };
    }
    if (broken) {
      return {
        severity: evictedUnder(survey, budget).length > 0 ? 'critical' : 'warning',
        message: `${cause}, and so allows no eviction: ${broken}.`,
        ...advice(survey, budget),
      };
    }
    if (!shortLived) return undefined;
    return {
      severity: 'warning',
      message: `${cause} whenever ${shortLived.ref.kind} ${shortLived.ref.name} has a pod, and then allows no eviction.`,
      ...advice(survey, budget),
    };
  },
);
