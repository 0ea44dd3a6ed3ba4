import { dirname, resolve } from 'node:path';
import { z } from 'zod';
import { keyOf, type ObjectRef } from '../../shared/model/objects.js';
import { listOf } from '../../shared/model/text.js';
import { isKustomization } from '../scan/kustomize.js';
import type { File } from './files.js';
import type { Judged } from './judge.js';
import { Refusal } from './refusal.js';
import { definitionsIn, type Definition } from './source/definitions.js';
import { normalise } from './source/splice.js';

export interface Found {
  file: File;
  definition: Definition;
}

const header = z.object({
  kind: z.string().nullish(),
  metadata: z.object({ name: z.coerce.string(), namespace: z.coerce.string().nullish() }),
});
export const kustomization = z.looseObject({ resources: z.array(z.string()) });

export function namespaceWritten({ value }: Definition): string | undefined {
  const namespace = header.safeParse(value).data?.metadata.namespace;
  return namespace?.length ? namespace : undefined;
}

/** `scan` takes a kind in any case. */
const looseKey = (object: ObjectRef) => keyOf({ ...object, kind: object.kind.toLowerCase() });

const parsed = new WeakMap<File, Definition[]>();

export function definitionsOf(file: File): Definition[] {
  const definitions = parsed.get(file) ?? definitionsIn(normalise(file.text));
  parsed.set(file, definitions);
  return definitions;
}

/** Looks objects up in the text of files. */
export function catalogueOf(files: File[], namespaceIn: Judged['namespaceIn']) {
  const keys = new WeakMap<Definition, string | undefined>();
  function keyIn({ file, definition }: Found): string | undefined {
    if (!keys.has(definition)) {
      const { data } = header.safeParse(definition.value);
      const kind = data?.kind ?? definition.listedKind ?? '';
      const namespace = namespaceWritten(definition) ?? namespaceIn(file.name);
      keys.set(definition, data && looseKey({ kind, name: data.metadata.name, namespace }));
    }
    return keys.get(definition);
  }

  const within = (some: File[]): Found[] =>
    some.flatMap((file) => definitionsOf(file).map((definition) => ({ file, definition })));

  return {
    /** Refuses an object that is defined twice, since an edit to one copy would make them differ. */
    find(object: ObjectRef): Found {
      // Only files that may hold the name are parsed. With a backslash escape, any file may.
      const likely = files.filter(
        ({ text, unsound }) => !unsound && (text.includes(object.name) || text.includes('\\')),
      );
      const key = looseKey(object);
      const found = within(likely).filter((one) => keyIn(one) === key);
      const [only, another] = found;
      if (!only) throw new Refusal(`${keyOf(object)} is not written out in these files`);
      if (another)
        throw new Refusal(
          `${keyOf(object)} is defined more than once, in ${listOf([...new Set(found.map(({ file }) => file.name))])}`,
        );
      return only;
    },

    /** Those that list the file among their resources. */
    kustomizationsOf: ({ path }: File): Found[] =>
      within(files.filter((file) => !file.opaque && isKustomization(file.path))).filter(({ file, definition }) =>
        kustomization
          .safeParse(definition.value)
          .data?.resources.some((entry) => resolve(dirname(file.path), entry) === path),
      ),
  };
}

export type Catalogue = ReturnType<typeof catalogueOf>;
