import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { failedWith, OutsideError } from '../../shared/model/failure.js';
import { digest } from '../../shared/model/text.js';
import { SECOND } from '../../shared/model/time.js';
import type { Collection, Store } from '../../shared/ports/store.js';
import { retryBriefly, withDeadline, type Deadline } from '../outside/deadline.js';
import { FIRESTORE, firestoreApi, type FirestoreSettings } from './firestore-api.js';
import { fieldsOf, readDocument, textValue } from './firestore-document.js';
import { oversized } from './size-limit.js';

const anyDocument = z.looseObject({});
const committed = z.object({ writeResults: z.tuple([z.object({ updateTime: z.string() })]) });
// Entries without a document only report progress.
const queried = z.array(z.object({ document: anyDocument.optional() }));
const fetched = z
  .array(z.object({ found: anyDocument.optional(), missing: z.string().optional() }))
  .refine((entries) => entries.some(({ found, missing }) => found ?? missing));

// An id may hold slashes and be of any length, and a document's name may not.
const nameOf = (documents: string, collection: Collection, id: string) =>
  `${documents}/${collection}/${digest(id, 40)}`;

export function firestoreStore(settings: FirestoreSettings & { deadlineMilliseconds?: number }): Store {
  const { deadlineMilliseconds = 10 * SECOND } = settings;
  const api = firestoreApi(settings);
  const inTime = <T>(work: (deadline: Deadline) => Promise<T>) => withDeadline(FIRESTORE, deadlineMilliseconds, work);

  // Not GetDocument, which answers alike for a missing document and a missing database.
  async function read(deadline: Deadline, collection: Collection, id: string) {
    const request = (documents: string) => ({ documents: [nameOf(documents, collection, id)] });
    const entries = await retryBriefly(deadline, () => api.call(deadline, 'batchGet', request, fetched));
    return entries.flatMap(({ found }) => (found ? readDocument(found) : []))[0];
  }

  return {
    get: (collection, id) => inTime(async (deadline) => (await read(deadline, collection, id))?.document),

    put: (collection, id, document, version) =>
      inTime(async (deadline) => {
        const refusal = oversized(collection, document);
        if (refusal) throw refusal;
        // It also makes every write a change: otherwise Firestore would keep the old update time, which is our version.
        const writeToken = randomUUID();
        const fields = fieldsOf(id, document, writeToken);
        const currentDocument = version === undefined ? { exists: false } : { updateTime: version };
        const request = (documents: string) => ({
          writes: [{ update: { name: nameOf(documents, collection, id), fields }, currentDocument }],
        });
        const failures: unknown[] = [];
        const commit = () =>
          api.call(deadline, 'commit', request, committed).catch((error: unknown) => {
            failures.push(error);
            throw error;
          });

        try {
          return (await retryBriefly(deadline, commit)).writeResults[0].updateTime;
        } catch (error) {
          if (!failedWith(error, 'conflict', 'not-found')) throw error;
          const current = await read(deadline, collection, id);
          if (current?.writeToken === writeToken) return current.document.version;
          // The precondition holds, so the refusal had another cause, and a caller that tried again would never stop.
          if (current?.document.version === version) throw new OutsideError('denied', error.message);
          if (!failures.some((failure) => failedWith(failure, 'unavailable'))) return undefined;
          throw new OutsideError(
            'unavailable',
            'Firestore: the answer to a write was lost, and another has followed it',
          );
        }
      }),

    find: (collection, tag, limit) =>
      inTime(async (deadline) => {
        const structuredQuery = {
          from: [{ collectionId: collection }],
          where: {
            fieldFilter: { field: { fieldPath: 'tags' }, op: 'ARRAY_CONTAINS', value: textValue(tag) },
          },
          limit,
        };
        const entries = await retryBriefly(deadline, () =>
          api.call(deadline, 'runQuery', () => ({ structuredQuery }), queried),
        );
        return entries.flatMap(({ document }) => (document ? readDocument(document).document : []));
      }),

    close() {
      api.close();
      return Promise.resolve();
    },
  };
}
