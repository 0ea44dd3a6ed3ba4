// Brings each incident's account up to date, from the follower's sightings and from this pass's own look.
import { staysWithNode } from '../../assess/workloads.js';
import { isGkesOwn, totalsOf } from '../../model/account.js';
import { seenIn } from '../../model/arrival.js';
import { isAccounting, type Incident } from '../../model/incident.js';
import { emptyLedger, listedIn, type Entry, type Ledger, type Ledgers } from '../../model/ledger.js';
import { Multimap } from '../../model/multimap.js';
import { keyOf, refOf } from '../../model/objects.js';
import type { Sighting } from '../../model/sighting.js';
import { MINUTE } from '../../model/time.js';
import type { State } from '../../state/state.js';
import { isBeingDeleted } from '../../state/workloads.js';
import { raiseAlarm } from './alarms.js';
import { entryFor } from './entries.js';
import { checkGuards, recordTraits, recordLook, type Look } from './looks.js';
import { recordNodes, wasDrainingAt } from './nodes.js';
import { closeGap, recordSighting, recordWatching } from './outages.js';
import { judgeWork, verdictOn } from './verdict.js';

/** A follower that has not reported for this long has gone. */
const SILENCE = MINUTE;
/** How long after its drain an outage is still timed. */
const LONGEST_OUTAGE = 15 * MINUTE;
/** The account has them all, and the incident's own document must stay small. */
const MAX_NAMED = 500;

export function recordAccounts(state: State, stored: Ledgers): Ledgers {
  const reports = seenIn(state.arrivals);
  const sightings = reports.flatMap((report) => report.sightings).sort((a, b) => a.at - b.at);
  const ledgers = new Map<string, Ledger>();
  for (const incident of state.incidents.filter((each) => isAccounting(each, state.now))) {
    const ledger = structuredClone(stored.get(incident.id)) ?? emptyLedger();
    recordNodes(state, incident, ledger, sightings);
    if (ledger.nodes.size + ledger.entries.size === 0 && !stored.has(incident.id)) continue;
    for (const { since, until } of reports) recordWatching(ledger, { from: since, to: until });
    recordEntries(state, incident, ledger, sightings);
    sumUp(incident, ledger);
    ledgers.set(incident.id, ledger);
  }
  return ledgers;
}

function recordEntries(state: State, incident: Incident, ledger: Ledger, sightings: Sighting[]): void {
  const { survey, coverage, now } = state;
  const pods = sightings.filter((each) => each.of === 'pod');
  const isByDrain = ({ node, at, workload }: (typeof pods)[number]) =>
    wasDrainingAt(ledger.nodes.get(node), at) && !isBeingDeleted(survey, workload.namespace);
  for (const { name } of [...ledger.nodes.values()].filter(({ endedAt }) => endedAt === undefined)) {
    const workloads = survey.podsOn(name).flatMap((pod) => survey.workloadOf(pod) ?? []);
    for (const { ref } of workloads.filter((each) => !staysWithNode(each))) entryFor(ledger, ref, now);
  }
  for (const seen of pods.filter((each) => each.change === 'taken' && isByDrain(each))) {
    const entry = entryFor(ledger, seen.workload, now);
    entry.evidence.hasMetDrain = true;
    if (seen.runsOnce) entry.runsOnce = true;
    if (seen.runsOnce || seen.workload.kind === 'Pod') entry.evidence.sort = 'work';
  }

  const seenOf = Multimap.of(pods, ({ workload }) => keyOf(workload));
  const actionsOn = Multimap.of(incident.actions, ({ subject }) => keyOf(subject));
  for (const [key, entry] of ledger.entries) {
    const { evidence } = entry;
    const look: Look = { state, incident, ledger, workload: survey.workload(key), actions: actionsOn.all(key) };
    if (look.workload) recordTraits(state, entry, look.workload);
    if (coverage.includes(entry)) checkGuards(look, entry);
    for (const seen of seenOf.all(key)) recordSighting(entry, seen, isByDrain(seen));
    if (coverage.includes(entry)) recordLook(look, entry);
    else if (evidence.nodes.some((name) => ledger.nodes.get(name)?.drainingAt !== undefined))
      Object.assign(evidence, { hasMetDrain: true, awaits: 'end-of-drain' });
    closeGap(ledger, entry);
    if (evidence.sort === 'work') judgeWork(look, entry);

    if (evidence.hasMetDrain) recordVerdict(look, entry);
    else if (evidence.nodes.length + evidence.threats.length === 0) ledger.entries.delete(key);
    if (entry.priority === 'critical') raiseAlarm(look, entry);
  }
}

/** Whether a follower is at work, and has not yet reported what it saw up to this time. */
function isReportDue({ now }: State, { watched }: Ledger, time: number | undefined): boolean {
  const toldUpTo = watched.at(-1)?.to ?? 0;
  return time !== undefined && time > toldUpTo && now - toldUpTo < SILENCE;
}

/** Whether a later report of the follower may change the verdict: an outage still lasts, or a gap is not yet covered. */
function mayStillChange(state: State, ledger: Ledger, { outages, evidence: { gap } }: Entry): boolean {
  const lasting = outages.find(({ to }) => to === undefined);
  return isReportDue(state, ledger, lasting ? lasting.from + LONGEST_OUTAGE : gap?.to);
}

function recordVerdict(look: Look, entry: Entry): void {
  const { state, incident, ledger } = look;
  const { evidence } = entry;
  Object.assign(entry, verdictOn(look, entry, isReportDue(state, ledger, evidence.gap?.to)));
  const { outcome, darkSeconds } = entry;
  const isThrough = evidence.awaits === 'nothing' || incident.closedAt !== undefined;
  if (isThrough && !mayStillChange(state, ledger, entry)) evidence.logged = { outcome, darkSeconds };
}

function sumUp(incident: Incident, ledger: Ledger): void {
  const listed = listedIn(ledger);
  if (listed.length > 0) incident.totals = totalsOf(listed);
  if (!incident.summary) return;
  const harmed = new Set([...incident.losses.map(({ subject }) => subject), ...incident.summary.unhealthy].map(keyOf));
  // One that has a drain still ahead of it is not saved yet.
  const saved = listed
    .filter((each) => each.outcome === 'saved' && each.evidence.awaits === 'nothing' && !harmed.has(keyOf(each)))
    .slice(0, MAX_NAMED);
  incident.summary.saved = saved.map(refOf);
  if (!incident.upgrade) return;
  incident.upgrade.guarded = saved
    .filter(({ reason }) => reason.code === 'guarded')
    .map((each) => ({ key: keyOf(each), nodes: [], isStanding: false, drained: 'guarded' }));
}

export const awaitsFollower = (state: State, ledgers: Ledgers): boolean =>
  [...ledgers.values()].some((ledger) => listedIn(ledger).some((each) => mayStillChange(state, ledger, each)));

/** Whether a drain has done harm, or is about to. */
export const showsHarm = (ledger: Ledger | undefined): boolean =>
  ledger !== undefined &&
  listedIn(ledger).some(
    ({ outcome, evidence, ...ref }) =>
      !isGkesOwn(ref) && (outcome === 'lost' || (evidence.sort === 'work' && evidence.awaits === 'end-of-drain')),
  );
