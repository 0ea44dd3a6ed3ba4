// When a pod can move, and if it cannot, which condition fails.
import { judgeBudget } from '../../assess/budget.js';
import { failsOnNewNodes, isFailing, isServing } from '../../assess/health.js';
import { findRoom } from '../../assess/room.js';
import type { Action, Approval } from '../../model/action.js';
import { HELD, isGuard } from '../../model/marks.js';
import type { Controller, Pod, Selector } from '../../model/objects.js';
import { replicaOwner } from '../../model/replica-owner.js';
import { selects } from '../../model/selector.js';
import type { Workload } from '../../model/snapshot.js';
import { SAFE_TO_EVICT } from '../../model/well-known.js';
import { canGrow, isDraining, upgradeReplacing } from '../../state/nodes.js';
import { policyOf } from '../../state/policy.js';
import type { State } from '../../state/state.js';
import { actionsOn, ownedPods } from '../../state/workloads.js';
import { RETURNED } from './put-back.js';

export interface Obstacle {
  code: string;
  /** A clause: "it cannot move because ...". */
  text: string;
  /** Waiting will not cure it, so it may justify a pause. */
  isLasting: boolean;
}

interface Candidate {
  state: State;
  workload: Workload;
  owner: Controller;
  hashLabel: string;
  pod: Pod;
  count: number;
}

export const lasting = (code: string, text: string): Obstacle => ({ code, text, isLasting: true });
const passing = (code: string, text: string): Obstacle => ({ code, text, isLasting: false });

export const movesByItself = (state: State, workload: Workload): boolean =>
  policyOf(state, workload).move.value === 'auto';

/** A person's yes to moving this pod, which has not been used yet. */
export const approvedMove = ({ incidents }: State, pod: Pod): Approval | undefined =>
  incidents.flatMap(({ approvals }) =>
    approvals.filter(
      ({ action, state, targetUid }) => state === 'approved' && action === 'move' && targetUid === pod.uid,
    ),
  )[0];

/** GKE may keep such a pod for days, and whoever set the annotation counts on that. */
export const isPinned = (pod: Pod): boolean => pod.annotations[SAFE_TO_EVICT] === 'false' && !HELD.of(pod);

export const isMove = ({ name }: Action): boolean => name === 'move' || name === 'spread';

export const movesOf = (state: State, workload: Workload, pod: Pod): Action[] =>
  actionsOn(state, workload).filter((action) => isMove(action) && action.pods.some(({ uid }) => uid === pod.uid));

export const LANDED_BACK = 'landed-back';
export const hasLandedBack = ({ outcome }: Action): boolean => outcome?.code === LANDED_BACK;

/** One that landed back does not count: in a drain its node is cordoned, so that cannot happen again. */
export const wasPutBack = (action: Action): boolean =>
  action.name === 'move' && action.state === 'undone' && !hasLandedBack(action);

/** Why `count` pods like this one cannot be replaced while they still run, or undefined if they can. */
export function obstacleToMove(state: State, workload: Workload, pod: Pod, count = 1): Obstacle | undefined {
  const { controller: owner, ref } = workload;
  const hashLabel = replicaOwner(ref.kind)?.hashLabel;
  if (ref.kind === 'Pod') return lasting('bare-pod', 'nothing would replace it');
  if (!owner || !hashLabel)
    return lasting(
      'kind',
      `only a Deployment or a Rollout can run a replacement beside the old pod, and this is a ${ref.kind}`,
    );
  const candidate = { state, workload, owner, hashLabel, pod, count };
  const found = CONDITIONS.flatMap((condition) => condition(candidate) ?? []);
  return found.find(({ isLasting }) => isLasting) ?? found[0] ?? hasRoom(candidate) ?? hasNoPendingPod(candidate);
}

/** How the last move of this pod, or a dry run of one, went wrong. That stands until one goes right. */
export function earlierFailure(state: State, workload: Workload, pod: Pod): Obstacle | undefined {
  const failed = movesOf(state, workload, pod).findLast(
    (move) => move.state === 'denied' || (wasPutBack(move) && move.ending),
  );
  const upgrade = upgradeReplacing(state, pod.node)?.upgrade;
  const text =
    failed?.outcome?.text ??
    upgrade?.probes.find(({ namespace }) => namespace === pod.namespace)?.result?.releaseFailure;
  return text === undefined
    ? undefined
    : lasting('move-failed', `${failed ? 'a move' : 'a dry run of the move'} failed: ${text.replace(/\.$/, '')}`);
}

const CONDITIONS: ((candidate: Candidate) => Obstacle | undefined)[] = [
  isAllowed,
  isReady,
  allowsSurge,
  isNotRollingOut,
  runsOnNewNodes,
  sharesItsVolumes,
  isNotSelectedByHash,
  hasBudgetThatOpens,
  hasNeighboursRead,
];

function isAllowed({ state, workload }: Candidate) {
  const { value, source } = policyOf(state, workload).move;
  return value === 'off' ? lasting('off', `its moves are turned off by ${source}`) : undefined;
}

function isReady({ pod, hashLabel }: Candidate) {
  if (RETURNED.of(pod) ?? !(hashLabel in pod.labels)) return passing('between-owners', 'it is between owners');
  return isServing(pod) ? undefined : passing('not-ready', 'it is not Ready');
}

function allowsSurge({ owner: { strategy } }: Candidate) {
  if (!strategy || strategy.type === 'Recreate')
    return lasting('recreate', 'its strategy is Recreate, so two of it must never run');
  return parseInt(String(strategy.maxSurge), 10) > 0
    ? undefined
    : lasting('no-surge', 'its maxSurge is 0, so no extra pod may run');
}

function isNotRollingOut({ state, workload, owner: { status, kind }, hashLabel }: Candidate) {
  if (status?.replicaFailure)
    return lasting('cannot-create', `its ReplicaSet cannot create pods: ${status.replicaFailure}`);
  const revisions = new Set(ownedPods(workload).flatMap(({ labels }) => labels[hashLabel] ?? []));
  // Availability says nothing here: every move of a sole replica shows as unavailable.
  if (revisions.size > 1 || (status && status.updatedReplicas < status.replicas)) {
    return workload.pods.some((pod) => isFailing(pod, state.now))
      ? lasting('rollout-stuck', 'its rollout is stuck')
      : passing('rolling-out', 'it is in mid-rollout');
  }
  return status?.current === false ? passing('rolling-out', `its ${kind} has just changed`) : undefined;
}

export const isFailingOnNewNodes = ({ survey, upgrades }: State, workload: Workload): boolean =>
  upgrades.some(({ upgrade, oldNodes }) =>
    failsOnNewNodes(survey, workload, ({ pool, name }) => pool === upgrade.pool && !oldNodes.has(name)),
  );

function runsOnNewNodes({ state, workload }: Candidate) {
  return isFailingOnNewNodes(state, workload)
    ? lasting('fails-on-new-nodes', 'its pods fail on upgraded nodes')
    : undefined;
}

function sharesItsVolumes({ state, pod }: Candidate) {
  const claim = pod.spec.claims.find((name) => {
    const modes = state.survey.find('claims', pod.namespace, name)?.accessModes ?? [];
    return modes.some((mode) => mode.startsWith('ReadWriteOnce')) && !modes.includes('ReadWriteMany');
  });
  return claim === undefined ? undefined : lasting('volume', `its claim ${claim} is ReadWriteOnce`);
}

function isNotSelectedByHash({ state: { survey }, pod, hashLabel }: Candidate) {
  const released = Object.fromEntries(Object.entries(pod.labels).filter(([key]) => key !== hashLabel));
  const wouldChange = (selector: Selector | undefined) => selects(selector, pod.labels) !== selects(selector, released);
  const neighbours = [
    ...survey.inNamespace('services', pod.namespace),
    ...survey.inNamespace('budgets', pod.namespace),
  ];
  const selecting =
    neighbours.find(({ selector }) => wouldChange(selector)) ??
    // A policy's peers may be in any namespace.
    survey.snapshot.networkPolicies.find(({ podSelectors }) => podSelectors.some(wouldChange));
  return selecting && lasting('selected-by-hash', `${selecting.kind} ${selecting.name} selects on ${hashLabel}`);
}

function hasBudgetThatOpens({ state: { survey }, workload, pod }: Candidate) {
  const [budget, second] = survey.budgetsOf(pod);
  if (!budget) return undefined;
  const obstacle = (text: string, isLasting = true): Obstacle => ({ code: 'budget', text, isLasting });
  if (second) return obstacle(`both ${budget.name} and ${second.name} select it`, !isGuard(budget) && !isGuard(second));
  const { broken, healthy, desiredHealthy } = judgeBudget(survey, budget);
  if (broken) return obstacle(`its budget ${budget.name} cannot be computed: ${broken}`);
  const other = survey.workloadsOf(budget).find((covered) => covered !== workload && covered.pods.length > 0);
  if (other)
    return obstacle(`its budget ${budget.name} also covers ${other.key}, which the drain could take in its place`);
  if (budget.minAvailable === undefined && budget.maxUnavailable === undefined)
    return obstacle(`its budget ${budget.name} sets no number, so it never opens`);
  if (healthy >= desiredHealthy) return undefined;
  const text = `its budget ${budget.name} needs ${desiredHealthy} Ready pods and has ${healthy}, so a replacement would not open it`;
  return obstacle(text, desiredHealthy > workload.replicas);
}

function hasNeighboursRead({ state, pod }: Candidate) {
  const needed = ['services', 'networkPolicies', ...(pod.spec.claims.length > 0 ? (['claims'] as const) : [])] as const;
  const unread = needed.find((resource) => !state.survey.couldRead(resource, pod.namespace));
  return unread && passing('not-read', `${unread} could not be read`);
}

function hasRoom({ state, pod, count }: Candidate) {
  const node = state.survey.node(pod.node ?? '');
  const room = findRoom(state.survey, pod, { count, freshNode: node !== undefined && canGrow(state, node) });
  if (room.verdict !== 'none') return undefined;
  // In a drain, room comes and goes as pods land and stop, so only the clock of a blocked drain can tell.
  return {
    code: 'no-room',
    text: `there is no room for a replacement: ${room.reason}`,
    isLasting: !isDraining(state, pod.node),
  };
}

/** A move would only add a second pod that waits for a node. */
function hasNoPendingPod({ workload }: Candidate) {
  const pending = ownedPods(workload).find(({ node }) => node === undefined);
  return pending && passing('pending', `its pod ${pending.name} is still waiting for a node`);
}
