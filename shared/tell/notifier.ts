// Brings Slack up to date from the stored incident. An edit notifies nobody, so a later page or question also shows in
// the channel. A post that timed out is looked for before it is sent again, and a deleted message is posted anew.
import type { Config } from '../config/config.js';
import { allChannels, slackFor } from '../config/routes.js';
import { failedWith, messageOf, OutsideError } from '../model/failure.js';
import type { Incident } from '../model/incident.js';
import { digest } from '../model/text.js';
import { MINUTE, SECOND } from '../model/time.js';
import type { ChatMessage } from '../ports/chat.js';
import { loadIncident, type IncidentRecord } from '../records/incidents.js';
import { loadDelivery, type Delivery, type PostedPage } from '../records/messages.js';
import { emptyPage, renderMessages } from './message.js';
import {
  invalidateDigests,
  findLostPost,
  isPageShown,
  sendMessage,
  sendNotes,
  sendPages,
  Turn,
  TurnLost,
  type Owed,
  type Teller,
} from './turn.js';
import { loadTold, viewOf, type Told } from './view.js';

/** An incident that keeps changing is left to the next pass, rather than keep this one from ending. */
const MAX_TURNS = 3;

/**
 * Brings every channel up to date with the stored incident, and never throws. True when nothing is owed any more.
 * `loaded` only spares a read when nothing has changed: what is sent is always read afresh.
 */
export async function tell(teller: Teller, incidentId: string, loaded?: IncidentRecord): Promise<boolean> {
  const failed = (error: unknown) => {
    teller.log.warn({ event: 'tell-failed', incident: incidentId }, `Slack will be told later: ${messageOf(error)}`);
    return false;
  };
  try {
    const record = loaded ?? (await loadIncident(teller.store, incidentId));
    if (!record) return true;
    const incident = await loadTold(teller.store, record.value);
    const channels = allChannels(slackFor(teller.config.slack, incident.cluster));
    return (await Promise.all(channels.map((each) => tellChannel(teller, incident, each).catch(failed)))).every(
      Boolean,
    );
  } catch (error) {
    return failed(error);
  }
}

async function tellChannel(teller: Teller, known: Told, channel: string): Promise<boolean> {
  const { store, config, clock } = teller;
  for (let turns = 0; ; turns += 1) {
    const record = await deliveryOf(teller, known, channel);
    const { lockedUntil = 0, retryAt = 0 } = record.value;
    // The holder looks again after it lets go, so it will see whatever this caller came to tell.
    if (clock() < lockedUntil) return false;
    if (turns === 0 && !whatIsOwed(known, config.slack, channel, record.value)) return true;
    if (clock() < retryAt) return false;

    // Read after the record: if the lock is then won, nobody has shown anything newer than this.
    const latest = await loadIncident(store, known.id);
    const owed = latest && whatIsOwed(await loadTold(store, latest.value), config.slack, channel, record.value);
    if (!owed) return true;
    if (turns === MAX_TURNS) return false;

    const turn = new Turn(teller, record);
    let locked = false;
    try {
      await turn.keepLock(withoutStaleDigests(record.value, owed));
      locked = true;
      await takeTurn(teller, turn, owed);
    } catch (error) {
      if (!(error instanceof TurnLost)) throw error;
      if (locked) await invalidateDigests(teller, known.id, channel);
    }
  }
}

/** Forgets the digests of what is about to be updated: after a crash, nobody could tell whether the update arrived. */
function withoutStaleDigests({ shown, pages }: Delivery, owed: Owed): Partial<Delivery> {
  const isCurrent = (page: PostedPage) =>
    owed.pages.some(({ key, digest }) => key === page.key && digest === page.shown);
  return {
    shown: shown === owed.digest ? shown : undefined,
    pages: pages.map((page) => (isCurrent(page) ? page : { ...page, shown: undefined })),
  };
}

/** An incident that takes the place of a damaged one can have its id, and numbers its notes from 1 again. */
async function deliveryOf({ store }: Teller, { id, openedAt }: Incident, channel: string) {
  const record = await loadDelivery(store, id, channel);
  const isOfAnother = (record.value.openedAt ?? openedAt) !== openedAt;
  return { ...record, value: { ...record.value, openedAt, ...(isOfAnother && { lastNote: 0, intent: undefined }) } };
}

async function takeTurn(teller: Teller, turn: Turn, owed: Owed): Promise<void> {
  let searchable = true;
  try {
    searchable = await findLostPost(teller, turn, owed);
    await sendNotes(teller, turn, owed, await sendMessage(teller, turn, owed));
    await sendPages(teller, turn, owed);
  } catch (error) {
    if (error instanceof TurnLost) throw error;
    const failures = turn.state.failures + 1;
    await turn.unlock({ failures, retryAt: teller.clock() + waitAfter(error, failures, searchable) });
    throw error;
  }
  await turn.unlock({ failures: 0, retryAt: undefined });
}

function waitAfter(error: unknown, failures: number, searchable: boolean): number {
  if (error instanceof OutsideError && error.retryAfterMilliseconds !== undefined) return error.retryAfterMilliseconds;
  if (failedWith(error, 'forbidden', 'denied')) return 30 * SECOND;
  // Each further try could be one more copy in the channel.
  if (!searchable) return 5 * MINUTE;
  return failures < 3 ? 0 : 5 * SECOND;
}

/** Undefined when the channel is up to date. */
export function whatIsOwed(
  incident: Told,
  slack: Config['slack'],
  channel: string,
  delivery: Delivery,
): Owed | undefined {
  const view = viewOf(incident, slack, channel);
  // Once a routed channel has a message, it is kept current even when nothing concerns it any more.
  if (!view.concerned && !delivery.posted && !delivery.intent) return undefined;
  const { top, pages } = renderMessages(view);
  // The questions of a page that was posted may since have been dropped from the incident.
  const emptied = delivery.pages.filter(({ key }) => !pages.some((page) => page.key === key));
  const owed = {
    incident,
    channel,
    ...withDigest(top),
    notes: view.own.notes,
    pages: [...pages, ...emptied.map(({ key }) => emptyPage(key))]
      .filter(({ key, isNeeded }) => isNeeded || delivery.pages.some((page) => page.key === key))
      .map(({ key, message }) => ({ key, ...withDigest(message) })),
  };
  const isCurrent =
    delivery.shown === owed.digest &&
    owed.notes.every(({ number }) => number <= delivery.lastNote) &&
    owed.pages.every((page) => isPageShown(delivery, page));
  return isCurrent ? undefined : owed;
}

const withDigest = (message: ChatMessage) => ({ message, digest: digest(JSON.stringify(message), 20) });
