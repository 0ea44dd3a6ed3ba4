// Every write of the responder passes here: store the intent, check the lease and the stop switch, write, store what happened.
import pLimit from 'p-limit';
import { beginAction, endAction } from '../actions/history.js';
import { actionNamed } from '../actions/index.js';
import { denied, failed, NO_RIGHT, type Action } from '../model/action.js';
import type { Change } from '../model/change.js';
import { failedWith, messageOf } from '../model/failure.js';
import { addNote, findAction, removeAction, type Incident } from '../model/incident.js';
import type { FollowUp, Start, Step } from '../model/plan.js';
import type { Clock, Connection, Logger } from '../ports/services.js';
import { apply, fallbackFor, surelyChangedNothing, targetOf } from './apply.js';
import { inTurn } from './in-turn.js';

export interface Writer {
  cluster: string;
  connection: Connection;
  clock: Clock;
  log: Logger;
  /** Stores the plan's incidents, in which each step is recorded. */
  save: () => Promise<void>;
  /** Throws unless this instance still holds the cluster's lease. */
  keepLease: () => Promise<void>;
  isStopped: () => Promise<boolean>;
  /** No write is begun after this. */
  deadline: number;
  /** A pass over the whole cluster follows, which gives the places under a cap to those that matter most. */
  isHeadStart?: boolean | undefined;
}

const FELL_BACK =
  'This cluster refuses a newer kind of guard, so it gets a simpler one, which does not open by itself. Run `drainguard doctor`.';

const REFUSED_BY = {
  'older-policy': (error: unknown) =>
    failedWith(error, 'denied') && error.message.includes("ValidatingAdmissionPolicy 'drainguard-"),
  anything: (error: unknown) => failedWith(error, 'denied', 'forbidden'),
};

const needsPlace = ({ name, trigger }: Action) => actionNamed(name).cap !== undefined && trigger.type !== 'drain';

/** Returns whether the cluster has changed, and is worth reading again at once. */
export async function write(
  { steps, incidents }: { steps: Step[]; incidents: Incident[] },
  writer: Writer,
): Promise<boolean> {
  const { clock, log, deadline } = writer;
  // Both are a compare-and-swap, which two steps at once would lose to each other.
  const alone = pLimit(1);
  /** The name of the change made to each object. A second write would carry a stale version, so it waits for the next pass. */
  const written = new Map<string, string>();
  /** The actions for which a write that ends them has been made. A hold has one for each of its pods. */
  const ended = new Set<string>();

  /** Returns the error, if there was one. A lost lease is thrown instead, since nothing more may be written. */
  async function attempt(change: Change, actionId: string): Promise<unknown> {
    await alone(writer.keepLease);
    const fields = { event: 'write', cluster: writer.cluster, change: change.name, actionId };
    try {
      await apply(writer.connection, change);
    } catch (error) {
      log.warn({ ...fields, error: messageOf(error) }, `Could not ${change.text}`);
      return error;
    }
    if ('dryRun' in change && change.dryRun) return undefined;
    if ('object' in change) written.set(targetOf(change), change.name);
    log.info(fields, `Wrote: ${change.text}`);
    return undefined;
  }

  async function start({ incident, action, changes: wanted }: Start): Promise<boolean> {
    // Several moves may want the same node steered, and once is enough.
    const changes = wanted.filter((change) => !change.tolerates || written.get(targetOf(change)) !== change.name);
    const isDeferred =
      changes.some((change) => written.has(targetOf(change))) ||
      clock() > deadline ||
      (writer.isHeadStart === true && needsPlace(action));
    if (isDeferred || (await writer.isStopped())) {
      removeAction(incident, action);
      return false;
    }
    return begin(incident, action, changes);
  }

  async function begin(incident: Incident, action: Action, changes: Change[]): Promise<boolean> {
    for (const change of changes) {
      const error = await attempt(change, action.id);
      if (error === undefined) continue;
      if (change.ifRefused && REFUSED_BY[change.ifRefused.by](error)) {
        addNote(incident, clock(), { level: 'info', text: FELL_BACK, key: 'fell back' });
        return begin(incident, action, change.ifRefused.changes);
      }
      const text = `Could not ${change.text}: ${messageOf(error)}`;
      if (failedWith(error, ...(change.tolerates ?? []))) {
        if (!failedWith(error, 'denied', 'forbidden')) continue;
        action.wentWithout = [...new Set([...(action.wentWithout ?? []), change.name])];
        addNote(incident, clock(), { level: 'info', text, key: `refused ${change.name}` });
        continue;
      }
      const isStale = 'object' in change && failedWith(error, 'conflict', 'not-found');
      const code = 'object' in change && failedWith(error, 'forbidden') ? NO_RIGHT : 'write-failed';
      if (isStale) removeAction(incident, action);
      else endAction(incident, action, (failedWith(error, 'denied') ? denied : failed)(code, text), clock());
      return isStale;
    }
    beginAction(incident, action, clock());
    return true;
  }

  async function follow(followUp: FollowUp): Promise<boolean> {
    const { actionId, change, ending } = followUp;
    const found = findAction(incidents, actionId);
    const isDeferred = written.has(targetOf(change)) || clock() > deadline;
    const error = isDeferred ? undefined : await attempt(change, actionId);
    if (!isDeferred && error === undefined) {
      if (found && ending) {
        found.action.ending = ending;
        ended.add(actionId);
      }
      return true;
    }

    const fallback = fallbackFor(followUp, error);
    const hasNotEnded = ending && !ended.has(actionId) && surelyChangedNothing(error);
    if (found && (fallback ?? hasNotEnded)) found.action.ending = fallback?.ending;
    if (fallback) return alone(writer.save).then(() => follow(fallback));
    if (failedWith(error, 'conflict', 'not-found')) return true;
    if (!found || isDeferred || failedWith(error, 'busy')) return false;

    if (failedWith(error, 'denied')) found.action.refusal = messageOf(error);
    const isFinal = failedWith(error, 'denied', 'forbidden');
    addNote(found.incident, clock(), {
      level: isFinal ? 'page' : 'info',
      text: `Could not ${change.text}: ${messageOf(error)}`,
      namespace: found.action.subject.namespace,
      // Every new pause of one upgrade would be refused its exclusion for the same reason.
      key: `${change.name} ${change.call === 'exclude' ? '' : actionId} ${String(isFinal)}`,
    });
    return false;
  }

  await writer.save();
  const hasChanged = await inTurn(steps, incidents, (step) => ('action' in step ? start(step) : follow(step)));
  await writer.save();
  return hasChanged;
}
