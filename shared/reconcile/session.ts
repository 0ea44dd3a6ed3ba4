// The work of one holder of a cluster's lease, from taking it to letting go.
import { randomUUID } from 'node:crypto';
import { seenIn, signalsIn } from '../model/arrival.js';
import { messageOf } from '../model/failure.js';
import type { ProbeTask } from '../model/plan.js';
import { MINUTE } from '../model/time.js';
import { recordEnding } from '../records/cluster-state.js';
import { enqueue, markHandled, unhandled, type InboxEntry } from '../records/inbox.js';
import type { IncidentRecord } from '../records/incidents.js';
import { recordDueNext } from './due-next.js';
import { LeaseLost } from './lease.js';
import { LiveAccounts } from './live-accounts.js';
import { LiveIncidents } from './live-incidents.js';
import { runPass, type Session } from './pass.js';

/** `request`: a person has decided, or has used the stop switch. */
export type Trigger = 'arrival' | 'request' | 'sweep';

interface SessionResult {
  records: IncidentRecord[];
  probes: ProbeTask[];
  /** Whether the inbox could be judged against live state. If not, its signals wait for the next session. */
  isProcessed: boolean;
}

/** A write is followed by a pass that sees what it did. What takes longer to show is left to the sweep. */
const MAX_PASSES = 4;
const SWEEP_OVERDUE = 2 * MINUTE;
/** In a long outage, signals that can no longer be judged must not crowd out new ones. */
const SIGNAL_LIFETIME = 30 * MINUTE;

export async function runSession(
  held: Omit<Session, 'connection' | 'live' | 'accounts'>,
  trigger: Trigger,
): Promise<SessionResult> {
  const { services, config, lease } = held;
  try {
    const [connection, live, inbox] = await Promise.all([
      services.connect(config),
      LiveIncidents.open(services, config, lease),
      unhandled(services.store, config),
    ]);
    // The last holder has already dealt with it.
    if (trigger === 'arrival' && inbox.length === 0) return { records: [], probes: [], isProcessed: true };
    const incidents = live.records.map(({ value }) => value);
    const accounts = await LiveAccounts.open(services, incidents, lease);
    const result = await runPasses({ ...held, connection, live, accounts }, trigger, inbox);
    recordEnding(lease.state);
    return result;
  } catch (error) {
    recordEnding(lease.state, error instanceof LeaseLost ? 'A pass outlasted its lease' : messageOf(error));
    throw error;
  } finally {
    if (!(await lease.release())) {
      const id = `late-write ${randomUUID()}`;
      await enqueue(services.store, { cluster: config, id, arrival: { type: 'late-write' }, now: services.clock() });
    }
  }
}

async function runPasses(session: Session, trigger: Trigger, inbox: InboxEntry[]): Promise<SessionResult> {
  const { services, lease, live, deadline } = session;
  const { state } = lease;
  const now = services.clock();
  const isSignal = ({ value }: InboxEntry) => value.arrival.type === 'signal';
  const arrivals = inbox.map(({ value }) => value.arrival);
  const seen = seenIn(arrivals);
  const isSweep =
    trigger !== 'arrival' ||
    seen.some(({ namespaces }) => namespaces === 'all') ||
    now - (state.lastFullLookAt ?? now) > SWEEP_OVERDUE;
  // Guards stand in most namespaces, so the search for marks is left to the next look at the whole, or the sweep.
  const isGlance = !isSweep && seen.length > 0;
  if (trigger === 'sweep') state.lastSweepAt = now;
  if (isSweep) state.lastFullLookAt = now;
  state.lastSignalAt = inbox.findLast(isSignal)?.value.receivedAt ?? state.lastSignalAt;

  const first = await runPass(session, { isSweep, isGlance }, arrivals);
  const { isProcessed, wasWhole } = first;
  const mustWait = (entry: InboxEntry) =>
    !isProcessed && isSignal(entry) && now - entry.value.receivedAt <= SIGNAL_LIFETIME;
  await markHandled(
    services.store,
    inbox.filter((entry) => !mustWait(entry)),
  );
  const passes = [first];
  while (passes.at(-1)?.hasChanged && passes.length < MAX_PASSES && services.clock() < deadline)
    passes.push(await runPass(session, { isSweep: isSweep || wasWhole, isGlance }, []));
  if (isProcessed && session.config.snapshot === undefined) {
    await recordDueNext(
      state,
      session.connection.gke,
      signalsIn(arrivals),
      now,
      trigger === 'sweep' && !session.isLight,
    );
  }
  return { records: live.records, probes: passes.flatMap(({ probes }) => probes), isProcessed };
}
