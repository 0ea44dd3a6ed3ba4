// The workloads of a cluster for which a person has clicked Always.
import { z } from 'zod';
import { clusterKey, type ClusterRef } from '../model/cluster.js';
import { objectRef } from '../model/finding.js';
import { keyOf, nameOf } from '../model/objects.js';
import type { Collection, Store } from '../ports/store.js';
import { loadOr, save, type RecordType } from './record.js';

const entry = z.object({ subject: objectRef, by: z.string(), at: z.number() });
export type Always = z.infer<typeof entry>;

const ALWAYS: RecordType<Always[]> = { collection: 'switches', schema: z.array(entry) };
/** Within the size of a document. Beyond it the oldest are asked about again, and a rule would serve better. */
const MAX_REMEMBERED = 5000;

const ID_PREFIX = 'always ';
const idOf = (cluster: ClusterRef) => ID_PREFIX + clusterKey(cluster);

/** The lists share a collection with the stop switch. */
export const isAlwaysList = (collection: Collection, id: string): boolean =>
  collection === ALWAYS.collection && id.startsWith(ID_PREFIX);

export const loadAlways = async (store: Store, cluster: ClusterRef): Promise<Always[]> =>
  (await loadOr(store, ALWAYS, idOf(cluster), [])).value;

/** Returns the list as it was. */
async function change(store: Store, cluster: ClusterRef, edit: (list: Always[]) => Always[]): Promise<Always[]> {
  for (;;) {
    const record = await loadOr(store, ALWAYS, idOf(cluster), []);
    if (await save(store, ALWAYS, { ...record, value: edit(record.value) })) return record.value;
  }
}

export async function rememberAlways(store: Store, cluster: ClusterRef, added: Always[]): Promise<void> {
  await change(store, cluster, (list) =>
    [...new Map([...list, ...added].map((each) => [keyOf(each.subject), each])).values()].slice(-MAX_REMEMBERED),
  );
}

/** `name` is `NAMESPACE/NAME`. Returns whether it was remembered. */
export async function forgetAlways(store: Store, cluster: ClusterRef, name: string): Promise<boolean> {
  const isNamed = ({ subject }: Always) => nameOf(subject) === name;
  if (!(await loadAlways(store, cluster)).some(isNamed)) return false;
  return (await change(store, cluster, (list) => list.filter((each) => !isNamed(each)))).some(isNamed);
}
