// How much of a cluster one pass must read.
import { actionNamed } from '../actions/index.js';
import { isAboutPool, isPending, isUnderWay } from '../model/action.js';
import { seenIn, signalsIn, type Arrival } from '../model/arrival.js';
import { isOpen, type Incident } from '../model/incident.js';
import type { Node } from '../model/objects.js';
import {
  hasTaint,
  isActive,
  isClaimedByAutoscaler,
  isClaimedByGke,
  isPoolDeletion,
  isShortLived,
  isUnderMaintenance,
  isUpgrade,
  maintenanceTime,
  type GkeObservation,
} from '../model/observation.js';
import type { SignalKind } from '../model/signal.js';
import { HARD_TAINT } from '../model/well-known.js';

export interface Occasion {
  now: number;
  /** Time has passed, so anything may have changed. */
  isSweep: boolean;
  searchMarks: boolean;
  arrivals: Arrival[];
  incidents: Incident[];
  /** Namespaces that an account needs another look at. */
  unsettled?: string[];
  /** The nodes that the last look found in drain. Without it, no drain gets a head start. */
  knownDrains?: string[] | undefined;
  /** A read has been dropped for a drain, so it gets its head start even if others have begun with it. */
  hasGivenWay?: boolean | undefined;
}

/** With a larger share of the nodes in focus, their namespaces are not much quicker to read than all. */
const HEAD_START_SHARE = 1 / 50;
/** Beyond these, one list of the whole cluster is cheaper than many small ones. */
export const MAX_NODES = 30;

const ABOUT_ONE_PLACE: ReadonlySet<SignalKind> = new Set([
  'node-draining',
  'eviction-blocked',
  'scale-down-candidate',
  'scale-down-blocked',
  'scale-down-failed',
  'budget-created',
  'node-repairing',
  'node-written',
  'host-maintenance',
]);

const openIncidents = ({ incidents }: Occasion) => incidents.filter(isOpen);

/** GKE's record of the cluster holds its exclusions, and one of ours may land after its incident has closed. */
export const needsGkeCluster = (occasion: Occasion): boolean =>
  signalsIn(occasion.arrivals).some(({ kind }) => kind.startsWith('upgrade-')) ||
  occasion.incidents.some(({ actions }) =>
    actions.some((action) => isAboutPool(action) && (isUnderWay(action) || (action.until ?? 0) > occasion.now)),
  );

/** A pool is judged as a whole, but one node's drain is answered from that node alone. */
export function needsWholeCluster(occasion: Occasion, gke: GkeObservation): boolean {
  const signals = signalsIn(occasion.arrivals);
  if (signals.some(({ kind }) => kind === 'upgrade-scheduled' || kind === 'upgrade-available')) return true;
  const active = (gke.operations ?? []).filter(
    (operation) =>
      isActive(operation) && (isUpgrade(operation) || isPoolDeletion(operation)) && !isShortLived(gke, operation),
  );
  const known = new Set(
    occasion.incidents.flatMap(({ upgrade, notice }) => upgrade?.operations ?? notice?.operation ?? []),
  );
  if (active.some(({ id }) => !known.has(id))) return true;
  const isFollowing =
    active.some(isUpgrade) ||
    openIncidents(occasion).some(({ upgrade, summary }) => upgrade && (upgrade.pause ?? !summary));
  const isLocal =
    !occasion.isSweep &&
    occasion.arrivals.length === signals.length + seenIn(occasion.arrivals).length &&
    signals.every(({ kind }) => ABOUT_ONE_PLACE.has(kind));
  return isFollowing && !isLocal;
}

export function nodesInFocus(occasion: Occasion, nodes: Node[], gke: GkeObservation): Node[] {
  const named = new Set([
    ...signalsIn(occasion.arrivals).map(({ node }) => node),
    ...(gke.operations ?? []).filter(isActive).map(({ node }) => node),
    ...openIncidents(occasion).flatMap(({ stuckNodes, blockedDrains }) =>
      [...stuckNodes, ...blockedDrains].map(({ node }) => node),
    ),
  ]);
  // Blue-green cordons a whole pool at once, and only a refusal shows where its drain is.
  const blueGreen = new Set(gke.cluster?.pools.filter((pool) => pool.blueGreen).map(({ name }) => name));
  const busyPools = new Set(gke.operations?.filter(isActive).map(({ pool }) => pool));
  const isBeingDrained = ({ pool = '', ...node }: Node) =>
    !blueGreen.has(pool) &&
    (gke.operations ? busyPools.has(pool) : true) &&
    (isClaimedByGke({ ...node, pool }) || (node.cordoned && busyPools.has(pool)));
  const isDueMaintenance = (node: Node) => isUnderMaintenance(node) || maintenanceTime(node) !== undefined;
  return nodes.filter(
    (node) => named.has(node.name) || isClaimedByAutoscaler(node) || isBeingDrained(node) || isDueMaintenance(node),
  );
}

/** A person's cordon is no drain. */
export const isInDrain = (node: Node): boolean => hasTaint(node, HARD_TAINT) || (node.cordoned && isClaimedByGke(node));

/** Whether a drain that no pass has seen should be answered before the whole of a large cluster is read. */
export const deservesHeadStart = ({ knownDrains, hasGivenWay }: Occasion, nodes: Node[], focus: Node[]): boolean =>
  focus.length <= Math.max(nodes.length * HEAD_START_SHARE, hasGivenWay ? MAX_NODES : 0) &&
  focus.some((node) => isInDrain(node) && knownDrains?.includes(node.name) === false);

/** Tells whether a node that has changed since `nodes` were read deserves a head start. Undefined if none could. */
export function headStartTest(occasion: Occasion, nodes: Node[], focus: Node[], gke: GkeObservation) {
  const hasRoom = focus.length + 1 <= nodes.length * HEAD_START_SHARE;
  if (!hasRoom || !occasion.knownDrains) return undefined;
  const knownDrains = [...occasion.knownDrains, ...nodes.filter(isInDrain).map(({ name }) => name)];
  return (node: Node) => deservesHeadStart({ ...occasion, knownDrains }, nodes, nodesInFocus(occasion, [node], gke));
}

/** Those that signals or the follower name, or in which something of ours is unfinished. */
export function namespacesInFocus(occasion: Occasion): string[] {
  const named = signalsIn(occasion.arrivals).map(({ pod, budget }) => pod?.namespace ?? budget?.namespace);
  const unfinished = openIncidents(occasion).flatMap(({ kind, actions, approvals, risks }) =>
    kind === 'scale-down'
      ? [...actions.filter(isUnderWay), ...approvals.filter(isPending), ...risks]
      : actions.filter((action) => isUnderWay(action) && !actionNamed(action.name).isRoutine),
  );
  // Once an upgrade has its summary, sweeps stop reading the whole cluster, and its guards must be sought too.
  const leftOver = occasion.incidents.flatMap(({ closedAt, summary, actions }) =>
    closedAt === undefined && !summary ? [] : actions.filter(isUnderWay),
  );
  const changed = seenIn(occasion.arrivals).flatMap(({ namespaces }) => (namespaces === 'all' ? [] : namespaces));
  return [
    ...named,
    ...changed,
    ...(occasion.unsettled ?? []),
    ...[...unfinished, ...leftOver].map(({ subject }) => subject.namespace),
  ].filter((namespace) => namespace !== undefined);
}
