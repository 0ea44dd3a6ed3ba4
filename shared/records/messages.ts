// What has passed between drainguard and Slack.
import { z } from 'zod';
import { DAY } from '../model/time.js';
import type { Store } from '../ports/store.js';
import { load, loadOr, save, type RecordType, type Versioned } from './record.js';

const postedPage = z.object({ key: z.string(), ts: z.string(), shown: z.string().optional() });
export type PostedPage = z.infer<typeof postedPage>;

const delivery = z.object({
  posted: z.object({ channel: z.string(), ts: z.string() }).optional(),
  /** A digest of what the message shows. Absent while that is in doubt. */
  shown: z.string().optional(),
  /** The replies that are edited in place. */
  pages: z.array(postedPage).default([]),
  /** The number of the last note that the thread has. */
  lastNote: z.number(),
  /** When the incident whose notes these are was opened. */
  openedAt: z.number().optional(),
  /** A post that may or may not have arrived: a reply if it has `lastNote` or `page`, else the message itself. */
  intent: z
    .object({ tag: z.string(), at: z.number(), lastNote: z.number().optional(), page: z.string().optional() })
    .optional(),
  lockedUntil: z.number().optional(),
  retryAt: z.number().optional(),
  /** How many turns in a row have failed. */
  failures: z.number(),
  writtenAt: z.number(),
});
/** How far one incident has been told in one channel. */
export type Delivery = z.infer<typeof delivery>;

const DELIVERIES: RecordType<Delivery> = {
  collection: 'messages',
  schema: delivery,
  // Longer than an incident can lie unchanged in a pause and then be kept.
  expiresAt: ({ writtenAt }) => writtenAt + 200 * DAY,
};

export const loadDelivery = (store: Store, incident: string, channel: string): Promise<Versioned<Delivery>> =>
  loadOr(store, DELIVERIES, `${channel} ${incident}`, { pages: [], lastNote: 0, failures: 0, writtenAt: 0 });

export const saveDelivery = (store: Store, record: Versioned<Delivery>) => save(store, DELIVERIES, record);

/** Shows that a click or command has had its effect, and on which clusters. */
const receipt = z.object({ at: z.number(), clusters: z.array(z.string()) });
type Receipt = z.infer<typeof receipt>;

const RECEIPTS: RecordType<Receipt> = { collection: 'messages', schema: receipt, expiresAt: ({ at }) => at + DAY };

export const loadReceipt = async (store: Store, request: string): Promise<Receipt | undefined> =>
  (await load(store, RECEIPTS, `receipt ${request}`))?.value;

export async function saveReceipt(store: Store, request: string, value: Receipt): Promise<void> {
  await save(store, RECEIPTS, { id: `receipt ${request}`, value, version: undefined });
}
