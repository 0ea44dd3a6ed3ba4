// A sole replica is left to single-replica, since no budget can both keep it and let it go.
import { userBudgets } from '../../model/marks.js';
import { addBudget } from '../advice/budgets.js';
import { isLongRunning, workloadRule } from '../rule.js';

/** A workload has several replicas and no budget. Patch: a budget of `maxUnavailable: 1`. */
export const noBudget = workloadRule(
  { code: 'no-budget', title: 'Nothing paces the drain', needs: ['budgets', 'pods'] },
  (workload, survey) => {
    if (!isLongRunning(workload) || workload.replicas < 2 || userBudgets(workload.budgets).length > 0) return undefined;
    return {
      severity: 'warning',
      message: `No budget selects its ${workload.replicas} replicas, so a drain evicts each without waiting for the last one's replacement.`,
      ...addBudget(survey, workload),
    };
  },
);
