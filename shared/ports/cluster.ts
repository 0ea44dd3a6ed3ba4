import type { EvictionAnswer } from '../model/eviction.js';
import type { Objects, PodRef, Resource } from '../model/objects.js';

export interface ListQuery {
  namespace?: string;
  /** Only objects that carry this label, with any value. */
  hasLabel?: string;
  /** Pods only. */
  node?: string;
  /** The server's cache may answer, which costs it little but can be behind. Never for an object that may be written. */
  mayLag?: boolean;
  /** Once it is aborted, the list fails instead of asking for another page. */
  signal?: AbortSignal | undefined;
  /** Told once of each namespace with an object that cannot be parsed, which is left out. Without it, the list fails. */
  onUnparsable?: (namespace: string | undefined, reason: string) => void;
}

/** Every call has a deadline, and fails with an `OutsideError`. */
export interface ClusterReader {
  /** Every page. The read is consistent, unless it may lag. */
  list<R extends Resource>(resource: R, query?: ListQuery): Promise<Objects[R][]>;
  /** A dry run, given the API server's full 34 s. It changes nothing, and never throws. */
  probeEviction(pod: PodRef): Promise<EvictionAnswer>;
}

export type Watched = 'nodes' | 'pods';

export interface Watcher<R extends Watched> {
  /** Ends the watch. */
  signal: AbortSignal;
  onListed: (object: Objects[R]) => void;
  onChange: (object: Objects[R], isGone: boolean) => void;
  /** The server has just been heard from, so no change up to now has been missed. It comes every few seconds at least. */
  onHeard: () => void;
  /** The watch has ended, and changes may have been missed. */
  onFailure: (error: Error) => void;
}

/** Resolves once every object has been listed and the watch is open. It keeps no object. */
export type Watch = <R extends Watched>(resource: R, watcher: Watcher<R>) => Promise<void>;

/** A JSON merge patch. If it carries `metadata.resourceVersion`, it fails with `conflict` if the object has changed. */
type Patch = Record<string, unknown>;

export interface ClusterWriter {
  patchPod(pod: PodRef, patch: Patch, options?: { dryRun: boolean }): Promise<void>;
  patchNode(name: string, patch: Patch): Promise<void>;
  /** With the uid as its only precondition, and a short deadline. It never throws. */
  evict(pod: PodRef & { uid: string }): Promise<EvictionAnswer>;
  createBudget(namespace: string, body: Record<string, unknown>): Promise<void>;
  patchBudgetStatus(budget: PodRef, patch: Patch): Promise<void>;
  deleteBudget(budget: PodRef & { uid?: string }): Promise<void>;
}
