import { gunzipSync, gzipSync } from 'node:zlib';
import { z } from 'zod';
import { jsonText } from '../model/json.js';
import { digest } from '../model/text.js';
import type { Collection, Store, StoredDocument } from '../ports/store.js';

export interface Versioned<T> {
  id: string;
  value: T;
  /** Undefined until it has been stored. */
  version: string | undefined;
}

/** One kind of stored document: its shape, and how it is found and tidied away. */
export interface RecordType<T> {
  collection: Collection;
  schema: z.ZodType<T>;
  /** The first turns format 1 into format 2, and so on. Documents are written in the format that the last one makes. */
  migrations?: z.ZodType[];
  tags?: (value: T) => string[];
  expiresAt?: (value: T) => number | undefined;
  /** A document of a later format is then set aside as damaged, instead of being an error. */
  isExpendable?: boolean;
}

/** A stored document holds at most 1 MiB. A value that is larger than this is stored compressed. */
export const MAX_BYTES = 800_000;
const MAX_UNPACKED_BYTES = 64_000_000;

const envelope = jsonText.pipe(
  z.object({ format: z.int().min(1), value: z.unknown().optional(), gzip: z.string().optional() }),
);

export function bodyOf(format: number, value: unknown): string {
  const plain = JSON.stringify({ format, value });
  if (Buffer.byteLength(plain) <= MAX_BYTES) return plain;
  return JSON.stringify({ format, gzip: gzipSync(JSON.stringify(value)).toString('base64') });
}

function unpacked(gzip: string): unknown {
  try {
    return JSON.parse(gunzipSync(Buffer.from(gzip, 'base64'), { maxOutputLength: MAX_UNPACKED_BYTES }).toString());
  } catch {
    return undefined;
  }
}

/** The store cannot delete, so this stands in the place of a document that was set aside. */
const VACANT = 'null';

const formatOf = <T>({ migrations = [] }: RecordType<T>) => migrations.length + 1;

async function open<T>(store: Store, type: RecordType<T>, document: StoredDocument): Promise<Versioned<T> | undefined> {
  const { collection, schema, migrations = [] } = type;
  const { id, body, version } = document;
  if (body === VACANT) return undefined;
  const stored = envelope.safeParse(body).data;
  const isLater = stored && stored.format > formatOf(type);
  // Writing it back would lose what a later release stored in it.
  if (isLater && !type.isExpendable)
    throw new Error(`${collection}/${id} has format ${stored.format}; this release reads up to ${formatOf(type)}`);
  const migrated = migrations
    .slice((stored?.format ?? 1) - 1)
    .reduce((value, step) => step.safeParse(value).data, stored?.gzip ? unpacked(stored.gzip) : stored?.value);
  const parsed = schema.safeParse(migrated);
  if (parsed.success && !isLater) return { id, value: parsed.data, version };
  if (!store.onDamaged)
    throw new Error(`${collection}/${id} is damaged. The responder sets it aside when it next reads it`);
  await store.onDamaged(collection, document);
  return undefined;
}

/** Keeps a damaged document under another id, and frees its own. Returns that id, or undefined if someone else came first. */
export async function setAside(
  store: Store,
  collection: Collection,
  { id, body, version }: StoredDocument,
  expiresAt: number,
) {
  const copy = `damaged ${digest(body)} ${id}`;
  await store.put(collection, copy, { body, tags: ['damaged'], expiresAt }, undefined);
  return (await store.put(collection, id, { body: VACANT, tags: [], expiresAt }, version)) && copy;
}

export async function load<T>(store: Store, type: RecordType<T>, id: string): Promise<Versioned<T> | undefined> {
  const document = await store.get(type.collection, id);
  return document && open(store, type, document);
}

/** As `load`, with `value` in the place of a record that has not been stored. */
export const loadOr = async <T>(store: Store, type: RecordType<T>, id: string, value: T): Promise<Versioned<T>> =>
  (await load(store, type, id)) ?? { id, value, version: undefined };

export async function loadTagged<T>(
  store: Store,
  type: RecordType<T>,
  tag: string,
  limit: number,
): Promise<Versioned<T>[]> {
  const documents = await store.find(type.collection, tag, limit);
  return (await Promise.all(documents.map((document) => open(store, type, document)))).filter(
    (record) => record !== undefined,
  );
}

/** Returns the record at its new version, or undefined if someone else wrote it first. */
export async function save<T>(
  store: Store,
  type: RecordType<T>,
  { id, value, version }: Versioned<T>,
): Promise<Versioned<T> | undefined> {
  const document = {
    body: bodyOf(formatOf(type), value),
    tags: type.tags?.(value) ?? [],
    expiresAt: type.expiresAt?.(value),
  };
  const saved = await store.put(type.collection, id, document, version);
  if (saved !== undefined) return { id, value, version: saved };
  const occupant = version === undefined ? await store.get(type.collection, id) : undefined;
  return occupant?.body === VACANT ? save(store, type, { id, value, version: occupant.version }) : undefined;
}
