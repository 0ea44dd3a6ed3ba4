import { z } from 'zod';
import { messageOf } from '../model/failure.js';
import { isRecord } from '../model/is-record.js';
import type { CustomResource, Resource } from '../model/objects.js';
import { API_RESOURCES } from '../model/resources.js';
import { emptyLists, type Doubt, type ObjectLists } from '../model/snapshot.js';
import { clip } from '../model/text.js';
import { customResource } from './objects/custom.js';
import { derivedFrom } from './objects/derived.js';
import type { Located, Reading } from './documents/located.js';
import { readDocuments } from './documents/documents.js';
import { identify, type ListedAs } from './objects/identify.js';
import { parseObject } from './objects/index.js';
import { doubtAbout } from './objects/refused.js';

export interface Problem {
  file: string;
  line: number;
  message: string;
}

export interface Manifests {
  lists: ObjectLists;
  problems: Problem[];
  /** Objects of kinds that no rule reads. Some make pods, as an operator's do. */
  others: CustomResource[];
  /** One for each problem that is an object which its schema refused. */
  refused: Doubt[];
  /** How many objects named no namespace, and were given one. */
  placed: number;
}

export const noManifests = (): Manifests => ({ lists: emptyLists(), problems: [], others: [], refused: [], placed: 0 });

const listHeader = z.object({
  apiVersion: z.string().nullish(),
  kind: z.string().nullish(),
  items: z.array(z.unknown()).nullable(),
  metadata: z.object({ continue: z.string().nullish() }).nullish().catch(undefined),
});

/** Why a list that parses is not whole all the same. */
function missingFrom(value: unknown): string | undefined {
  const list = isRecord(value) && 'items' in value ? listHeader.safeParse(value).data : undefined;
  if (list?.metadata?.continue) return 'this list is only one page of a longer one: it has a "continue" token';
  // kubectl writes `apiVersion` before the items and `kind: List` after them.
  const isCut = list?.apiVersion && list.kind !== 'List' && 'List'.startsWith(list.kind ?? '');
  return isCut ? 'this list was cut short: it does not end with "kind: List"' : undefined;
}

/** A broken document becomes a problem, and the rest is still read. `namespace` is for objects that name none. */
export function parseManifests(
  text: string,
  file: string,
  namespace = 'default',
  onProgress?: (line: number) => void,
): Manifests {
  const manifests = noManifests();
  const hint = /\{\{-? ?(\.Values|\.Release|include )/.test(text)
    ? '; render a Helm chart first, with helm template'
    : '';
  const report = (line: number, message: string) => {
    manifests.problems.push({ file, line, message: message + hint });
  };

  function add<R extends Resource>(resource: R, list: ObjectLists[R], { value, line }: Located): void {
    try {
      const object = parseObject(resource, value);
      const { namespaced } = API_RESOURCES[resource];
      if (namespaced && !object.namespace) manifests.placed++;
      object.namespace = namespaced ? object.namespace || namespace : '';
      object.source = { file, line };
      list.push(object);
    } catch (error) {
      report(line, messageOf(error));
      manifests.refused.push(doubtAbout(API_RESOURCES[resource].kind, value, namespace));
    }
  }

  function read(document: Reading, listed?: ListedAs): void {
    onProgress?.(document.line);
    if ('problem' in document) {
      const { line, problem, detail } = document;
      report(line, detail ? `${problem}: ${clip(detail, 120)}` : problem);
      return;
    }
    const missing = missingFrom(document.value);
    if (missing) report(document.line, missing);
    const entry = identify(document.value, listed);
    if (entry.is === 'problem') report(document.line, entry.message);
    if (entry.is === 'list') for (const item of document.items()) read(item, entry.of);
    if (entry.is === 'object') add(entry.resource, manifests.lists[entry.resource], document);
    if (entry.is !== 'other') return;
    const derived = derivedFrom(document.value);
    if (derived) add(derived.resource, manifests.lists[derived.resource], { ...document, value: derived.value });
    else {
      const other = customResource(entry.kind, entry.group, document.value);
      manifests.others.push({
        ...other,
        namespace: other.namespace || namespace,
        source: { file, line: document.line },
      });
    }
  }

  for (const document of readDocuments(text)) read(document);
  return manifests;
}
