// Why a drain would take a workload down, in words that a person can act on, and what would prevent it.
import { deservesGuard, reachesOthers } from '../../actions/guarding/replicas.js';
import { obstacleToMove } from '../../actions/moving/conditions.js';
import { memo } from '../../assess/memo.js';
import { runsOnce } from '../../assess/workloads.js';
import { PRESETS } from '../../config/settings.js';
import { isGkesOwn, type Reason } from '../../model/account.js';
import type { Action } from '../../model/action.js';
import type { Entry, Prospect } from '../../model/ledger.js';
import { userBudgets } from '../../model/marks.js';
import type { Pod } from '../../model/objects.js';
import { replicaOwner } from '../../model/replica-owner.js';
import type { Workload } from '../../model/snapshot.js';
import { clip } from '../../model/text.js';
import { policyOf } from '../../state/policy.js';
import type { Disruption, State } from '../../state/state.js';
import { servingPods } from '../../state/workloads.js';

const prospect = (wouldSave: Prospect['wouldSave'], code: Reason['code'], text: string): Prospect => ({
  wouldSave,
  reason: { code, text: clip(text, 300) },
});

export const UNFORESEEN = prospect('never', 'too-late', 'Its node was drained before drainguard had seen it there.');

const OBSTACLES: Partial<Record<string, Reason['code']>> = {
  recreate: 'recreate',
  'no-surge': 'no-surge',
  volume: 'volume',
  'no-room': 'no-room',
  budget: 'budget',
  kind: 'kind',
  'bare-pod': 'kind',
  off: 'turned-off',
};

const withPreset = memo((state: State) => ({
  ...state,
  config: { ...state.config, preset: 'recommended' as const, timing: PRESETS.recommended.timing },
}));

/** Goes by the most permissive setting among these actions: `auto`, then `approve`. */
function byActions({ config }: State, names: string[], deed: string): Prospect {
  const settings = names.map((name) => config.actions[name]);
  if (settings.includes('auto'))
    return prospect('by-itself', 'observe-mode', `In act mode, it would have been ${deed}.`);
  return settings.includes('approve')
    ? prospect('with-approval', 'not-approved', `It is ${deed} only if a person approves.`)
    : prospect('never', 'turned-off', `It was not ${deed}, since that action is turned off.`);
}

export function prospectOf(state: State, workload: Workload, pod: Pod, drain: Disruption): Prospect {
  if (isGkesOwn(workload.ref)) return prospect('never', 'gke-managed', 'GKE manages it.');
  if (policyOf(state, workload).ignore) return prospect('never', 'ignored', 'drainguard is told to leave it alone.');
  if (runsOnce(workload)) return ofWork(state, workload, pod, drain);

  const { ref, replicas, budgets } = workload;
  const [budget] = userBudgets(budgets);
  const selector = drain.cause === 'upgrade' && drain.honoursBudgets ? workload.controller?.selector : undefined;
  const wantsGuard = selector && !budget && replicas > 1 && deservesGuard(state, workload);
  if (wantsGuard && !reachesOthers(state, workload, selector)) {
    const guarded = byActions(state, ['guard'], 'guarded');
    if (guarded.wouldSave === 'by-itself' || ref.kind === 'StatefulSet') return guarded;
  }
  const isForMove = replicas <= 1 || replicaOwner(ref.kind) !== undefined;
  if (isForMove && servingPods(workload).every(({ node }) => node === pod.node)) return ofMove(state, workload, pod);
  if (budget) return prospect('never', 'budget', `Its budget ${budget.name} did not keep enough of its pods.`);
  const noGuard = wantsGuard ? " It gets no guard, since its selector reaches another workload's pods." : '';
  return prospect('never', 'budget', `It has no budget, so nothing made the drain wait.${noGuard}`);
}

function ofWork(state: State, workload: Workload, pod: Pod, { cause, honoursBudgets }: Disruption): Prospect {
  if (cause === 'scale-down' && workload.ref.kind !== 'Pod') return byActions(state, ['hold'], 'held until it ended');
  if (cause !== 'upgrade' || !honoursBudgets)
    return prospect('never', 'runs-once', 'It runs once, and this kind of drain cannot be made to wait.');
  const [budget] = userBudgets(state.survey.budgetsOf(pod));
  if (budget) return prospect('never', 'budget', `It gets no guard, since budget ${budget.name} selects it.`);
  const guarded = byActions(state, ['guard'], 'given time to finish');
  if (policyOf(state, workload).jobWait > 0 || guarded.wouldSave === 'never') return guarded;
  const isEnough = state.config.preset === 'none' && policyOf(withPreset(state), workload).jobWait > 0;
  const wouldSave = !isEnough ? 'never' : guarded.wouldSave === 'by-itself' ? 'with-preset' : 'with-approval';
  return prospect(wouldSave, 'runs-once', 'It runs once, and with a jobWait of 0 the drain does not wait for it.');
}

function ofMove(state: State, workload: Workload, pod: Pod): Prospect {
  const obstacle = obstacleToMove(state, workload, pod);
  if (obstacle?.isLasting)
    return prospect('never', OBSTACLES[obstacle.code] ?? 'cannot-move', `It cannot move: ${obstacle.text}.`);
  const { value, source } = policyOf(state, workload).move;
  const allowed = byActions(state, value === 'auto' ? ['move', 'spread'] : ['move'], 'moved');
  if (value === 'auto' || allowed.wouldSave === 'never') return allowed;
  if (value === 'restart') return prospect('never', 'not-served', 'Nothing serves it, so it is left to restart.');
  const isEnough = allowed.wouldSave === 'by-itself' && policyOf(withPreset(state), workload).move.value === 'auto';
  const why = source === 'the default' ? 'It may be a singleton, so it' : `Because of ${source}, it`;
  return prospect(
    isEnough ? 'with-preset' : 'with-approval',
    'not-approved',
    `${why} moves only if a person approves.`,
  );
}

/** In act mode, why a workload went down that should have been saved. */
export function whatWentWrong({ config }: State, actions: Action[], entry: Entry): Prospect {
  // Its guard opens by itself at the end of the wait, so the drain may take the pod before a pass has ended that guard.
  const wasWaitedFor = ({ name, state, outcome }: Action) =>
    name === 'guard' && (['active', 'done'].includes(state) || outcome?.code === 'job-wait');
  if (entry.runsOnce && actions.some(wasWaitedFor))
    return prospect('never', 'runs-once', 'It runs once, and had not finished when the drain could wait no longer.');
  const failed = actions.findLast(({ state }) => ['failed', 'denied', 'undone'].includes(state));
  if (failed?.outcome) return prospect('never', 'action-failed', failed.outcome.text);
  const { name, outcome } = actions.findLast(({ state }) => state === 'skipped') ?? {};
  if (outcome?.code === 'stopped') return prospect('by-itself', 'stopped', outcome.text);
  if (outcome?.code === 'cap')
    return prospect(name === 'guard' && config.preset === 'none' ? 'with-preset' : 'never', 'cap', outcome.text);
  return prospect('never', 'too-late', 'The drain took it before it could be protected, or could not wait any longer.');
}
