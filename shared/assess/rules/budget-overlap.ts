import { userBudgets } from '../../model/marks.js';
import { listOf } from '../../model/text.js';
import { workloadRule } from '../rule.js';

/** Its eviction then fails. Keep one of them. */
export const budgetOverlap = workloadRule(
  { code: 'budget-overlap', title: 'Several budgets select one pod', needs: ['budgets'], counts: 'everywhere' },
  (workload, survey) => {
    if (workload.budgets.length < 2) return undefined;
    const byTemplate = workload.pods.length === 0 && survey.snapshot.origin === 'manifests';
    const names = (byTemplate ? [workload.budgets] : workload.pods.map(survey.budgetsOf))
      .map(userBudgets)
      .find((budgets) => budgets.length > 1)
      ?.map(({ name }) => name)
      .sort();
    return (
      names && {
        severity: 'critical',
        message: `Budgets ${listOf(names)} select the same pod, so its eviction gets a 500, and GKE may then delete it at once.`,
        fix: `Keep one of ${listOf(names)} over these pods: delete the rest, or narrow their selectors.`,
      }
    );
  },
);
