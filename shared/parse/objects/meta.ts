import { z } from 'zod';
import * as readByRules from '../../model/annotations.js';
import { MARK_PREFIX } from '../../model/marks.js';
import type { Labels, Meta } from '../../model/objects.js';
import { recordOf } from '../../model/record-of.js';
import * as wellKnown from '../../model/well-known.js';
import { count, labels, list, optional, text, TEXTS, time, withDefault } from './fields.js';

const KEPT = new Set<unknown>([...Object.values(wellKnown), ...Object.values(readByRules)]);
const isKept = (key: string): boolean => KEPT.has(key) || key.startsWith(MARK_PREFIX);

export const annotations: z.ZodType<Labels> = withDefault(recordOf({ ...TEXTS, isKept }), {});

export const metadata = z
  .object({
    name: text,
    generateName: text,
    namespace: text,
    uid: text,
    resourceVersion: text,
    generation: withDefault(count, 0),
    labels,
    annotations,
    ownerReferences: list(z.object({ kind: text, name: text, uid: text, controller: withDefault(z.boolean(), false) })),
    creationTimestamp: optional(time),
    deletionTimestamp: optional(time),
    deletionGracePeriodSeconds: withDefault(z.int(), 0),
  })
  .refine(({ name, generateName }) => name || generateName, { path: ['name'], error: 'missing' });

/** Spread it last: an object that starts with a spread takes V8 half a kilobyte more. */
export const metaOf = (kind: string, written: z.output<typeof metadata>): Meta => ({
  kind,
  namespace: written.namespace,
  name: written.name || written.generateName,
  uid: written.uid,
  resourceVersion: written.resourceVersion,
  labels: written.labels,
  annotations: written.annotations,
  owners: written.ownerReferences,
  createdAt: written.creationTimestamp,
  terminating: written.deletionTimestamp !== undefined,
});
