// Brings the records of actions into line with the marks in the cluster, whatever crashed or was lost in between.
import { usualEnding, type Trace } from '../../actions/action.js';
import { beginAction, endAction } from '../../actions/history.js';
import { actionNamed, ACTIONS } from '../../actions/index.js';
import { isAboutPool, isUnderWay, type Action } from '../../model/action.js';
import { findAction, removeAction, type Incident } from '../../model/incident.js';
import { keyOf } from '../../model/objects.js';
import { disruptionOf } from '../../state/nodes.js';
import type { State } from '../../state/state.js';

export function recordActions(state: State): void {
  const traces = [...new Set(ACTIONS.flatMap((action) => action.traces ?? []))].flatMap((find) => find(state));
  for (const trace of traces) confirm(state, trace);
  const marked = new Set(traces.map(({ mark }) => mark.action));
  const hasLostItsMark = (action: Action) =>
    isUnderWay(action) && !isAboutPool(action) && !marked.has(action.id) && state.coverage.includes(action.subject);
  for (const incident of state.incidents) {
    for (const action of incident.actions.filter(hasLostItsMark)) conclude(state, incident, action);
    foldRenewals(incident);
  }
}

/** A mark proves that its write happened, even if the writer died or never heard the answer. */
function confirm(state: State, { mark, name, subject, pod }: Trace): void {
  const found = findAction(state.incidents, mark.action);
  if (found) {
    if (found.action.state !== 'active') beginAction(found.incident, found.action, state.now);
    // The mark is still there, so the write that was to end it was not made. If it is still due, it is planned again.
    found.action.ending = undefined;
    return;
  }
  const incident = (pod ? disruptionOf(state, pod)?.incident : state.upgrades[0]?.incident) ?? state.scaleDown;
  incident.actions.push({
    id: mark.action,
    name,
    key: `found ${mark.action}`,
    trigger: { type: 'unknown' },
    subject,
    node: pod?.node,
    pods: pod ? [{ name: pod.name, uid: pod.uid }] : [],
    reason: 'Its mark was found in the cluster, with no stored record.',
    state: 'active',
    startedAt: mark.since,
    until: mark.until,
  });
}

function conclude(state: State, incident: Incident, action: Action): void {
  const remaining = action.pods.flatMap(({ name, uid }) => {
    const pod = state.survey.find('pods', action.subject.namespace ?? '', name);
    return pod?.uid === uid && !pod.terminating ? [pod] : [];
  });
  const { conclude: own } = actionNamed(action.name);
  const ending = own ? own(state, action, remaining) : usualEnding(action, remaining);
  if (ending) endAction(incident, action, ending, state.now);
  else removeAction(incident, action);
}

/** A long upgrade renews its guards by the hundred, and each is still one record and one line of the message. */
function foldRenewals(incident: Incident): void {
  const identity = ({ name, subject }: Action) => `${name} ${keyOf(subject)}`;
  const routine = incident.actions.filter(({ name, state }) => state === 'active' && actionNamed(name).isRoutine);
  const renewals = new Map(routine.map((action) => [identity(action), action]));
  for (const action of incident.actions.filter(({ state }) => state === 'done')) {
    const renewal = renewals.get(identity(action));
    if (!renewal) continue;
    renewal.startedAt = Math.min(renewal.startedAt, action.startedAt);
    removeAction(incident, action);
  }
}
