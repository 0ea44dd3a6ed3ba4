// What people have been told of a cluster, or a project, that is not protected.
import { z } from 'zod';
import { DAY } from '../model/time.js';
import type { Store } from '../ports/store.js';
import { loadOr, save, type RecordType, type Versioned } from './record.js';

const code = z.enum(['unlisted', 'unmatched', 'unreadable', 'failing', 'no-rights', 'log-silent']);
export type GapCode = z.infer<typeof code>;

const schema = z.object({
  /** Absent while all is well. `named` is what people have been told since it last was. */
  gap: z.object({ code, since: z.number(), named: z.array(code) }).optional(),
  wasEverWell: z.boolean(),
  writtenAt: z.number(),
});
export type GapRecord = Versioned<z.infer<typeof schema>>;

const GAPS: RecordType<z.infer<typeof schema>> = {
  collection: 'messages',
  schema,
  isExpendable: true,
  // Nothing else tidies up after a deleted cluster.
  expiresAt: ({ writtenAt }) => writtenAt + 400 * DAY,
};

/** `subject` is a cluster's key or a project's id. */
export const loadGap = (store: Store, subject: string): Promise<GapRecord> =>
  loadOr(store, GAPS, `gap ${subject}`, { wasEverWell: false, writtenAt: 0 });

export const saveGap = (store: Store, record: GapRecord) => save(store, GAPS, record);
