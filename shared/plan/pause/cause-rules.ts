// The ways in which an upgrade would harm a workload that no move can save.
import { isFailingOnNewNodes, obstacleToMove } from '../../actions/moving/conditions.js';
import { judgeBudget } from '../../assess/budget.js';
import { isFailing } from '../../assess/health.js';
import { nodeBoundClaim } from '../../assess/volumes.js';
import type { Cause, Loss } from '../../model/incident.js';
import { DELAYED, userBudgets } from '../../model/marks.js';
import { keyOf, nameOf, type Pod } from '../../model/objects.js';
import type { Workload } from '../../model/snapshot.js';
import { listOf } from '../../model/text.js';
import { describeDuration } from '../../model/time.js';
import { blockedFor, disruptionOf } from '../../state/nodes.js';
import { policyOf } from '../../state/policy.js';
import type { PoolUpgrade, State } from '../../state/state.js';
import { isHeldBack, isShortOfPods, releasedPods, servingPods } from '../../state/workloads.js';
import { evictionsKey } from './failed-evictions.js';
import { mayOperatorOpen, neverOpens } from './never-opens.js';
import { hasFailed, lastProbe } from './probes.js';

export interface Case {
  state: State;
  pool: PoolUpgrade;
  workload: Workload;
  /** The workload's pods on the nodes that the upgrade has yet to replace. */
  pods: Pod[];
}
/** `isDoubtful`: it may have been a passing fault, so the pause is only offered. */
type Rule = (found: Case) => (Pick<Cause, 'type' | 'text'> & { isDoubtful?: boolean }) | undefined;

/** In a pause no node is going, so a cause that shows only on a going node is taken from the pause's own record. */
const causeInPause = ({ pool, workload }: Case, wanted: Cause['type']) =>
  pool.upgrade.pause?.causes.find(({ key, type }) => key === workload.key && type === wanted);

export const isCritical = ({ state, workload }: Case): boolean => policyOf(state, workload).priority === 'critical';

const isProbeDenied = ({ pool, workload }: Case) =>
  lastProbe(pool.upgrade, workload.ref.namespace)?.answer.outcome === 'denied';

export const goesDark: Rule = (found) => {
  const { state, pool, workload, pods } = found;
  const [pod] = pods;
  const mustStayUp =
    isCritical(found) || (workload.services.length > 0 && policyOf(state, workload).move.value !== 'restart');
  if (!pod || !mustStayUp || workload.budgets.length > 0 || releasedPods(workload).length > 0) return undefined;
  const risk = pool.incident.risks.find(({ subject, harm }) => harm === 'dark' && keyOf(subject) === workload.key);
  const text = (risk ?? causeInPause(found, 'goes-dark'))?.text;
  return text && servingPods(workload).every(({ node }) => node === pod.node) ? { type: 'goes-dark', text } : undefined;
};

const budgetsOverlap: Rule = ({ state, pods }) => {
  const budgets = pods.map((pod) => userBudgets(state.survey.budgetsOf(pod))).find(({ length }) => length > 1);
  if (!budgets) return undefined;
  const names = listOf(budgets.map(({ name }) => name));
  return { type: 'evictions-fail', text: `Budgets ${names} overlap, so its evictions fail and GKE deletes its pods.` };
};

const failsOnNewNodes: Rule = ({ state, workload, pods }) =>
  pods.length > 0 && isFailingOnNewNodes(state, workload)
    ? { type: 'fails-on-new-nodes', text: 'Its pods fail on upgraded nodes, and run on the old ones.' }
    : undefined;

const volumeOnNode: Rule = ({ state, workload, pods }) => {
  for (const pod of pods) {
    const [budget] = state.survey.budgetsOf(pod);
    const claim = budget && !mayOperatorOpen(state, workload, budget) && nodeBoundClaim(state.survey, pod);
    if (!claim) continue;
    const text = `The data of claim ${claim} exists only on ${pod.node ?? 'its node'}, which the upgrade will replace.`;
    return { type: 'volume-on-node', text };
  }
  return undefined;
};

const budgetNeverOpens: Rule = ({ state, workload, pods }) => {
  const found = neverOpens(state, workload, pods);
  return found && { type: 'budget-never-opens', text: found.text };
};

const forcedLoss = ({ pool, workload }: Case) =>
  pool.incident.losses.find(
    ({ subject, harm, cleared }) => harm === 'forced' && !cleared && keyOf(subject) === workload.key,
  );

export function clearForcedLoss(found: Case): void {
  const loss = forcedLoss(found);
  if (loss && hasCleared(found, loss)) loss.cleared = true;
}

/** Whether a forced pod has stopped arguing for a pause. */
function hasCleared({ state, pool: { upgrade }, workload, pods }: Case, loss: Loss): boolean {
  const { namespace } = workload.ref;
  // In these two cases the namespace's failing evictions are the cause, and not the pod.
  if (upgrade.accepted.includes(evictionsKey(state, namespace))) return true;
  if (loss.evictionFailed && userBudgets(workload.budgets).length === 1) return true;
  const probe = lastProbe(upgrade, namespace);
  const doEvictionsWork = !probe || (probe.startedAt >= loss.at && !hasFailed(probe));
  const wouldRecur = () => pods.some((pod) => isHeldBack(state.survey, pod) && obstacleToMove(state, workload, pod));
  return upgrade.pause !== undefined && !isShortOfPods(workload) && doEvictionsWork && !wouldRecur();
}

/** GKE also deletes a pod after one passing fault of the API server, so a forced pod alone proves no lasting one. */
function wouldBeForcedAgain(found: Case): boolean {
  const { state, pool, workload, pods } = found;
  const isShut = (pod: Pod) =>
    isHeldBack(state.survey, pod) &&
    (state.survey.budgetsOf(pod).some((budget) => judgeBudget(state.survey, budget).allowedAtFullHealth === 0) ||
      workload.pods.some((other) => isFailing(other, state.now)));
  const isProven = ({ key, automatic, provenAt }: Cause) => key === workload.key && automatic && provenAt === undefined;
  return (
    pool.upgrade.causes.some(isProven) ||
    isProbeDenied(found) ||
    pods.some((pod) => isShut(pod) && obstacleToMove(state, workload, pod)?.isLasting)
  );
}

const podForced: Rule = (found) =>
  forcedLoss(found) && {
    type: 'pod-forced',
    isDoubtful: !wouldBeForcedAgain(found),
    text: 'GKE forced one of its pods out, and could do so again on the next node.',
  };

const drainBlocked: Rule = (found) => {
  const { state, pool, workload, pods } = found;
  const limit = state.config.timing.blockedDrain;
  for (const pod of releasedPods(workload).length > 0 ? [] : pods) {
    const drain = disruptionOf(state, pod);
    if (!drain || blockedFor(state, drain) < limit || workload.budgets.some(DELAYED.of)) continue;
    const wasRefused = pool.incident.blockedDrains.some(({ refused }) => refused.includes(nameOf(pod)));
    if (!wasRefused && !isHeldBack(state.survey, pod)) continue;
    const obstacle = obstacleToMove(state, workload, pod);
    const why = obstacle ? ` It cannot move: ${obstacle.text}.` : '';
    const text = `It has blocked the drain of ${drain.node.name} for over ${describeDuration(limit)}.${why}`;
    return { type: 'drain-blocked', text };
  }
  const wouldBlockAgain = pods.some((pod) => isProbeDenied(found) || isHeldBack(state.survey, pod));
  return wouldBlockAgain ? causeInPause(found, 'drain-blocked') : undefined;
};

export const BUDGET_RULES = [budgetsOverlap, failsOnNewNodes, volumeOnNode, budgetNeverOpens, podForced, drainBlocked];
