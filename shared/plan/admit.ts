// Policy, in one place: the settings, the mode, the stop switch, approvals and caps.
import { actionId, type ActionModule, type Proposal } from '../actions/action.js';
import { ACTIONS } from '../actions/index.js';
import { isUnderWay, NO_RIGHT, type Action } from '../model/action.js';
import type { Change } from '../model/change.js';
import { removeAction } from '../model/incident.js';
import { keyOf } from '../model/objects.js';
import { MINUTE, SECOND } from '../model/time.js';
import { permission } from '../state/permission.js';
import type { State } from '../state/state.js';
import { askFor } from './approvals.js';

export interface Ruling {
  name: string;
  proposal: Proposal;
  /** Whether it is being done, or will be as soon as it can, with nothing more needed from a person. */
  isHelp: boolean;
  /** Only an answer or a place under a cap is missing. */
  couldHelp: boolean;
}

type Verdict =
  /** It waits for a person, or has had a "no". */
  | { state: 'asked' }
  | { state: 'later' }
  | (Pick<Action, 'outcome'> & { state: 'skipped' | 'observed' })
  | (Pick<Action, 'approval' | 'approvedBy'> & { state: 'intended' });

/** When a failed action may be tried again. A right that is missing stays so until a person grants it. */
export const retryAt = ({ endedAt = 0, outcome }: Action): number =>
  endedAt + (outcome?.code === NO_RIGHT ? MINUTE : 10 * SECOND);

/** Keeps skipped and observed actions from crowding those that ran out of the stored incident. */
const MAX_NOT_DONE = 150;

/** Records the proposal in its incident and, if it may run, adds it to `state.admitted`. */
export function admit(state: State, module: ActionModule, proposal: Proposal): Ruling {
  const { now } = state;
  const { incident, key, trigger, subject, node, reason, until } = proposal;
  const ruling = (isHelp: boolean, couldHelp = false) => ({ name: module.name, proposal, isHelp, couldHelp });
  const earlier = incident.actions.findLast((action) => action.key === key);
  if (earlier && (isUnderWay(earlier) || earlier.state === 'denied')) return ruling(isUnderWay(earlier));
  const hasFailed = earlier?.state === 'failed';
  if (hasFailed && now < retryAt(earlier)) return ruling(false);

  const { changes = [], ...verdict } = judge(state, module, proposal);
  if (verdict.state === 'asked' || verdict.state === 'later') return ruling(verdict.state === 'later', true);
  const pods = proposal.pods.slice(0, 10).map(({ name, uid }) => ({ name, uid }));
  const action: Action = {
    id: actionId(key, now),
    name: module.name,
    key,
    trigger,
    subject,
    node,
    pods,
    reason,
    until,
    startedAt: now,
    ...verdict,
  };
  const keep = () => {
    // A try that changed nothing makes way for the next one, so that retries do not pile up.
    if (earlier && ['skipped', 'observed', 'failed'].includes(earlier.state)) removeAction(incident, earlier);
    incident.actions.push(action);
  };
  if (verdict.state === 'intended') {
    keep();
    state.admitted.push({ incident, action, changes });
    return ruling(!hasFailed);
  }
  const isNews =
    !module.isWayOut && (earlier?.state !== action.state || earlier.outcome?.text !== action.outcome?.text);
  if (isNews && incident.actions.filter((other) => other.state === action.state).length < MAX_NOT_DONE) {
    action.endedAt = now;
    keep();
  }
  return ruling(
    verdict.state === 'observed' && !verdict.outcome,
    ['cap', 'would-ask', 'too-many-questions'].includes(verdict.outcome?.code ?? ''),
  );
}

const skipped = (code: string, text: string): Verdict => ({ state: 'skipped', outcome: { code, text } });

function judge(state: State, module: ActionModule, proposal: Proposal): Verdict & { changes?: Change[] } {
  const allowed = permission(state, module.name);
  const needsApproval = allowed === 'approve' || proposal.mustAsk === true;
  if (allowed === 'off') return skipped('off', `${module.name} is turned off.`);
  if (state.config.mode === 'observe')
    return {
      state: 'observed',
      outcome: needsApproval ? { code: 'would-ask', text: 'It would ask first.' } : undefined,
    };
  if (allowed === 'stopped') return skipped('stopped', 'drainguard was stopped at the time.');

  const approval = askFor(state, module, proposal, needsApproval);
  if (approval === 'no-room') return skipped('too-many-questions', 'Too many questions are open.');
  const granted = approval?.state === 'approved' ? approval : undefined;
  if (approval?.state === 'rejected' || (needsApproval && !granted)) return { state: 'asked' };
  if (proposal.changes === 'later') return { state: 'later' };
  const capped = overCap(state, module, proposal);
  if (capped) return capped;
  const changes = typeof proposal.changes === 'function' ? proposal.changes() : proposal.changes;
  if (changes === 'later') return { state: 'later' };
  return { state: 'intended', approval: granted?.id, approvedBy: granted?.decidedBy, changes };
}

function overCap(state: State, { cap }: ActionModule, proposal: Proposal): Verdict | undefined {
  // A drain that is waiting cannot wait its turn.
  if (!cap || proposal.trigger.type === 'drain') return undefined;
  const sharing = new Set(ACTIONS.filter((each) => each.cap === cap).map(({ name }) => name));
  const underWay = state.incidents.flatMap(({ actions }) =>
    actions.filter((each) => sharing.has(each.name) && isUnderWay(each)),
  );
  const limit = state.config.limits[cap.limit];
  const hasRoomBeside = (holders: Action[]) => {
    const taken = new Set(holders.map(cap.placeOf));
    return taken.size < limit || taken.has(cap.placeOf(proposal));
  };
  const workload = state.survey.workload(keyOf(proposal.subject));
  const keepsItsPlace = ({ subject }: Action) => {
    const holder = state.survey.workload(keyOf(subject));
    return !(holder && workload && cap.givesWay?.(state, holder, workload));
  };
  const hasRoom = hasRoomBeside(underWay) || hasRoomBeside(underWay.filter(keepsItsPlace));
  return hasRoom ? undefined : skipped('cap', cap.whenFull(limit));
}
