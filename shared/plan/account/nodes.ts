// Which nodes an incident takes, and when.
import type { Incident } from '../../model/incident.js';
import type { Ledger, LedgerNode } from '../../model/ledger.js';
import { hasTaint, isClaimedByGke } from '../../model/observation.js';
import type { Sighting } from '../../model/sighting.js';
import { MINUTE, SECOND } from '../../model/time.js';
import { HARD_TAINT } from '../../model/well-known.js';
import { refusalsOn } from '../../state/nodes.js';
import type { State } from '../../state/state.js';

/** Nodes and pods come by two watches, which keep no order between them. */
const DISORDER = 2 * SECOND;
/** The pods of a node that was removed are cleared away later. */
const CLEARING_UP = 2 * MINUTE;
/** By now a drain has tried every pod, even if the node has no other to show it. */
const SURELY_EVICTING = 2 * MINUTE;

function isClosedFor({ disruptions, scaleDown, upgrades }: State, incident: Incident, seen: Sighting & { of: 'node' }) {
  const disruption = disruptions.get(seen.name);
  if (disruption) return disruption.incident === incident;
  // It has come and gone between two passes.
  if (seen.change === 'condemned') return incident === scaleDown;
  return upgrades.some((pool) => pool.incident === incident && pool.operation && pool.upgrade.pool === seen.pool);
}

export function recordNodes(state: State, incident: Incident, { nodes }: Ledger, sightings: Sighting[]): void {
  const add = (name: string) => nodes.set(name, nodes.get(name) ?? { name });
  for (const disruption of state.disruptions.values()) if (disruption.incident === incident) add(disruption.node.name);

  for (const seen of sightings.filter((each) => each.of === 'node')) {
    const isClosing = seen.change === 'closed' || seen.change === 'condemned';
    if (isClosing && isClosedFor(state, incident, seen)) add(seen.name);
    const node = nodes.get(seen.name);
    if (node) recordChange(node, seen);
  }
  for (const seen of sightings.filter((each) => each.of === 'pod')) {
    const node = seen.change === 'taken' ? nodes.get(seen.node) : undefined;
    if (!node || !wasClosed(state, node, seen.at)) continue;
    node.drainingAt ??= node.closedAt ?? seen.at;
    node.isEvicting = true;
  }
  if (!state.coverage.hasNodes) return;
  for (const node of nodes.values()) {
    recordLiveState(state, incident, node);
    if (node.drainingAt === undefined && !mayYetTake(state, incident, node.name)) nodes.delete(node.name);
  }
}

function recordChange(node: LedgerNode, { change, at }: Sighting & { of: 'node' }): void {
  if (change === 'closed' || change === 'condemned') {
    // A pass may have noticed first.
    if (node.closedAt !== undefined || at > (node.drainingAt ?? at) + MINUTE) return;
    node.closedAt = at;
    node.drainingAt &&= Math.min(node.drainingAt, at);
    return;
  }
  if (change === 'gone') node.drainingAt ??= node.closedAt ?? at;
  if (node.drainingAt === undefined) node.closedAt = undefined;
  else node.endedAt = Math.min(node.endedAt ?? at, at);
}

function isClosed({ survey }: State, name: string): boolean {
  const live = survey.node(name);
  return live !== undefined && (live.cordoned || isClaimedByGke(live) || hasTaint(live, HARD_TAINT));
}

const wasClosed = (state: State, node: LedgerNode, at: number) =>
  node.closedAt === undefined ? isClosed(state, node.name) : node.closedAt <= at + DISORDER;

function recordLiveState(state: State, incident: Incident, node: LedgerNode): void {
  const { now, survey, disruptions } = state;
  const live = survey.node(node.name);
  const disruption = disruptions.get(node.name);
  if (live && disruption?.incident === incident && disruption.stage === 'draining') {
    node.drainingAt ??= node.closedAt ?? now;
    node.endedAt = undefined;
    node.isEvicting ||=
      survey.podsOn(node.name).some(({ terminating }) => terminating) ||
      refusalsOn(state, live, node.drainingAt).length > 0 ||
      now >= node.drainingAt + SURELY_EVICTING;
    return;
  }
  if (!live) node.drainingAt ??= node.closedAt ?? now;
  if (node.drainingAt !== undefined && !isClosed(state, node.name)) node.endedAt ??= now;
}

/** An upgrade keeps its old nodes until something else drains them, even while the autoscaler wants them too. */
function mayYetTake({ disruptions, upgrades }: State, incident: Incident, name: string): boolean {
  const disruption = disruptions.get(name);
  const isOld = upgrades.some((pool) => pool.incident === incident && pool.oldNodes.has(name));
  return disruption?.incident === incident || (isOld && disruption?.stage !== 'draining');
}

/** Whether what happened to a pod on this node at this time was its drain's doing. */
export const wasDrainingAt = (node: LedgerNode | undefined, at: number): boolean =>
  node?.drainingAt !== undefined && at >= node.drainingAt - DISORDER && at <= (node.endedAt ?? at) + CLEARING_UP;
