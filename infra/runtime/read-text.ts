import { createReadStream } from 'node:fs';
import type { Readable } from 'node:stream';
import { getSystemErrorMap, TextDecoder } from 'node:util';
import { getBOMEncoding, legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { messageOf, UsageError } from '../../shared/model/failure.js';
import { isRecord } from '../../shared/model/is-record.js';

/** A pipe may deliver a few bytes at a time, too few to tell the encoding or the format. */
const FIRST_PIECE_BYTES = 16_384;

async function* bytesOf(path: string): AsyncGenerator<Buffer> {
  try {
    const stream: Readable = path === '-' ? process.stdin : createReadStream(path);
    for await (const chunk of stream satisfies AsyncIterable<unknown>) if (Buffer.isBuffer(chunk)) yield chunk;
  } catch (error) {
    throw unreadableFile(path, error);
  }
}

/** A user's file, or standard input for "-". A byte order mark names the encoding, as on the web. */
export async function readText(path: string, maxMebibytes: number): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of bytesOf(path)) {
    size += chunk.length;
    if (size > maxMebibytes * 2 ** 20) throw unreadableFile(path, `it is larger than the limit of ${maxMebibytes} MiB`);
    chunks.push(chunk);
  }
  return legacyHookDecode(Buffer.concat(chunks));
}

/** Like `readText`, a piece at a time, for a file of any size. */
export async function* streamText(path: string): AsyncGenerator<string> {
  let decoder: TextDecoder | undefined;
  let waiting: Buffer = Buffer.alloc(0);
  const decode = (stream: boolean) => {
    decoder ??= new TextDecoder(getBOMEncoding(waiting) ?? 'utf-8');
    return decoder.decode(waiting, { stream });
  };
  for await (const chunk of bytesOf(path)) {
    waiting = waiting.length === 0 ? chunk : Buffer.concat([waiting, chunk]);
    if (!decoder && waiting.length < FIRST_PIECE_BYTES) continue;
    yield decode(true);
    waiting = Buffer.alloc(0);
  }
  yield decode(false);
}

export function unreadableFile(path: string, error: unknown): UsageError {
  const errno = isRecord(error) ? Number(error.errno) : 0;
  return new UsageError(
    `Cannot read ${path === '-' ? 'standard input' : path}: ${getSystemErrorMap().get(errno)?.[1] ?? messageOf(error)}.`,
  );
}
