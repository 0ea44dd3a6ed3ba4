import pLimit from 'p-limit';
import { failedWith, messageOf } from '../model/failure.js';
import { RELEASED } from '../model/marks.js';
import type { Objects, Resource } from '../model/objects.js';
import { ALL_RESOURCES, API_RESOURCES, isOptional } from '../model/resources.js';
import { emptyLists, type ObjectLists, type Snapshot, type Unreadable } from '../model/snapshot.js';
import type { ClusterReader, ListQuery } from '../ports/cluster.js';

// The API server charges a list by the size of its kind, and is at its weakest when we need it.
const PARALLEL_LISTS = 8;

/** Gathers lists into a snapshot. A list that fails is noted, and the rest are still read. */
export class Gathering {
  readonly lists: ObjectLists = emptyLists();
  readonly unreadable: Unreadable[] = [];
  readonly #limit = pLimit(PARALLEL_LISTS);
  readonly #kept = new Set<string>();
  #outage: string | undefined;

  constructor(
    private readonly reader: ClusterReader,
    private readonly onProgress?: (resource: Resource, count: number) => void,
  ) {}

  /** Returns what it found, or undefined if the list failed. */
  read<R extends Resource>(resource: R, query: ListQuery = {}): Promise<Objects[R][] | undefined> {
    return this.#limit(async () => {
      try {
        // One wait for a server that does not answer is enough.
        if (this.#outage !== undefined) throw new Error(this.#outage);
        const skipped: Unreadable[] = [];
        const found = await this.reader.list(resource, {
          ...query,
          onUnparsable: (namespace, reason) =>
            skipped.push({ resource, namespace, forbidden: false, unparsable: true, reason }),
        });
        this.unreadable.push(...skipped);
        // An object of no namespace puts its whole kind in doubt: a node that was left out would pass for removed.
        if (skipped.some(({ namespace }) => namespace === undefined)) return undefined;
        this.keep(resource, found);
        this.onProgress?.(resource, found.length);
        return found;
      } catch (error) {
        if (isOptional(resource) && failedWith(error, 'not-found')) return [];
        const reason = messageOf(error);
        if (failedWith(error, 'unavailable')) this.#outage = reason;
        this.unreadable.push({
          resource,
          namespace: query.namespace,
          forbidden: failedWith(error, 'forbidden'),
          reason,
        });
        return undefined;
      }
    });
  }

  /** Each resource in each of the namespaces, or everywhere. */
  async readAll(resources: readonly Resource[], namespaces?: readonly string[], signal?: AbortSignal): Promise<void> {
    await Promise.all(
      resources.flatMap((resource) =>
        namespaces && API_RESOURCES[resource].namespaced
          ? namespaces.map((namespace) => this.read(resource, { namespace, signal }))
          : [this.read(resource, { signal })],
      ),
    );
  }

  snapshot(scope: Pick<Snapshot, 'takenAt' | 'namespacesRead' | 'nodesRead'>): Snapshot {
    // Most roles were not written with Rollouts in mind. That is a gap only while one of their pods is released.
    const needsRollouts = this.lists.pods.some((pod) => RELEASED.of(pod)?.kind === API_RESOURCES.rollouts.kind);
    const unreadable = this.unreadable.filter(
      ({ resource, forbidden }) => needsRollouts || !forbidden || !isOptional(resource),
    );
    return { ...this.lists, ...scope, origin: 'cluster', unreadable };
  }

  /** Of two copies of an object, the first stays. */
  keep<R extends Resource>(resource: R, found: Objects[R][]): void {
    const list: Objects[R][] = this.lists[resource];
    for (const object of found) {
      const identity = `${resource} ${object.namespace} ${object.name}`;
      if (!this.#kept.has(identity)) list.push(object);
      this.#kept.add(identity);
    }
  }
}

/** Everything that the rules use, of the whole cluster or of some namespaces. */
export async function readCluster(
  reader: ClusterReader,
  options: { now: number; namespaces?: string[] | undefined; onProgress?: (resource: Resource, count: number) => void },
): Promise<Snapshot> {
  const { now, namespaces, onProgress } = options;
  const gathering = new Gathering(reader, onProgress);
  await gathering.readAll(ALL_RESOURCES, namespaces);
  return gathering.snapshot({
    takenAt: now,
    namespacesRead: namespaces ? new Set(namespaces) : 'all',
    nodesRead: namespaces ? new Set() : 'all',
  });
}
