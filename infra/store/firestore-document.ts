// A document as Firestore's API spells it. Its version is the time of its last update, exactly as Firestore wrote that.
import { z } from 'zod';
import { OutsideError } from '../../shared/model/failure.js';
import type { Document, StoredDocument } from '../../shared/ports/store.js';

const text = z.object({ stringValue: z.string() }).transform(({ stringValue }) => stringValue);

const stored = z.object({
  updateTime: z.string(),
  fields: z.object({
    id: text,
    body: text,
    writeToken: text,
    tags: z.object({ arrayValue: z.object({ values: z.array(text).default([]) }) }),
    expireAt: z.object({ timestampValue: z.string() }).optional(),
  }),
});

/** Firestore takes only valid UTF-8, so half of a surrogate pair becomes U+FFFD. */
export const textValue = (value: string) => ({ stringValue: Buffer.from(value).toString() });

export const fieldsOf = (id: string, { body, tags, expiresAt }: Document, writeToken: string) => ({
  id: textValue(id),
  body: textValue(body),
  writeToken: textValue(writeToken),
  tags: { arrayValue: { values: tags.map(textValue) } },
  ...(expiresAt !== undefined && { expireAt: { timestampValue: new Date(expiresAt).toISOString() } }),
});

export function readDocument(raw: unknown): { document: StoredDocument; writeToken: string } {
  const parsed = stored.safeParse(raw).data;
  if (!parsed) throw new OutsideError('denied', 'Firestore holds a document that drainguard did not write');
  const { id, body, tags, expireAt, writeToken } = parsed.fields;
  const expiresAt = expireAt && Date.parse(expireAt.timestampValue);
  return { document: { id, body, tags: tags.arrayValue.values, expiresAt, version: parsed.updateTime }, writeToken };
}
