// `guard`: during an upgrade, a temporary budget for what has none, so that the drain waits.
import { namedUntil } from '../assess/budget.js';
import { done, undone, type Ending } from '../model/action.js';
import { GUARD, isGuard } from '../model/marks.js';
import { keyOf, type Budget, type Pod } from '../model/objects.js';
import type { FollowUp } from '../model/plan.js';
import type { Workload } from '../model/snapshot.js';
import { byImportance, rankOf } from '../state/importance.js';
import { isDraining } from '../state/nodes.js';
import { permission } from '../state/permission.js';
import { policyOf } from '../state/policy.js';
import type { State } from '../state/state.js';
import { actionsOn, isHeldBack, isShortOfPods, releasedPods } from '../state/workloads.js';
import { tellOutcome, type ActionModule, type Proposal } from './action.js';
import { deleteGuard, podsKeptBy, shutGuard, type GuardMark } from './guarding/budget.js';
import { outlastedItsWait, prospectOfGuard } from './guarding/prospect.js';
import { dropped, endingOverReplicas, guardReplicas } from './guarding/replicas.js';
import { endingOverPod, endOfWait, finishLabels, GUARDED, GUARDED_LABEL, guardRunOnce } from './guarding/run-once.js';
import { latestRelease, needsNaming } from './naming.js';

interface Guard {
  budget: Budget;
  mark: GuardMark;
  subject: Workload['ref'];
}

export const guard: ActionModule = {
  name: 'guard',
  byDefault: 'auto',
  isRoutine: true,
  wording: {
    verb: 'guard',
    doing: 'Guarding',
    done: 'Guarded',
    button: 'Guard',
    ended: (subject, ending) => (ending.state === 'undone' ? tellOutcome(subject, ending) : undefined),
  },
  rights: {
    calls: ['create-budget', 'patch-budget-status', 'delete-budget', 'patch-pod'],
    podLabels: [GUARDED_LABEL],
    podAnnotations: [GUARDED.annotation],
  },
  cap: {
    limit: 'guards',
    placeOf: ({ key }) => key,
    whenFull: (limit) =>
      `It waits its turn: at most ${limit} ${limit === 1 ? 'guard stands' : 'guards stand'} at once.`,
    // A guard that a person approved would have to be asked for again.
    givesWay: (state, holder, to) =>
      state.coverage.isWhole && permission(state, 'guard') === 'auto' && rankOf(state, holder) < rankOf(state, to),
  },
  forWorkload: [propose],
  prospect: prospectOfGuard,
  // A guard over several pods lets the first go, and keeps the last.
  help: ({ survey }, { replicas }, pod) =>
    survey.budgetsOf(pod).some(isGuard) && (replicas > 1 || isHeldBack(survey, pod)) ? 'guarded' : undefined,
  explainLoss: outlastedItsWait,
  marks: [GUARD, GUARDED],
  traces: (state) => guardsIn(state).map(({ mark, subject }) => ({ name: 'guard', mark, subject })),
  finish(state) {
    const guards = guardsIn(state).filter(({ budget }) => !budget.terminating);
    const endings = new Map(guards.map((each) => [each, endingOf(state, each)]));
    const standing = guards.filter((each) => !endings.get(each));
    for (const each of overTheCap(state, standing)) endings.set(each, GAVE_WAY);
    const followUps = [...endings].flatMap(([each, ending]) =>
      ending ? [{ actionId: each.mark.action, change: deleteGuard(each.budget), ending }] : keepShut(state, each),
    );
    return [...followUps, ...finishLabels(state)];
  },
};

const GAVE_WAY = dropped('gave-way', 'its place under limits.guards went to a workload that matters more');

/**
 * The guards beyond the limit that matter least, which only a read of the whole cluster can tell. One whose workload
 * waits for a replacement stays, and one in a drain is not counted.
 */
function overTheCap(state: State, standing: Guard[]): Guard[] {
  const { guards: limit } = state.config.limits;
  if (!state.coverage.isWhole || standing.length <= limit || permission(state, 'guard') !== 'auto') return [];
  const counted = standing.flatMap((guard) => {
    const workload = state.survey.workload(keyOf(guard.subject));
    return workload && !workload.pods.some(({ node }) => isDraining(state, node)) ? [{ guard, workload }] : [];
  });
  return byImportance(state, counted)
    .slice(limit)
    .filter(({ workload }) => releasedPods(workload).length === 0 && !isShortOfPods(workload))
    .map(({ guard }) => guard);
}

const guardsIn = ({ survey }: State): Guard[] =>
  survey.snapshot.budgets.flatMap((budget) => {
    const mark = isGuard(budget) && GUARD.of(budget);
    return mark ? [{ budget, mark, subject: { kind: mark.kind, namespace: budget.namespace, name: mark.name } }] : [];
  });

/** Endings after which a guard may be proposed again, since the proposal checks the same condition itself. */
const PASSING = ['overlap', 'ignored', 'owner-deleted', 'gave-way'];

/** A guard that was dropped, refused or deleted by someone else is not proposed again: it would meet the same end. */
function propose(state: State, workload: Workload): Proposal[] {
  const wasGivenUp = ({ incident, key }: Proposal) =>
    actionsOn({ incidents: [incident] }, workload).some(
      ({ name, state: end, key: earlier, trigger, outcome }) =>
        name === 'guard' &&
        ['undone', 'denied'].includes(end) &&
        !PASSING.includes(outcome?.code ?? '') &&
        (earlier === key || trigger.type === 'unknown'),
    );
  return [...guardReplicas(state, workload), ...guardRunOnce(state, workload)].filter((each) => !wasGivenUp(each));
}

function keepShut(state: State, { budget, mark, subject }: Guard): FollowUp[] {
  const { blockedDrain } = state.config.timing;
  const workload = mark.pod ? state.survey.workload(keyOf(subject)) : undefined;
  const span = Math.min(blockedDrain, workload ? policyOf(state, workload).jobWait : Infinity);
  const latestOpening = (pod: Pod) => (workload ? endOfWait(state, workload, pod) : latestRelease(state, [pod]));
  const pods = state.coverage.includes(budget) ? podsKeptBy(state, budget) : [];
  const until = Math.min(state.now + span, ...pods.map(latestOpening));
  const isDue = until > state.now && pods.some((pod) => needsNaming(state, budget, pod, until, span));
  const canWait = pods.every((pod) => namedUntil(budget, pod) - state.now > span / 3);
  return isDue ? [{ actionId: mark.action, change: shutGuard(budget, pods, until), canWait }] : [];
}

function endingOf(state: State, { budget, mark, subject }: Guard): Ending | undefined {
  const { survey, coverage } = state;
  if (state.isUndo) return undone('undo', 'A person took the guard back.');
  if (state.now >= mark.until && !mayHoldADrain(state, budget))
    return done('expired', 'The guard reached its end time.');
  if (!coverage.includes(budget)) return undefined;
  const covered = survey.workloadsOf(budget);
  const others = mark.pod
    ? survey.podsOf(budget).flatMap((pod) => survey.budgetsOf(pod))
    : covered.flatMap(({ budgets }) => budgets);
  // Every eviction of a pod with two budgets fails, and GKE then deletes it.
  const other = others.find((each) => each !== budget && (!isGuard(each) || covered.length > 1));
  if (other) return dropped('overlap', `budget ${other.name} now selects its pods`);
  const workload = survey.workload(keyOf(subject));
  if (workload && policyOf(state, workload).ignore) return dropped('ignored', 'it is now ignored');
  if (mark.pod) return endingOverPod(state, workload, survey.podsOf(budget)[0]);
  return workload ? endingOverReplicas(state, workload, budget) : dropped('owner-deleted', 'the workload is gone');
}

/** GKE retries every two seconds, so it would get through between the end of one guard and the start of the next. */
function mayHoldADrain(state: State, budget: Budget): boolean {
  if (!state.coverage.hasNodes) return true;
  const nodes = state.coverage.includes(budget)
    ? state.survey.podsOf(budget).map(({ node }) => node)
    : [...state.disruptions.keys()];
  return nodes.some((node) => isDraining(state, node));
}
