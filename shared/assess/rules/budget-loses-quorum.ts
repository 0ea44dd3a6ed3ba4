// Only a warning, since nothing shows whether the application needs a majority.
import { oneAtATime } from '../advice/budgets.js';
import { coversOneRole, describeTerms, evictedUnder, hasQuorum, spareAt } from '../budget-limits.js';
import { judgeBudget } from '../budget.js';
import { budgetRule } from '../rule.js';

/** Patch: one at a time. */
export const budgetLosesQuorum = budgetRule(
  { code: 'budget-loses-quorum', title: 'A budget lets a StatefulSet lose its majority' },
  (budget, survey) => {
    const { allowedAtFullHealth: allowed } = judgeBudget(survey, budget);
    // A budget that lets every member go is budget-allows-outage.
    const exposed = evictedUnder(survey, budget).find(
      (one) => hasQuorum(one, one.replicas) && allowed > spareAt(one, one.replicas) && allowed < one.replicas,
    );
    if (!exposed || coversOneRole(survey, budget)) return undefined;
    return {
      severity: 'warning',
      message: `With ${describeTerms(budget)} it lets ${allowed} of the ${exposed.replicas} members of ${exposed.key} go at once, which leaves no majority.`,
      ...oneAtATime(survey, budget),
    };
  },
);
