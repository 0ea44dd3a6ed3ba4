// Even `maxUnavailable: 1` holds a sole replica that is crash-looping. The patch needs judgement over a quorum, whose
// unready member may be catching up, and over a pod that runs once or has no owner.
import { listOf } from '../../model/text.js';
import { askingFirst, change } from '../advice/change.js';
import { evictedUnder, hasQuorum } from '../budget-limits.js';
import { judgeBudget, judgeEviction } from '../budget.js';
import { budgetRule, isLongRunning } from '../rule.js';

/** Patch: `unhealthyPodEvictionPolicy: AlwaysAllow`. */
export const unhealthyPodBlocksDrain = budgetRule(
  { code: 'unhealthy-pod-blocks-drain', title: 'An unready pod cannot be evicted' },
  (budget, survey) => {
    if (survey.podsOf(budget).every(({ ready }) => ready)) return undefined;
    const stuck = evictedUnder(survey, budget)
      .flatMap(({ pods }) => pods)
      .filter((pod) => pod.phase && !pod.ready && survey.budgetsOf(pod).includes(budget))
      .filter((pod) => judgeEviction(survey, pod, [budget]) === 'refused')
      .map(({ name }) => name);
    if (stuck.length === 0) return undefined;
    const { healthy, desiredHealthy } = judgeBudget(survey, budget);
    const fragile = evictedUnder(survey, budget).find((one) => !isLongRunning(one) || hasQuorum(one, one.replicas));
    const advice = change(budget, 'Set unhealthyPodEvictionPolicy: AlwaysAllow.', {
      unhealthyPodEvictionPolicy: 'AlwaysAllow',
    });
    return {
      severity: 'warning',
      message: `With ${healthy} Ready and ${desiredHealthy} needed, it refuses to evict even what serves nothing: ${listOf(stuck)}.`,
      ...askingFirst(
        advice,
        fragile && `May a pod of ${fragile.key} go while unready, even if it is working or catching up?`,
      ),
    };
  },
);
