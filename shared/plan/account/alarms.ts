// Pages when a critical workload is lost, or is about to be while a person can still act.
import { endOfWait } from '../../actions/guarding/run-once.js';
import { isAboutPool } from '../../model/action.js';
import { addNote } from '../../model/incident.js';
import type { Entry } from '../../model/ledger.js';
import { keyOf } from '../../model/objects.js';
import { MINUTE } from '../../model/time.js';
import { isDraining } from '../../state/nodes.js';
import { policyOf } from '../../state/policy.js';
import { servingPods } from '../../state/workloads.js';
import type { Look } from './looks.js';

/** Younger work may well end before its drain begins. */
const LONG_RUNNING = 10 * MINUTE;

export function raiseAlarm(look: Look, entry: Entry): void {
  const { state, incident } = look;
  const { prospect, threats, awaits } = entry.evidence;
  if (!prospect || ['ignored', 'gke-managed'].includes(prospect.reason.code)) return;
  const alarm = (news: string, key: string, why = prospect.reason.text) =>
    addNote(incident, state.now, {
      level: 'page',
      text: `${keyOf(entry)} is critical, and ${news}. ${why}`,
      namespace: entry.namespace,
      key: `${key} ${keyOf(entry)}`,
    });
  const threat = threats.find(({ help }) => !help);
  // A pause pages for itself, and so does a question about it.
  const isPaused = incident.upgrade?.pause !== undefined || state.admitted.some(({ action }) => isAboutPool(action));
  const needsPerson =
    prospect.wouldSave === 'never' ||
    incident.approvals.some((each) => each.state === 'open' && keyOf(each.subject) === keyOf(entry));
  const work = workInDanger(look, entry);
  if (entry.outcome === 'lost') alarm('a drain has taken it down', 'loss dark');
  else if (work && !isPaused)
    alarm(`the drain of ${work.node} will cut it short unless it ends first`, 'coming loss', work.why);
  else if (threat && awaits !== 'nothing' && needsPerson && !isPaused)
    alarm(`the drain of ${threat.node} will take it down`, 'coming loss');
}

/** Work that gets no other try, and for which nothing will wait, or not for much longer. */
function workInDanger({ state, workload }: Look, { runsOnce, evidence }: Entry) {
  const { prospect, isLastTry, nodes } = evidence;
  if (!workload || !runsOnce || !isLastTry || !prospect) return undefined;
  const pods = servingPods(workload).filter(({ node = '' }) => nodes.includes(node));
  const { jobWait } = policyOf(state, workload);
  const late = pods.find(
    (pod) => isDraining(state, pod.node) && endOfWait(state, workload, pod) - state.now < jobWait / 2,
  );
  const old = pods.find(({ readyChangedAt = state.now }) => state.now - readyChangedAt >= LONG_RUNNING);
  if (prospect.wouldSave !== 'by-itself') return old && { node: old.node ?? '', why: prospect.reason.text };
  return late && { node: late.node ?? '', why: 'Less than half of its jobWait is left.' };
}
