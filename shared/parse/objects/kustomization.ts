// What a kustomization does that makes the files beside it differ from what is applied.
import { z } from 'zod';
import { readDocuments } from '../documents/documents.js';
import { flag, list, optional, text, texts, withDefault } from './fields.js';

/** An empty kind or name stands for any. */
export interface Target {
  kind: string;
  name: string;
}

export interface Kustomization {
  /** Files, folders and URLs, as written. */
  resources: string[];
  /** Empty if it sets none. */
  namespace: string;
  /** The keys of the labels that it adds to pod templates. */
  podLabels: string[];
  /** A patch without targets changes the objects that it names. */
  patches: { path?: string | undefined; targets: Target[] }[];
}

// A name may be a regular expression, which is safer taken as "any" than run.
const target = z.object({ kind: text, name: text.transform((name) => (/^[\w.-]*$/.test(name) ? name : '')) });
const named = z
  .object({ kind: z.string(), metadata: z.object({ name: z.string() }) })
  .transform(({ kind, metadata: { name } }) => ({ kind, name }));

const valuesIn = (source: string) => [...readDocuments(source)].flatMap((one) => ('problem' in one ? [] : [one.value]));
const namedIn = (source: string): Target[] => valuesIn(source).flatMap((value) => named.safeParse(value).data ?? []);

const pathOrInline = z
  .string()
  .transform((entry) => (entry.includes('\n') ? { targets: namedIn(entry) } : { path: entry, targets: [] }));
const patch = z.union([
  pathOrInline,
  z
    .object({ path: optional(z.string()), patch: text, target: optional(target) })
    .transform(({ path, patch, target }) => ({ path, targets: target ? [target] : namedIn(patch) })),
]);

const keys = withDefault(z.record(z.string(), z.unknown()), {}).transform(Object.keys);

const kustomization: z.ZodType<Kustomization> = z
  .object({
    namespace: text,
    commonLabels: keys,
    labels: list(z.object({ pairs: keys, includeSelectors: flag, includeTemplates: flag })),
    resources: texts,
    bases: texts,
    components: texts,
    patches: list(patch),
    patchesStrategicMerge: list(patch),
    patchesJson6902: list(patch),
    replicas: list(z.object({ name: z.string() })),
  })
  .transform((written) => ({
    resources: [...written.resources, ...written.bases, ...written.components],
    namespace: written.namespace,
    podLabels: [
      ...written.commonLabels,
      ...written.labels.flatMap((one) => (one.includeSelectors || one.includeTemplates ? one.pairs : [])),
    ],
    patches: [
      ...written.patches,
      ...written.patchesStrategicMerge,
      ...written.patchesJson6902,
      ...written.replicas.map(({ name }) => ({
        targets: ['Deployment', 'Rollout', 'StatefulSet', 'ReplicaSet'].map((kind) => ({ kind, name })),
      })),
    ],
  }));

/** Undefined if kustomize would not take it either. */
export const parseKustomization = (source: string): Kustomization | undefined =>
  kustomization.safeParse(valuesIn(source).find(Boolean) ?? {}).data;
