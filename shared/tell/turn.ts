// One instance's turn at telling one incident in one channel.
// A post is recorded before it is sent, so that a crash never doubles it.
import { randomUUID } from 'node:crypto';
import { failedWith, messageOf } from '../model/failure.js';
import type { Incident, Note } from '../model/incident.js';
import { SECOND } from '../model/time.js';
import type { ChatMessage, Placement, Posted } from '../ports/chat.js';
import type { Services } from '../ports/services.js';
import { loadDelivery, saveDelivery, type Delivery } from '../records/messages.js';
import type { Versioned } from '../records/record.js';
import { needsAttention, renderReply, worthPosting } from './reply.js';

/** What a channel should show. */
export interface Owed {
  incident: Incident;
  channel: string;
  message: ChatMessage;
  digest: string;
  notes: Note[];
  pages: { key: string; message: ChatMessage; digest: string }[];
}

/** Renewed by every write, and longer than the Slack calls between two writes can take. */
const LOCK = 30 * SECOND;

/** A long thread must not keep the top message, or a call for attention, waiting. */
const PAGES_A_TURN = 10;

export class TurnLost extends Error {
  override readonly name = 'TurnLost';
}

/** One instance's lock on a delivery. Every write is a compare-and-swap, and throws `TurnLost` if another came first. */
export class Turn {
  constructor(
    private readonly services: Pick<Services, 'store' | 'clock'>,
    private record: Versioned<Delivery>,
  ) {}

  get state(): Delivery {
    return this.record.value;
  }

  /** Takes or renews the lock. */
  keepLock(change: Partial<Delivery>): Promise<void> {
    return this.write({ ...change, lockedUntil: this.services.clock() + LOCK });
  }

  unlock(change: Partial<Delivery>): Promise<void> {
    return this.write({ ...change, lockedUntil: undefined });
  }

  private async write(change: Partial<Delivery>): Promise<void> {
    const value = { ...this.state, ...change, writtenAt: this.services.clock() };
    const saved = await saveDelivery(this.services.store, { ...this.record, value });
    if (!saved) throw new TurnLost('another instance is telling this incident');
    this.record = saved;
  }
}

/** An instance that stalled past its lock may have put an old view over a newer one. This has it written again. */
export async function invalidateDigests({ store }: Pick<Services, 'store'>, incident: string, channel: string) {
  for (;;) {
    const record = await loadDelivery(store, incident, channel);
    const pages = record.value.pages.map((page) => ({ ...page, shown: undefined }));
    if (await saveDelivery(store, { ...record, value: { ...record.value, shown: undefined, pages } })) return;
  }
}

export type Teller = Pick<Services, 'config' | 'clock' | 'log' | 'store' | 'chat'>;

/** Finds out whether a post that got no answer arrived. Returns false if Slack would not say. */
export async function findLostPost({ chat, log }: Teller, turn: Turn, { channel }: Owed): Promise<boolean> {
  const { intent, posted, pages } = turn.state;
  if (!intent) return true;
  const { tag, at, lastNote, page } = intent;
  const isReply = lastNote !== undefined || page !== undefined;
  let found: Posted | undefined;
  let answered = true;
  try {
    found = await chat.find({ channel, tag, thread: isReply ? posted?.ts : undefined }, at);
  } catch (error) {
    if (!failedWith(error, 'forbidden', 'denied', 'not-found')) throw error;
    // Saying it twice is better than perhaps never saying it.
    log.warn({ event: 'slack-unsearchable', channel }, `A message may appear twice: ${messageOf(error)}`);
    answered = false;
  }
  function arrived(post: Posted): Partial<Delivery> {
    if (page !== undefined) return { pages: [...pages, { key: page, ts: post.ts }] };
    return lastNote === undefined ? { posted: post, pages: [] } : { lastNote };
  }
  await turn.keepLock({ ...(found && arrived(found)), intent: undefined });
  return answered;
}

async function post(
  { chat, clock }: Teller,
  turn: Turn,
  placement: Omit<Placement, 'tag'>,
  message: ChatMessage,
  reply: { lastNote?: number; page?: string } = {},
): Promise<Posted> {
  const tag = randomUUID();
  await turn.keepLock({ intent: { tag, at: clock(), ...reply } });
  try {
    return await chat.post({ ...placement, tag }, message);
  } catch (error) {
    if (failedWith(error, 'busy', 'forbidden', 'denied', 'not-found')) await turn.keepLock({ intent: undefined });
    throw error;
  }
}

/** False if the message has been deleted. */
async function update({ chat }: Teller, posted: Posted, message: ChatMessage): Promise<boolean> {
  try {
    await chat.update(posted, message);
    return true;
  } catch (error) {
    if (!failedWith(error, 'not-found')) throw error;
    return false;
  }
}

/** Returns true if the message was posted rather than updated. */
export async function sendMessage(teller: Teller, turn: Turn, { channel, message, digest }: Owed): Promise<boolean> {
  const { posted, shown } = turn.state;
  if (posted && shown === digest) return false;
  if (posted) {
    const isUpdated = await update(teller, posted, message);
    await turn.keepLock(isUpdated ? { shown: digest } : { posted: undefined });
    if (isUpdated) return false;
  }
  const fresh = await post(teller, turn, { channel }, message);
  await turn.keepLock({ posted: fresh, shown: digest, pages: [], intent: undefined });
  return true;
}

/** Undefined if the top message has been deleted. The next turn then posts it anew. */
async function reply(
  teller: Teller,
  turn: Turn,
  placement: Pick<Placement, 'channel' | 'broadcast'>,
  message: ChatMessage,
  what: { lastNote: number } | { page: string },
): Promise<Posted | undefined> {
  try {
    return await post(teller, turn, { ...placement, thread: turn.state.posted?.ts }, message, what);
  } catch (error) {
    if (!failedWith(error, 'not-found')) throw error;
    await turn.keepLock({ posted: undefined, shown: undefined });
    return undefined;
  }
}

export async function sendNotes(teller: Teller, turn: Turn, owed: Owed, justPosted: boolean): Promise<void> {
  const { incident, channel } = owed;
  const unsent = owed.notes.filter(({ number }) => number > turn.state.lastNote);
  if (unsent.length === 0) return;
  const lastNote = unsent.reduce((highest, { number }) => Math.max(highest, number), 0);
  const notes = worthPosting(incident, unsent, justPosted);
  // An update notifies nobody, and a plain reply only those who follow the thread.
  const broadcast = !justPosted && notes.some(needsAttention);
  if (
    notes.length === 0 ||
    (await reply(teller, turn, { channel, broadcast }, renderReply(incident, notes), { lastNote }))
  )
    await turn.keepLock({ lastNote, intent: undefined });
}

export const isPageShown = ({ pages }: Delivery, { key, digest }: Owed['pages'][number]): boolean =>
  pages.some((page) => page.key === key && page.shown === digest);

export async function sendPages(teller: Teller, turn: Turn, { channel, pages }: Owed): Promise<void> {
  const due = pages.filter((page) => !isPageShown(turn.state, page));
  for (const { key, message, digest } of due.slice(0, PAGES_A_TURN)) {
    const { posted } = turn.state;
    const known = turn.state.pages.find((page) => page.key === key);
    if (!posted) return;
    const isUpdated = known && (await update(teller, { channel: posted.channel, ts: known.ts }, message));
    const others = turn.state.pages.filter((page) => page !== known);
    if (known && !isUpdated) await turn.keepLock({ pages: others });
    const ts = isUpdated ? known.ts : (await reply(teller, turn, { channel }, message, { page: key }))?.ts;
    if (ts) await turn.keepLock({ pages: [...others, { key, ts, shown: digest }], intent: undefined });
  }
}
