// What an operation really does. GKE calls nearly every update of a pool `UPGRADE_NODES`.
import { assumedUpgrade, isFullVersion, newestFirst, type Operation, type UpgradeDetails } from '../../model/gke.js';
import type { Incident, Upgrade } from '../../model/incident.js';
import { isClaimedByGke, isCordonedByGke } from '../../model/observation.js';
import type { Signal } from '../../model/signal.js';
import { MINUTE, SECOND } from '../../model/time.js';
import { GKE_OPERATION } from '../../model/well-known.js';
import { isBlueGreen, nodesOfPool, poolNamed } from '../../state/nodes.js';
import type { Facts } from '../../state/state.js';
import { isCreatedSince, versionsOf } from './old-nodes.js';

const MAX_REMEMBERED = 40;
/** An upgrade that drains has claimed its first node by then. */
const FIRST_CLAIM_WITHIN = 10 * MINUTE;

export const unfinishedIn = ({ incidents }: Facts, pool: string): Incident | undefined =>
  incidents.findLast(({ upgrade }) => upgrade?.pool === pool && upgrade.phase !== 'finished');

const startsIn = ({ memory, signals }: Facts): Signal[] =>
  [...(memory.starts ?? []), ...signals].filter(({ kind }) => kind === 'upgrade-started');

/** A signal comes once, but its operation may get an incident only later. While GKE cannot be read, all are kept. */
export function rememberStarts(facts: Facts, unjoined: Operation[]): void {
  const mayShow = ({ operation }: Signal) =>
    facts.gke.operations
      ? unjoined.some(({ id }) => id === operation)
      : !facts.signals.some((other) => other.kind === 'upgrade-finished' && other.operation === operation);
  const starts = startsIn(facts).filter(mayShow);
  facts.memory.starts = starts.length > 0 ? starts.slice(-MAX_REMEMBERED) : undefined;
}

export function detailsOf(facts: Facts, id: string): UpgradeDetails {
  const fromApi = facts.gke.details.get(id);
  const sources = [fromApi, ...startsIn(facts).filter(({ operation }) => operation === id)];
  return {
    targetVersion: sources.map((source) => source?.targetVersion).find(isFullVersion),
    startType: sources.map((source) => source?.startType).find((type) => type !== undefined),
    supportEndsAt: facts.gke.cluster?.hasExtendedSupport ? fromApi?.extendedSupportEndsAt : fromApi?.supportEndsAt,
  };
}

/** A pool may report its target from the start. Once a node has that version, a rollback would look the same. */
export function versionOfPool(facts: Facts, pool: string): string | undefined {
  const version = poolNamed(facts, pool)?.version;
  const [newest] = versionsOf(nodesOfPool(facts, pool));
  return isFullVersion(version) && newest && newestFirst(version, newest) < 0 ? version : undefined;
}

/** True once it names a new version, counts nodes, or has claimed or added one. False for an edit of labels or tags. */
export function replacesNodes(facts: Facts, operation: Operation): boolean {
  const { id, pool, countsNodes, startedAt } = operation;
  const { targetVersion } = detailsOf(facts, id);
  const nodes = nodesOfPool(facts, pool);
  // A short-lived upgrade drains nothing and lasts a week. One failed read of its pool must not open an incident.
  const isStrategyUnread = !facts.gke.cluster && facts.gke.failure !== undefined;
  if (isStrategyUnread && facts.now > startedAt + FIRST_CLAIM_WITHIN && !nodes.some(isClaimedByGke)) return false;
  if (!facts.coverage.hasNodes) return countsNodes ?? targetVersion !== undefined;
  const old = nodes.filter((node) => !isCreatedSince(node, startedAt));
  if (old.length === 0) return false;
  const isAtTarget = ({ version }: { version: string }) => version === targetVersion;
  // Blue-green leaves its claims on a pool that it has stopped on.
  if (!isBlueGreen(facts, pool) && old.some(isCordonedByGke)) return true;
  // An edit may name a version too, and the count of a real upgrade may be 0 at first.
  if (countsNodes === false) return targetVersion !== undefined && !nodes.some(isAtTarget);
  return (
    countsNodes ??
    (isRollback(facts, operation) ||
      old.length < nodes.length ||
      old.some(isClaimedByGke) ||
      (targetVersion !== undefined && !old.every(isAtTarget)))
  );
}

/** `earlier` is the pool's unfinished upgrade, if the operation follows one and is only assumed to carry it on. */
export function isRollback(facts: Facts, { id, pool, startedAt }: Operation, earlier?: Upgrade): boolean {
  if (poolNamed(facts, pool)?.blueGreen?.phase === 'ROLLBACK_STARTED') return true;
  if (startsIn(facts).some((start) => start.operation === id && start.isRollback)) return true;
  const nodes = nodesOfPool(facts, pool);
  const { targetVersion } = detailsOf(facts, id);
  if (targetVersion) return nodes.some(({ version }) => newestFirst(version, targetVersion) < 0);
  const upgraded = nodes.filter(({ version }) => earlier?.changesVersion && version === earlier.targetVersion);
  return upgraded.some((node) => isCordonedByGke(node) && !isCreatedSince(node, startedAt));
}

/** While GKE cannot be read, a node that it has claimed for an upgrade shows that one runs on the pool. */
export function unseenUpgrades(facts: Facts): Operation[] {
  if (facts.gke.failure === undefined) return [];
  const claimed = new Map(facts.survey.snapshot.nodes.filter(isClaimedByGke).map((node) => [node.pool ?? '', node]));
  return [...claimed].flatMap(([pool, node]) => {
    const start = startsIn(facts).findLast(({ nodePool }) => nodePool === pool);
    if (start?.operation) return [assumedUpgrade(start.operation, pool, start.time ?? facts.now)];
    // A cancelled upgrade leaves its claim on the nodes that it has begun.
    if (unfinishedIn(facts, pool) || !node.annotations[GKE_OPERATION]?.includes('UPGRADE_NODES')) return [];
    const newer = nodesOfPool(facts, pool).filter(({ version }) => newestFirst(version, node.version) < 0);
    const startedAt = Math.min(facts.now, ...newer.map(({ createdAt = facts.now }) => createdAt - SECOND));
    return [assumedUpgrade(`unseen-${node.name}-${node.createdAt ?? 0}`, pool, startedAt)];
  });
}
