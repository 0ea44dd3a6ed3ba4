import { retarget } from '../advice/budgets.js';
import { describeSelector } from '../advice/selectors.js';
import { budgetRule } from '../rule.js';
import { selectsNothing, strayOf } from '../stray-budgets.js';

/** Patch: the selector of its likely target. */
export const budgetSelectsNothing = budgetRule(
  { code: 'budget-selects-nothing', title: 'A budget protects no pod', needs: ['deployments', 'statefulSets'] },
  (budget, survey) => {
    if (!selectsNothing(survey, budget)) return undefined;
    const nothing = budget.selector
      ? `Its selector (${describeSelector(budget.selector)}) matches no pod`
      : 'It has no selector, so it protects no pod';
    const stray = strayOf(survey, budget);
    if (!stray) {
      const caveat =
        survey.snapshot.origin === 'manifests' ? ' in these files, though an operator may make such pods later' : '';
      return { severity: 'warning', message: `${nothing}${caveat}.`, fix: 'Correct its selector, or delete it.' };
    }
    const { target, miss } = stray;
    return {
      // A template never shows a label that a pod gets as it runs.
      severity: miss === 'role' && target.pods.length === 0 ? 'info' : 'warning',
      message:
        miss === 'namespace'
          ? `${nothing} in its own namespace, but it does match ${target.key}.`
          : `${nothing}; it was probably meant for ${target.key}.`,
      ...retarget(survey, stray),
    };
  },
);
