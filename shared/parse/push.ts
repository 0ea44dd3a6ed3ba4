import { z } from 'zod';
import { batch, type Batch } from '../model/batch.js';
import { isRecord } from '../model/is-record.js';
import { jsonText } from '../model/json.js';
import type { Signal } from '../model/signal.js';
import { instant, maybe } from './entries/fields.js';
import { parseEntry } from './entries/index.js';
import { isLogEntry, nestsDeeperThan } from './entries/peek.js';
import { MAX_DEPTH } from './documents/located.js';

const MAX_MESSAGE_MEBIBYTES = 1;

interface Junk {
  type: 'junk';
  /** Safe to log: it quotes nothing of the message. */
  reason: string;
}
/** What drainguard's own functions publish. */
type Own =
  | { type: 'slack'; request: unknown }
  | { type: 'batch'; batch: Batch }
  /** Calls for a follower of the cluster with this key. */
  | { type: 'follow'; cluster: string };

const pubsubMessage = z.object({
  data: maybe(z.string()),
  attributes: maybe(z.object({ type_url: maybe(z.string()), payload: maybe(z.string()) })),
  publishTime: maybe(instant),
  publish_time: maybe(instant),
});

const junk = (reason: string): Junk => ({ type: 'junk', reason });

/** Reads the body of a Pub/Sub push. Junk can never succeed, so its sender should be acknowledged. */
export function parsePush(body: unknown): { type: 'signals'; signals: Signal[] } | Own | Junk {
  const opened = openMessage(isRecord(body) ? body.message : undefined);
  if (opened.type !== 'entry') return opened;
  const { entry, publishedAt: time } = opened;
  return { type: 'signals', signals: parseEntry(entry).map((signal) => (time ? { time, ...signal } : signal)) };
}

/** What a Pub/Sub message carries. */
export function openMessage(raw: unknown): { type: 'entry'; entry: unknown; publishedAt?: number } | Own | Junk {
  const message = pubsubMessage.safeParse(raw).data;
  if (!message) return junk('there is no Pub/Sub message in it');
  const publishedAt = message.publishTime ?? message.publish_time;

  // On GKE's own topic the event is in an attribute, and `data` is a sentence for people.
  const notification = message.attributes?.type_url ? message.attributes.payload : undefined;
  const size = notification?.length ?? Buffer.byteLength(message.data ?? '', 'base64');
  if (size === 0) return junk('the message has no data');
  if (size > MAX_MESSAGE_MEBIBYTES * 2 ** 20) {
    return junk(`the message is larger than the limit of ${MAX_MESSAGE_MEBIBYTES} MiB`);
  }

  const content = jsonText.safeParse(notification ?? Buffer.from(message.data ?? '', 'base64').toString()).data;
  if (!isRecord(content)) return junk('the message is not a JSON object, or was cut short');
  if (nestsDeeperThan(content, MAX_DEPTH)) {
    return junk(`the message is nested deeper than the limit of ${MAX_DEPTH} levels`);
  }
  if (notification !== undefined) return { type: 'entry', entry: raw, publishedAt };
  if ('slackRequest' in content) return { type: 'slack', request: content.slackRequest };
  if (typeof content.follow === 'string') return { type: 'follow', cluster: content.follow };
  if ('sweepBatch' in content) {
    const { data } = batch.safeParse(content.sweepBatch);
    return data ? { type: 'batch', batch: data } : junk('the message is not a batch of clusters');
  }
  return isLogEntry(content) ? { type: 'entry', entry: content, publishedAt } : junk('the message is not a log entry');
}
