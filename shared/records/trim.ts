// A stored document holds at most 1 MiB, however large the cluster and however long the incident.
import { isAboutPool, isPending, isUnderWay, type Action, type Approval } from '../model/action.js';
import type { Incident } from '../model/incident.js';
import { clip } from '../model/text.js';
import { bodyOf, MAX_BYTES } from './record.js';

export function trim(incident: Incident): void {
  for (const finding of incident.findings)
    Object.assign(finding, { message: clip(finding.message, 500), fix: clip(finding.fix, 500) });
  for (const entry of [...incident.risks, ...incident.losses]) entry.text = clip(entry.text, 500);
  for (let room = 200; room >= 1; room = Math.floor(room / 2)) {
    shed(incident, room);
    if (Buffer.byteLength(bodyOf(1, incident)) <= MAX_BYTES) return;
  }
}

/** Drops the oldest of the entries that may go, until `limit` of them are left. */
function newest<T>(entries: T[], limit: number, mustStay: (entry: T) => boolean): T[] {
  const dropped = new Set(entries.filter((entry) => !mustStay(entry)).slice(0, -limit));
  return entries.filter((entry) => !dropped.has(entry));
}

/** A refusal that is dropped would be tried or asked again, and its new entry would push out another refusal. */
const isRefusal = ({ state }: Action | Approval) => ['undone', 'denied', 'rejected', 'expired'].includes(state);

/** As `newest`, with room of their own for `refusals`. */
function newestOfEach<T extends Action | Approval>(
  entries: T[],
  limit: number,
  refusals: number,
  mustStay: (entry: T) => boolean,
): T[] {
  const kept = newest(entries, limit, (entry) => mustStay(entry) || isRefusal(entry));
  return newest(kept, refusals, (entry) => mustStay(entry) || !isRefusal(entry));
}

function shed(incident: Incident, room: number): void {
  const { findings, risks, losses, actions, omitted, upgrade } = incident;
  incident.findings = findings.filter(
    ({ code }, index) => index < room / 2 || (code === 'not-checked' && findings.length - index <= room),
  );
  incident.risks = risks.slice(0, room);
  incident.losses = losses.slice(0, room);
  incident.actions = newestOfEach(actions, 2 * room, 10 * room, (action) => isUnderWay(action) || isAboutPool(action));
  omitted.findings += findings.length - incident.findings.length;
  omitted.risks += risks.length - incident.risks.length;
  omitted.losses += losses.length - incident.losses.length;
  omitted.actions += actions.length - incident.actions.length;
  // Dropping one moves the buttons of all later ones in the thread.
  incident.approvals = newestOfEach(
    incident.approvals,
    25 * room,
    25 * room,
    (each) => isPending(each) || each.state === 'rejected',
  );
  incident.notes = incident.notes.slice(-room);
  incident.blockedDrains = incident.blockedDrains.slice(0, room);
  if (!upgrade) return;
  upgrade.causes = upgrade.causes.slice(0, room);
  if (upgrade.pause) upgrade.pause.causes = upgrade.pause.causes.slice(0, room);
  if (upgrade.unhealthyAtStart !== 'not-read-yet')
    upgrade.unhealthyAtStart = upgrade.unhealthyAtStart.slice(0, 5 * room);
}
