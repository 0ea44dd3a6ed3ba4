import type { GkeCluster, Operation, UpgradeDetails } from './gke.js';
import type { Node } from './objects.js';
import type { Snapshot } from './snapshot.js';
import { SECOND } from './time.js';
import {
  ACTIVE_MAINTENANCE,
  DEFRAG_SOFT_TAINT,
  DEFRAG_TAINT,
  GKE_OPERATION,
  GKE_OPERATION_TYPE,
  HARD_TAINT,
  MAINTENANCE_TIME,
  SOFT_TAINT,
  TERMINATION_TAINT,
} from './well-known.js';

export interface GkeObservation {
  /** Absent if they could not be read. */
  operations: Operation[] | undefined;
  /** Absent if it could not be read, or nothing called for it. */
  cluster: GkeCluster | undefined;
  /** By operation id, for operations that are new to us. */
  details: ReadonlyMap<string, UpgradeDetails>;
  failure: string | undefined;
}

/** What one pass read of a cluster and of GKE. */
export interface Observation {
  snapshot: Snapshot;
  gke: GkeObservation;
  /** Whether every marked object is in the snapshot. */
  hasAllMarks: boolean;
}

export const isActive = (operation: Operation): boolean => operation.status !== 'done';
export const isUpgrade = (operation: Operation): boolean => operation.type === 'UPGRADE_NODES';
export const isPoolDeletion = (operation: Operation): boolean => operation.type === 'DELETE_NODE_POOL';

/** Its operation can last a week, and drains nothing. */
export const isShortLived = ({ cluster }: GkeObservation, operation: Operation): boolean =>
  isUpgrade(operation) && cluster?.pools.find(({ name }) => name === operation.pool)?.strategy === 'short-lived';

export const hasTaint = (node: Node, key: string): boolean => node.taints.some((taint) => taint.key === key);

/** GKE says on a node that it has begun to work on it. */
export const isClaimedByGke = (node: Node): boolean =>
  (node.annotations[GKE_OPERATION] ?? '').includes('operation_type') || node.labels[GKE_OPERATION_TYPE] === 'drain';

export const isCordonedByGke = (node: Node): boolean => node.cordoned && isClaimedByGke(node);

export const isDefragCandidate = (node: Node): boolean =>
  hasTaint(node, DEFRAG_TAINT) || hasTaint(node, DEFRAG_SOFT_TAINT);

export const isClaimedByAutoscaler = (node: Node): boolean =>
  hasTaint(node, SOFT_TAINT) || hasTaint(node, HARD_TAINT) || isDefragCandidate(node);

export const isUnderMaintenance = (node: Node): boolean =>
  node.labels[ACTIVE_MAINTENANCE] === 'ONGOING' || hasTaint(node, TERMINATION_TAINT);

/** When the announced maintenance of a node's host may begin. */
export const maintenanceTime = ({ labels }: Node): number | undefined =>
  /^\d{9,11}$/.test(labels[MAINTENANCE_TIME] ?? '') ? Number(labels[MAINTENANCE_TIME]) * SECOND : undefined;
