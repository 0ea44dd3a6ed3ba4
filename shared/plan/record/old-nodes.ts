// How far an upgrade has come, read from its pool's nodes.
import { newestFirst } from '../../model/gke.js';
import type { Upgrade } from '../../model/incident.js';
import type { Node } from '../../model/objects.js';
import { isClaimedByGke } from '../../model/observation.js';
import { SECOND } from '../../model/time.js';
import { isBlueGreen, poolNamed } from '../../state/nodes.js';
import type { Facts } from '../../state/state.js';

export const versionsOf = (nodes: Node[]): string[] =>
  [...new Set(nodes.map(({ version }) => version))].sort(newestFirst);

/** The API server keeps whole seconds, so a node of the very second of the start counts as old. */
export const isCreatedSince = (node: Node, start: number): boolean =>
  (node.createdAt ?? 0) >= Math.ceil(start / SECOND) * SECOND;

/** The version that the upgrade's own nodes show, if it is newer than the others'. */
export function newNodesVersion(upgrade: Upgrade, nodes: Node[]): string | undefined {
  const [newest, ...others] = versionsOf(nodes);
  const isNews = upgrade.targetVersion ? newestFirst(newest ?? '', upgrade.targetVersion) < 0 : others.length > 0;
  return isNews && nodes.some((node) => node.version === newest && isCreatedSince(node, upgrade.startedAt))
    ? newest
    : undefined;
}

/** An operation that keeps the version shows its progress only by the nodes' age. */
const oldNodesOf = ({ targetVersion, changesVersion, startedAt }: Upgrade, nodes: Node[]): Node[] =>
  nodes.filter((node) => (changesVersion ? node.version !== targetVersion : !isCreatedSince(node, startedAt)));

/** Counts the pool's nodes into the upgrade, and returns the names of those that it has yet to replace. */
export function recordOldNodes(facts: Facts, upgrade: Upgrade, nodes: Node[]): Set<string> {
  const { pool, targetVersion } = upgrade;
  upgrade.changesVersion ||= targetVersion !== undefined && nodes.some(({ version }) => version !== targetVersion);
  const old = oldNodesOf(upgrade, nodes);
  if (poolNamed(facts, pool)?.blueGreen?.phase === 'DRAINING_BLUE_POOL' && old.some(({ cordoned }) => cordoned))
    upgrade.drainingSince ??= facts.now;
  // One that has been superseded must not count its successor's nodes.
  if (facts.coverage.hasNodes && upgrade.phase !== 'finished') {
    // A new node that stands beside the one it replaces is no extra node to upgrade.
    const doubled = isBlueGreen(facts, pool) ? old : old.filter(isClaimedByGke);
    const total = Math.max(old.length, upgrade.nodes.total > 0 ? upgrade.nodes.total : nodes.length - doubled.length);
    upgrade.nodes = { total, upgraded: total - old.length };
  }
  return new Set(old.map(({ name }) => name));
}
