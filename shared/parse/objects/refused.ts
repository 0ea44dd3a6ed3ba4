import { z } from 'zod';
import type { Doubt } from '../../model/snapshot.js';
import { maybe } from '../entries/fields.js';
import { selector } from './fields.js';

// A placeholder such as ${NAME} could stand for anything.
const literal = z.string().regex(/^[\w.-]*$/);
const labelled = z.object({ labels: z.record(z.string(), literal) }).transform(({ labels }) => labels);

const remains = z.object({
  metadata: maybe(z.object({ name: maybe(literal), namespace: maybe(literal) })),
  spec: maybe(
    z.object({
      template: maybe(z.object({ metadata: labelled })),
      selector: maybe(selector),
      scaleTargetRef: maybe(z.object({ kind: literal, name: literal })),
    }),
  ),
});

/** What can still be told of an object that its schema refused. `namespace` is for one that names none. */
export function doubtAbout(kind: string, value: unknown, namespace: string): Doubt {
  const { metadata, spec } = remains.safeParse(value).data ?? {};
  return {
    kind,
    namespace: metadata?.namespace?.length ? metadata.namespace : namespace,
    name: metadata?.name ?? '',
    podLabels: spec?.template?.metadata,
    selector: spec?.selector,
    target: spec?.scaleTargetRef,
  };
}
