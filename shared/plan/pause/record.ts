// Reads the pause machine's events off live state, and keeps the records of the actions in step with it.
import { beginAction, endAction } from '../../actions/history.js';
import { claimsOnExclusion } from '../../actions/pausing/exclusion.js';
import { done, isAboutPool, type Outcome } from '../../model/action.js';
import { addNote, removeAction } from '../../model/incident.js';
import { MINUTE } from '../../model/time.js';
import { drainsOf } from '../../state/nodes.js';
import { activeActions, canJudgeCauses, exclusionIn, isPauseOf, lastOperation } from '../../state/pauses.js';
import type { PoolUpgrade, State } from '../../state/state.js';
import { nextPause, type PauseEvent } from './machine.js';

function advance({ now, stopped, config }: State, { incident, upgrade }: PoolUpgrade, event: PauseEvent): void {
  const { pool, pausedFor, supportEndsAt, pause: before } = upgrade;
  const terms = { now, pool, stopped, timing: config.timing, pausedFor, supportEndsAt };
  const { pause, notes } = nextPause(before, event, terms);
  upgrade.pause = pause;
  for (const note of notes) addNote(incident, now, note);
  for (const action of activeActions(incident, 'pause-upgrade')) {
    if (action.id === pause?.action) action.until = pause.until;
    else if (event.type === 'cancelled') endAction(incident, action, done('restarted', 'It was started again.'), now);
  }
  if (pause !== undefined || before?.state !== 'lifting') return;
  const { code, text } = before.ending;
  upgrade.pausedFor += now - before.since;
  for (const action of activeActions(incident, 'pause-upgrade'))
    endAction(incident, action, done(code, `That pause is over. ${text}`), now);
  for (const action of activeActions(incident, 'lift-pause')) endAction(incident, action, done(code, text), now);
}

/** Settles whether a cancel whose answer was lost took effect, and begins the pause that a cancel calls for. */
export function recordCancel(state: State, pool: PoolUpgrade): void {
  const { incident, upgrade, operation, oldNodes } = pool;
  if (!state.gke.cluster) return;
  const isRunning = operation?.status === 'running';
  const unsettled = incident.actions.filter((each) => isAboutPool(each) && ['intended', 'failed'].includes(each.state));
  for (const action of unsettled) {
    if (!isRunning && oldNodes.size > 0 && isPauseOf(action, lastOperation(upgrade)))
      beginAction(incident, action, state.now);
    else if (action.state === 'intended') removeAction(incident, action);
  }
  const cancel = activeActions(incident, 'pause-upgrade').at(-1);
  if (!cancel || cancel.id === upgrade.pause?.action) return;
  const { id, reason, approvedBy } = cancel;
  const wasRefused = cancel.wentWithout !== undefined;
  const seen = {
    causes: upgrade.causes,
    isRunning: isRunning && wasRefused,
    isSlow: isRunning && !wasRefused,
    // Standard blue-green deletes no pod before its last phase.
    isDraining: drainsOf(state, incident).some(({ kind }) => kind !== 'blue-green'),
  };
  advance(state, pool, { type: 'cancelled', action: id, reason, isApproved: approvedBy !== undefined, ...seen });
}

export function recordPauses(state: State): void {
  const exclusion = exclusionIn(state);
  for (const pool of state.upgrades) {
    pageIfNotHeld(state, pool);
    const ending = reasonToEnd(state, pool);
    const wasRefused = activeActions(pool.incident, 'pause-upgrade').at(-1)?.refusal !== undefined;
    if (canJudgeCauses(state)) advance(state, pool, { type: 'causes-judged', causes: pool.upgrade.causes });
    if (ending) advance(state, pool, { type: 'ended', ending });
    if (state.gke.cluster) advance(state, pool, { type: 'exclusion-read', until: exclusion?.until ?? 0, wasRefused });
  }
  const isKeptForOthers = exclusion !== undefined && claimsOnExclusion(state).length > 0;
  if (!state.gke.cluster || (exclusion && !isKeptForOthers)) return;
  for (const pool of state.upgrades) advance(state, pool, { type: 'exclusion-released', isKeptForOthers });
}

const CANCEL_SHOWS_WITHIN = 2 * MINUTE;
/** The audit entry that names who began an operation may be this late. */
const START_TYPE_WITHIN = MINUTE;

function pageIfNotHeld({ now, gke }: State, { incident, upgrade, operation }: PoolUpgrade): void {
  if (operation?.status !== 'running' || !gke.operations) return;
  const { pool, startType, isPastExclusion } = upgrade;
  const page = (what: string, text: string) =>
    addNote(incident, now, { level: 'page', text, key: `${what} ${operation.id}` });
  const cancel = activeActions(incident, 'pause-upgrade').find((action) => isPauseOf(action, operation.id));
  if (cancel && !cancel.wentWithout && now >= cancel.startedAt + CANCEL_SHOWS_WITHIN)
    page('not cancelled', `GKE accepted the cancel, but the upgrade of ${pool} is still running.`);
  if (!isPastExclusion || cancel) return;
  if (startType === 'automatic')
    page(
      'overridden',
      `GKE overrode the pause, and is upgrading ${pool}. GKE overrides the exclusion at the end of support, for an emergency fix and for expiring credentials, so drainguard does not cancel this unasked.`,
    );
  else if (startType === undefined && now >= operation.startedAt + START_TYPE_WITHIN)
    page(
      'past exclusion',
      `${pool} is being upgraded despite the exclusion. Nothing says whether a person or GKE started it.`,
    );
}

function reasonToEnd(
  { arrivals, upgrades }: State,
  { incident, upgrade, operation }: PoolUpgrade,
): Outcome | undefined {
  if (arrivals.some(({ type }) => type === 'undo')) return { code: 'undo', text: 'A person took it back.' };
  const successor = upgrades.find(
    (other) => other.upgrade.pool === upgrade.pool && other.upgrade.startedAt > upgrade.startedAt,
  );
  if (successor?.upgrade.isRollback) return { code: 'rolled-back', text: 'A rollback has taken its place.' };
  const version = successor?.upgrade.targetVersion;
  if (version) return { code: 'superseded', text: `An upgrade to ${version} has taken its place.` };
  const [wayOut] = [...activeActions(incident, 'resume-upgrade'), ...activeActions(incident, 'lift-pause')];
  if (wayOut) return { code: wayOut.name, text: wayOut.reason };
  if (upgrade.phase === 'finished') return { code: 'finished', text: 'No node is left to upgrade.' };
  const isNewOperation = operation && !incident.actions.some((action) => isPauseOf(action, operation.id));
  return isNewOperation && upgrade.startType === 'manual'
    ? { code: 'restarted', text: 'A person started the upgrade again.' }
    : undefined;
}
