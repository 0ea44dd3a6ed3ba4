// Why a drain would take a workload down, in words that a person can act on, and what would prevent it.
import type { Exposure } from '../../actions/action.js';
import { actionNamed, ACTIONS } from '../../actions/index.js';
import { prospect } from '../../actions/prospects.js';
import { runsOnce } from '../../assess/workloads.js';
import { PRESETS } from '../../config/settings.js';
import { isGkesOwn, WOULD_SAVE } from '../../model/account.js';
import type { Action } from '../../model/action.js';
import type { Entry, Prospect } from '../../model/ledger.js';
import { userBudgets } from '../../model/marks.js';
import type { Workload } from '../../model/snapshot.js';
import { policyOf } from '../../state/policy.js';
import type { State } from '../../state/state.js';

export const UNFORESEEN = prospect('never', 'too-late', 'Its node was drained before drainguard had seen it there.');

/** The most hopeful of the modules' answers. Of equals, the last in the list, which steps in sooner before the drain. */
export function prospectOf(state: State, exposure: Exposure, modules = ACTIONS): Prospect {
  const { workload } = exposure;
  if (isGkesOwn(workload.ref)) return prospect('never', 'gke-managed', 'GKE manages it.');
  if (policyOf(state, workload).ignore) return prospect('never', 'ignored', 'drainguard is told to leave it alone.');
  const answers = modules.flatMap((module) => module.prospect?.(state, exposure) ?? []);
  const prospects = answers.filter((each) => 'wouldSave' in each);
  const [best] = WOULD_SAVE.flatMap((hope) => prospects.findLast(({ wouldSave }) => wouldSave === hope) ?? []);
  if (best) return best;
  const { code, text } = whyUnprotected(workload);
  return prospect('never', code, [text, ...answers.flatMap((each) => ('aside' in each ? each.aside : []))].join(' '));
}

function whyUnprotected(workload: Workload): Prospect['reason'] {
  if (runsOnce(workload))
    return { code: 'runs-once', text: 'It runs once, and this kind of drain cannot be made to wait.' };
  const [budget] = userBudgets(workload.budgets);
  return budget
    ? { code: 'budget', text: `Its budget ${budget.name} did not keep enough of its pods.` }
    : { code: 'budget', text: 'It has no budget, so nothing made the drain wait.' };
}

/** In act mode, why a workload went down that should have been saved. */
export function whatWentWrong({ config }: State, actions: Action[], entry: Entry): Prospect {
  const [explained] = actions.flatMap((action) => actionNamed(action.name).explainLoss?.(action, entry) ?? []);
  if (explained) return explained;
  const failed = actions.findLast(({ state }) => ['failed', 'denied', 'undone'].includes(state));
  if (failed?.outcome) return prospect('never', 'action-failed', failed.outcome.text);
  const skipped = actions.findLast(({ state }) => state === 'skipped');
  if (skipped?.outcome?.code === 'stopped') return prospect('by-itself', 'stopped', skipped.outcome.text);
  if (skipped?.outcome?.code === 'cap') {
    const { cap } = actionNamed(skipped.name);
    const wouldRise = cap && PRESETS.recommended.limits[cap.limit] > PRESETS[config.preset].limits[cap.limit];
    return prospect(wouldRise ? 'with-preset' : 'never', 'cap', skipped.outcome.text);
  }
  return prospect('never', 'too-late', 'The drain took it before it could be protected, or could not wait any longer.');
}
