import { earlierFailure, lasting, obstacleToMove, type Obstacle } from '../../actions/moving/conditions.js';
import { RETURNED } from '../../actions/moving/put-back.js';
import { leavingPodThatBreaks } from '../../assess/budget-limits.js';
import { isOperatorOwned, judgeBudget } from '../../assess/budget.js';
import { isGuard, releaseOf } from '../../model/marks.js';
import type { Budget, Pod } from '../../model/objects.js';
import type { Workload } from '../../model/snapshot.js';
import { permission } from '../../state/permission.js';
import { policyOf } from '../../state/policy.js';
import type { State } from '../../state/state.js';

/** An operator that runs more than this pod may open its budget when it sees the cordon, as a database does by a switchover. */
export const mayOperatorOpen = ({ upgrades }: State, { key, replicas }: Workload, budget: Budget): boolean =>
  isOperatorOwned(budget) && (replicas > 1 || upgrades.some(({ upgrade }) => upgrade.replicated.includes(key)));

/** What drainguard itself has done to a pod is no cause for a pause. */
const isMidMove = (pod: Pod) => releaseOf(pod) ?? RETURNED.of(pod);

/** A pod among `pods` whose budget will never let it go, and that cannot move either. */
export function neverOpens(state: State, workload: Workload, pods: Pod[]): { pod: Pod; text: string } | undefined {
  for (const pod of pods.filter((other) => other.ready && !other.terminating && !isMidMove(other))) {
    const [budget] = state.survey.budgetsOf(pod);
    if (!budget || isGuard(budget) || mayOperatorOpen(state, workload, budget)) continue;
    const { allowedAtFullHealth, broken } = judgeBudget(state.survey, budget);
    // A cancel cannot be taken back, so a budget that is broken only until a pod has stopped is waited for.
    if (allowedAtFullHealth > 0 || (broken && leavingPodThatBreaks(state.survey, budget))) continue;
    const obstacle = whyItStays(state, workload, pod);
    if (!obstacle?.isLasting) continue;
    const text = `Budget ${budget.name} can never allow an eviction, and the pod cannot move: ${obstacle.text}.`;
    return { pod, text };
  }
  return undefined;
}

function whyItStays(state: State, workload: Workload, pod: Pod): Obstacle | undefined {
  if (policyOf(state, workload).ignore)
    return lasting('ignored', 'drainguard leaves it alone, and does not pause for it');
  if (permission(state, 'move') === 'off') return lasting('off', 'moves are turned off');
  return earlierFailure(state, workload, pod) ?? obstacleToMove(state, workload, pod);
}
