// Every string that reaches a signal passes one of these patterns, so a signal holds names and nothing else.
import { z } from 'zod';
import type { Signal } from '../../model/signal.js';

export const MAX_SIGNALS = 200;

/** A signal before the entry's envelope gives it its cluster and its time. */
export type SignalDraft = Omit<Signal, 'project' | 'location' | 'cluster'>;

/** A field that is dropped, and not the whole entry, when it is missing or malformed. */
export const maybe = <T>(schema: z.ZodType<T>) => schema.optional().catch(undefined);

/** The readable items among the first of a list. */
export const itemsOf = <T>(item: z.ZodType<T>) =>
  maybe(z.custom<unknown[]>(Array.isArray)).transform((items = []) =>
    items.slice(0, MAX_SIGNALS).flatMap((raw) => item.safeParse(raw).data ?? []),
  );

const matching = (pattern: RegExp) => z.string().regex(pattern);

/** A namespace, cluster, node pool or location. */
export const label = matching(/^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/);
/** A node, pod, budget or webhook. */
export const objectName = matching(/^(?!.*(\.[.-]|-\.))[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?$/);
/** Old projects carry their domain, as in `example.com:shop`. */
export const projectId = matching(/^([a-z0-9][a-z0-9.-]{0,62}:)?[a-z0-9][a-z0-9-]{0,62}$/);
export const operationId = matching(/^[A-Za-z0-9][\w-]{0,127}$/);
export const version = matching(/^\d{1,3}\.\d{1,3}(\.\d{1,4}(-[a-z0-9.+-]{1,40})?)?$/);
export const messageId = matching(/^[a-z][a-z.]{0,127}$/);

/** Protobuf's JSON allows a number in quotes. */
export const statusCode = z.union([z.int(), matching(/^\d{1,3}$/).transform(Number)]);

/** RFC 3339, as epoch milliseconds. A time without a zone could be any of 24, so it is refused. */
export const instant = matching(/^[2-9]\d{3}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d{1,9})?(Z|[+-]\d\d:?\d\d)$/)
  .transform((text) => Date.parse(text))
  .pipe(z.number());

const path = z.object({
  project: maybe(projectId),
  location: maybe(label),
  cluster: maybe(label),
  pool: maybe(label),
  node: maybe(objectName),
});
const RESOURCE_PATH =
  /^projects\/(?<project>[^/]+)\/(?:locations|zones)\/(?<location>[^/]+)\/clusters\/(?<cluster>[^/]+)(?:\/nodePools\/(?<pool>[^/]+)(?:\/nodes?\/(?<node>[^/]+))?)?$/;

/** `projects/P/locations/L/clusters/C/nodePools/N` */
export const resourcePath = z.string().transform((text) => path.parse(RESOURCE_PATH.exec(text)?.groups ?? {}));
