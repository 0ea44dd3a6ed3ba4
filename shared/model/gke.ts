/** A blue-green upgrade that has begun. A blue-green pool is surged for most other updates. */
interface BlueGreen {
  /** Absent where v1 of the API has no name for it, as in the wait of the autoscaled kind. */
  phase: string | undefined;
  isAutoscaled: boolean;
  /** When the old nodes are deleted with all that is left on them. */
  deletesAt: number | undefined;
}

export interface NodePool {
  name: string;
  version: string;
  autoscaled: boolean;
  /** `short-lived`: nodes are replaced only as they expire, so nothing is drained. */
  strategy: 'surge' | 'blue-green' | 'short-lived';
  maxSurge: number;
  blueGreen: BlueGreen | undefined;
  /** How long a drain waits for a budget, in milliseconds. */
  budgetTimeout: number;
}

export interface Exclusion {
  name: string;
  from: number | undefined;
  until: number | undefined;
}

export interface GkeCluster {
  autopilot: boolean;
  inReleaseChannel: boolean;
  hasExtendedSupport?: boolean;
  pools: NodePool[];
  exclusions: Exclusion[];
}

/** An operation on one pool of the cluster. */
export interface Operation {
  id: string;
  /** Such as `UPGRADE_NODES` or `DELETE_NODE_POOL`. */
  type: string;
  pool: string;
  /** The one node of a repair. */
  node?: string | undefined;
  /** `PENDING` counts as running. */
  status: 'running' | 'aborting' | 'done';
  startedAt: number;
  endedAt: number | undefined;
  error: string | undefined;
  /** Whether it counts any node in its progress. Absent until it reports that. */
  countsNodes?: boolean | undefined;
  /** How long it says that it has waited for budgets, in milliseconds. */
  budgetDelay?: number | undefined;
}

export interface UpgradeDetails {
  targetVersion: string | undefined;
  startType: 'automatic' | 'manual' | undefined;
  /** Where GKE's next automatic upgrade would take the pool. */
  nextVersion?: string | undefined;
  supportEndsAt?: number | undefined;
  extendedSupportEndsAt?: number | undefined;
}

/** A request may name an alias, such as "latest" or "1.33", which no node would ever match. */
export const isFullVersion = (version: string | undefined): version is string => /^\d+\.\d+\.\d+-/.test(version ?? '');

export const newestFirst = (a: string, b: string): number => b.localeCompare(a, 'en', { numeric: true });

/** One exclusion serves every paused pool: it binds the whole cluster, and a cluster may have only three of its kind. */
export const PAUSE_EXCLUSION = 'drainguard-pause';

/** A running upgrade that GKE did not report: in a preview, or while its API cannot be read. */
export const assumedUpgrade = (id: string, pool: string, startedAt: number): Operation => ({
  id,
  type: 'UPGRADE_NODES',
  pool,
  status: 'running',
  startedAt,
  endedAt: undefined,
  error: undefined,
  countsNodes: true,
});
