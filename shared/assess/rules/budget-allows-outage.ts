import { countOf } from '../../model/text.js';
import { oneAtATime } from '../advice/budgets.js';
import { describeTerms, evictedUnder } from '../budget-limits.js';
import { judgeBudget } from '../budget.js';
import { budgetRule, isLongRunning } from '../rule.js';

/** Patch: one at a time. */
export const budgetAllowsOutage = budgetRule(
  { code: 'budget-allows-outage', title: 'A budget lets every replica go at once' },
  (budget, survey) => {
    const { allowedAtFullHealth } = judgeBudget(survey, budget);
    // No budget can both open and keep a sole replica, so that is left to single-replica.
    const exposed = evictedUnder(survey, budget).find(
      (workload) => isLongRunning(workload) && workload.replicas > 1 && workload.replicas <= allowedAtFullHealth,
    );
    return (
      exposed && {
        severity: 'warning',
        message: `With ${describeTerms(budget)} it allows ${countOf(allowedAtFullHealth, 'eviction')} at once, enough for all ${exposed.replicas} replicas of ${exposed.key}.`,
        ...oneAtATime(survey, budget),
      }
    );
  },
);
