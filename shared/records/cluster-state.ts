import { z } from 'zod';
import { clusterKey, type ClusterRef } from '../model/cluster.js';
import { memory } from '../model/memory.js';
import type { Store } from '../ports/store.js';
import { loadOr, save, type RecordType, type Versioned } from './record.js';

const drain = z.object({ node: z.string(), at: z.number() });

const schema = z.object({
  lease: z.object({ holder: z.string(), until: z.number() }).optional(),
  lastSweepAt: z.number().optional(),
  /** A storm of signals can keep the sweep from the lease, so any holder reads the whole cluster once this is old. */
  lastFullLookAt: z.number().optional(),
  lastSignalAt: z.number().optional(),
  /** The nodes that the last look found in drain, and when the log last told of one. */
  inDrain: z.array(z.string()).optional(),
  drainLoggedAt: z.number().optional(),
  /** A drain whose log entry is awaited, and the last whose entry never came. */
  unloggedDrain: drain.optional(),
  silence: drain.optional(),
  /** Why the last look failed, if it did. */
  unreachable: z.object({ since: z.number(), reason: z.string() }).optional(),
  /** Why the last session did not end well, if it did not. */
  failure: z.string().optional(),
  /** How many sessions in a row have failed. */
  failures: z.number().optional(),
  /** When the cluster was last seen to hold no mark. Absent while a pass may have left one. */
  cleanAt: z.number().optional(),
  /** Present while nodes are going. */
  following: z.object({ dueAt: z.number().optional() }).optional(),
  /** The objects whose unreadable marks have been logged. */
  voidMarks: z.array(z.string()).optional(),
  /** For each pool, digests of the critical findings that a forecast has told of. */
  forecasts: z.record(z.string(), z.array(z.string())).optional(),
  memory: memory.optional(),
  dueNext: z
    .object({
      readAt: z.number(),
      pools: z.array(z.object({ pool: z.string(), version: z.string().optional(), startsAt: z.number().optional() })),
    })
    .optional(),
});
export type ClusterState = z.infer<typeof schema>;

const CLUSTERS: RecordType<ClusterState> = { collection: 'clusters', schema };

export const loadClusterState = (store: Store, cluster: ClusterRef) => loadOr(store, CLUSTERS, clusterKey(cluster), {});

export const saveClusterState = (store: Store, record: Versioned<ClusterState>) => save(store, CLUSTERS, record);

/** `failure` is absent for a session that ended well. */
export function recordEnding(state: ClusterState, failure?: string): void {
  state.failure = failure;
  state.failures = failure === undefined ? undefined : (state.failures ?? 0) + 1;
}
