// Whether a guard would save a workload, and why work was lost under one.
import { runsOnce } from '../../assess/workloads.js';
import type { Action } from '../../model/action.js';
import type { Entry, Prospect } from '../../model/ledger.js';
import { userBudgets } from '../../model/marks.js';
import { isTakenByGke } from '../../state/nodes.js';
import { policyOf } from '../../state/policy.js';
import type { State } from '../../state/state.js';
import type { Aside, Exposure } from '../action.js';
import { prospect, savedBy, withPreset } from '../prospects.js';
import { deservesGuard, reachesOthers } from './replicas.js';

export function prospectOfGuard(state: State, exposure: Exposure): Prospect | Aside | undefined {
  const { workload, pod, drain } = exposure;
  if (!isTakenByGke(state, pod) || !drain.honoursBudgets) return undefined;
  if (runsOnce(workload)) return ofWork(state, exposure);
  const { replicas, budgets, controller } = workload;
  const selector = controller?.selector;
  if (!selector || userBudgets(budgets).length > 0 || replicas <= 1 || !deservesGuard(state, workload))
    return undefined;
  if (reachesOthers(state, workload, selector))
    return { aside: "It gets no guard, since its selector reaches another workload's pods." };
  return savedBy(state, ['guard'], 'guarded');
}

function ofWork(state: State, { workload, pod }: Exposure): Prospect {
  const [budget] = userBudgets(state.survey.budgetsOf(pod));
  if (budget) return prospect('never', 'budget', `It gets no guard, since budget ${budget.name} selects it.`);
  const guarded = savedBy(state, ['guard'], 'given time to finish');
  if (policyOf(state, workload).jobWait > 0 || guarded.wouldSave === 'never') return guarded;
  const isEnough = state.config.preset === 'none' && policyOf(withPreset(state), workload).jobWait > 0;
  const wouldSave = !isEnough ? 'never' : guarded.wouldSave === 'by-itself' ? 'with-preset' : 'with-approval';
  return prospect(wouldSave, 'runs-once', 'It runs once, and with a jobWait of 0 the drain does not wait for it.');
}

/** A guard opens by itself at the end of the wait, so the drain may take the pod before a pass has ended that guard. */
export const outlastedItsWait = ({ state, outcome }: Action, entry: Entry): Prospect | undefined =>
  entry.runsOnce && (['active', 'done'].includes(state) || outcome?.code === 'job-wait')
    ? prospect('never', 'runs-once', 'It runs once, and had not finished when the drain could wait no longer.')
    : undefined;
