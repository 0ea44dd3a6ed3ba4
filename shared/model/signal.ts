import { z } from 'zod';

/**
 * Evictions, deletes and node writes count only if GKE's service agent or the autoscaler made them. Control plane
 * upgrades, dry runs and other refused calls yield no signal.
 */
export const SIGNAL_KINDS = [
  /** `UpgradeInfoEvent` in state `SCHEDULED`. GKE gives structured data for the first pool only. */
  'upgrade-scheduled',
  /** `UpgradeAvailableEvent` for a node pool. */
  'upgrade-available',
  /** `UpgradeEvent`, the state `STARTED`, or an `UPGRADE_NODES` audit entry that is not marked `last`. */
  'upgrade-started',
  /** GKE's cordon or claim; the autoscaler's hard taint, decision or `ScaleDown` event; `NodeNotSchedulable`. */
  'node-draining',
  /** A 429, a deliberate denial by a webhook or admission policy, or `POD_NOT_ENOUGH_PDB`. */
  'eviction-blocked',
  /** Any other refusal of an eviction, unless the pod or its namespace was going. */
  'eviction-failed',
  /** GKE deletes a pod, or reports `POD_PDB_VIOLATION`. */
  'pod-forced',
  /** The autoscaler writes a node that has its soft taint, or a `defrag` taint. */
  'scale-down-candidate',
  /** A `noScaleDown` reason that names a pod. */
  'scale-down-blocked',
  /** A `scale.down.error` result, or a `ScaleDownFailed` event on a node. */
  'scale-down-failed',
  /** The first audit entry of `DELETE_NODE_POOL`. */
  'pool-deleting',
  /** The first of `SET_NODE_POOL_SIZE`. */
  'pool-resizing',
  /** The first of `AUTO_REPAIR_NODES`. */
  'node-repairing',
  /** Anyone writes a node's `scheduled-maintenance-time` or `active-node-maintenance` label. */
  'host-maintenance',
  /** GKE or the autoscaler writes a node, and the entry is truncated. */
  'node-written',
  /** A budget other than a guard is created or changed, even by a tool that applies it again on a timer. */
  'budget-created',
  /** The states `SUCCEEDED`, `FAILED` and `CANCELED`, or the audit entry marked `last`. */
  'upgrade-finished',
] as const;

/**
 * What one log entry or notification says about one subject. Audit entries hold whole pods, so it never holds a request
 * or response body: only names, versions and ids that match a strict pattern.
 */
export const signal = z.object({
  kind: z.enum(SIGNAL_KINDS),
  /** When it happened, in epoch milliseconds. Absent if the entry does not say. */
  time: z.number().optional(),
  project: z.string(),
  location: z.string(),
  cluster: z.string(),
  nodePool: z.string().optional(),
  operation: z.string().optional(),
  node: z.string().optional(),
  /** The autoscaler names pods without their namespace. */
  pod: z.object({ namespace: z.string().optional(), name: z.string() }).optional(),
  budget: z.object({ namespace: z.string(), name: z.string() }).optional(),
  /** Who drains. Absent when the entry does not show it. */
  by: z.enum(['gke', 'autoscaler']).optional(),
  targetVersion: z.string().optional(),
  startType: z.enum(['automatic', 'manual']).optional(),
  isRollback: z.boolean().optional(),
  /** When a scheduled upgrade, or a host's maintenance, may begin. */
  startsAt: z.number().optional(),
  result: z.enum(['succeeded', 'failed', 'cancelled']).optional(),
  /** The HTTP status that an eviction got. */
  code: z.number().optional(),
  webhook: z.string().optional(),
  /** The autoscaler's message id, such as `no.scale.down.node.pod.has.local.storage`. */
  reason: z.string().optional(),
  /** Why an eviction was refused or failed, when the entry shows it. */
  cause: z.enum(['budget', 'denial', 'timeout', 'webhook-down', 'budget-overlap']).optional(),
  /** The log that said it. One happening is often in several. */
  source: z.enum(['notification', 'gke-audit', 'kubernetes-audit', 'event', 'autoscaler']).optional(),
});
export type Signal = z.infer<typeof signal>;
export type SignalKind = Signal['kind'];
