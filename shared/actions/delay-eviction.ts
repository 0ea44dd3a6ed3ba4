// `delay-eviction`: a budget reopens when a replacement is Ready. This keeps it shut until that pod has settled.
import { isOperatorOwned, judgeBudget } from '../assess/budget.js';
import { isFailing, isServing, startUpTime } from '../assess/health.js';
import { runsOnce } from '../assess/workloads.js';
import { done, undone, type Ending } from '../model/action.js';
import type { Change } from '../model/change.js';
import { DELAYED, isGuard, MARKED_LABEL, writeMark, type MarkOf, type Stamp } from '../model/marks.js';
import { nameOf, refOf, type Budget, type Pod } from '../model/objects.js';
import type { FollowUp } from '../model/plan.js';
import type { Workload } from '../model/snapshot.js';
import { describeDuration } from '../model/time.js';
import { blockedFor, disruptionOf, isDraining, isTakenByGke, sharedDisruption } from '../state/nodes.js';
import { permission } from '../state/permission.js';
import { policyOf } from '../state/policy.js';
import { takesTraffic } from '../state/serving.js';
import type { Disruption, State } from '../state/state.js';
import { hasSettled, ownedPods, releasedPods, servingPods, settledAt } from '../state/workloads.js';
import { stampFor, type ActionModule, type Proposal } from './action.js';
import { podsKeptBy } from './guarding/budget.js';
import { earlierFailure, movesByItself, obstacleToMove } from './moving/conditions.js';
import { latestRelease, naming, needsNaming } from './naming.js';

/** The eviction API fails outright under a budget that names very many pods. */
const MAX_PODS = 100;

interface Delay {
  disruption: Disruption;
  /** Those to name. With none of them counted as healthy, a budget of any form allows nothing. */
  pods: Pod[];
  until: number;
}

export const delayEviction: ActionModule = {
  name: 'delay-eviction',
  byDefault: 'off',
  recommended: 'auto',
  isRoutine: true,
  wording: {
    verb: 'delay the eviction of',
    doing: 'Delaying the eviction of',
    done: 'Delayed the eviction of',
    button: 'Delay',
  },
  rights: { calls: ['patch-budget-status'] },
  forWorkload: [propose],
  marks: [DELAYED],
  traces: (state) =>
    delaysIn(state).map(({ budget, mark }) => ({
      name: 'delay-eviction',
      mark,
      subject: state.survey.workloadsOf(budget)[0]?.ref ?? refOf(budget),
    })),
  finish: (state) => delaysIn(state).flatMap(({ budget, mark }) => finish(state, budget, mark)),
  conclude: (_state, { state, ending }) =>
    state === 'intended' ? undefined : (ending ?? done('budget-gone', 'The delay ended with its budget.')),
};

const delaysIn = ({ survey, coverage }: State) =>
  survey.snapshot.budgets.flatMap((budget) => {
    const mark = DELAYED.of(budget);
    return mark && coverage.includes(budget) ? [{ budget, mark }] : [];
  });

/** The delay that a workload needs now: the next evictions would leave it no settled pod, and waiting would cure that. */
function delayFor(state: State, workload: Workload): Delay | undefined {
  const { survey, now, config } = state;
  const [budget, second] = workload.budgets;
  if (!budget || second || isOperatorOwned(budget) || survey.workloadsOf(budget).length > 1) return undefined;
  const { settle, ignore } = policyOf(state, workload);
  const serving = servingPods(workload);
  const settled = serving.filter((pod) => hasSettled(pod, now, settle));
  // If none has settled, the one that has served longest is the best there is.
  const carrying =
    settled.length > 0 ? settled : serving.toSorted((a, b) => settledAt(a, 0) - settledAt(b, 0)).slice(0, 1);
  const disruptions = carrying.map((pod) => disruptionOf(state, pod));
  const [disruption] = disruptions;
  if (!disruption || !disruptions.every((each) => each?.honoursBudgets)) return undefined;
  if (ignore || settle === 0 || !takesTraffic(workload) || runsOnce(workload)) return undefined;
  if (hasWaitedInVain(state, workload, disruption)) return undefined;

  const { broken, allowedAtFullHealth } = judgeBudget(survey, budget);
  const covered = survey.podsOf(budget).filter((pod) => workload.pods.includes(pod) && !pod.terminating);
  const reach = Math.max(1, allowedAtFullHealth + releasedPods(workload).length);
  if (broken || covered.length > MAX_PODS || carrying.length > reach) return undefined;
  if (!carrying.every((pod) => covered.includes(pod))) return undefined;

  const owned = ownedPods(workload);
  const successors = owned.filter(
    (pod) => !carrying.includes(pod) && !isDraining(state, pod.node) && !isFailing(pod, now),
  );
  const isOneComing = owned.length < workload.replicas && !workload.controller?.status?.replicaFailure;
  if (successors.length === 0 && !isOneComing && !awaitsMove(state, workload, allowedAtFullHealth)) return undefined;
  const settling = successors.filter(isServing).map((pod) => settledAt(pod, settle));
  const until = Math.min(now + config.timing.delay, latestRelease(state, carrying), ...settling);
  const kept = podsKeptBy(state, budget);
  const pods = covered.filter((pod) => !kept.includes(pod));
  return until > now && pods.length > 0 ? { disruption, pods, until } : undefined;
}

/** A pod that is never created, or never stays Ready, must not cost the drain its hour. A move has its own deadline. */
function hasWaitedInVain(state: State, workload: Workload, drain: Disruption): boolean {
  const { moveDeadline, settle } = policyOf(state, workload);
  const patience = moveDeadline + startUpTime(workload.template.spec) + settle;
  return releasedPods(workload).length === 0 && blockedFor(state, drain) >= patience;
}

/** A budget that lets every pod go at once must be shut before the cordon, and then a move has to open it. */
function awaitsMove(state: State, workload: Workload, allowed: number): boolean {
  const serving = servingPods(workload);
  const [pod] = serving;
  if (!pod || allowed < serving.length || !sharedDisruption(state, serving) || !isTakenByGke(state, pod)) return false;
  const mayMove = movesByItself(state, workload) && permission(state, 'move') === 'auto';
  return mayMove && !earlierFailure(state, workload, pod) && !obstacleToMove(state, workload, pod);
}

function propose(state: State, workload: Workload): Proposal[] {
  const [budget] = workload.budgets;
  // It is off by default, and a proposal would then list every workload that it could help as skipped.
  const delay = permission(state, 'delay-eviction') !== 'off' && delayFor(state, workload);
  if (!budget || !delay || DELAYED.of(budget)) return [];
  const { incident, node, stage } = delay.disruption;
  const key = `delay ${workload.key}`;
  const settle = describeDuration(policyOf(state, workload).settle);
  return [
    {
      key,
      incident,
      trigger: { type: stage === 'draining' ? 'drain' : 'ahead' },
      subject: workload.ref,
      targetUid: budget.uid,
      node: node.name,
      pods: [],
      reason: `An eviction from ${node.name} would leave no pod that has been Ready for ${settle}.`,
      question: `Keep budget ${budget.name} shut until a new pod of ${workload.key} has been Ready for ${settle}?`,
      until: delay.until,
      changes: [shut(budget, delay, stampFor(state, key, delay.until), [])],
    },
  ];
}

/** It names no version, since the controller rewrites the status at every change of a pod, and would win the race. */
function shut(budget: Budget, { pods, until }: Delay, stamp: Stamp, earlier: string[]): Change {
  const named = [...new Set([...earlier, ...pods.map(({ name }) => name)])].slice(-2 * MAX_PODS);
  const mark: MarkOf<typeof DELAYED> = { ...stamp, until, uid: budget.uid, pods: named };
  const metadata = {
    uid: budget.uid,
    labels: { [MARKED_LABEL]: 'true' },
    annotations: { [DELAYED.annotation]: writeMark(mark) },
  };
  const text = `delay evictions under budget ${nameOf(budget)}`;
  return {
    call: 'patch-budget-status',
    name: 'delay',
    text,
    object: budget,
    patch: { metadata, status: naming(pods, until) },
  };
}

function finish(state: State, budget: Budget, mark: MarkOf<typeof DELAYED>): FollowUp[] {
  const [workload] = state.survey.workloadsOf(budget);
  const end = (ending: Ending) => [{ actionId: mark.action, change: reopen(state, budget, mark), ending }];
  if (state.isUndo) return end(undone('undo', 'A person took the delay back.'));
  const delay = permission(state, 'delay-eviction') !== 'off' && workload && delayFor(state, workload);
  if (!delay) return end(done('not-needed', 'The drain no longer needs to wait for a pod to settle.'));
  const isDue = delay.pods.some((pod) => needsNaming(state, budget, pod, delay.until, state.config.timing.delay));
  return isDue ? [{ actionId: mark.action, change: shut(budget, delay, mark, mark.pods) }] : [];
}

/** It names the version that was read, so that it cannot erase the record of an eviction that was granted since. */
function reopen(state: State, budget: Budget, { pods }: MarkOf<typeof DELAYED>): Change {
  const kept = podsKeptBy(state, budget).map(({ name }) => name);
  const ours = pods.filter((name) => !kept.includes(name) && Object.hasOwn(budget.disruptedPods, name));
  const patch = {
    metadata: {
      resourceVersion: budget.resourceVersion,
      labels: { [MARKED_LABEL]: isGuard(budget) ? 'true' : null },
      annotations: { [DELAYED.annotation]: null },
    },
    status: { disruptedPods: Object.fromEntries(ours.map((name) => [name, null])) },
  };
  return {
    call: 'patch-budget-status',
    name: 'end-delay',
    text: `end the delay under budget ${nameOf(budget)}`,
    object: budget,
    patch,
  };
}
