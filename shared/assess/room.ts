import { RELEASED } from '../model/marks.js';
import { Multimap } from '../model/multimap.js';
import type { Node, Pod } from '../model/objects.js';
import { REPLICA_OWNERS, replicaOwner } from '../model/replica-owner.js';
import { covers } from '../model/snapshot.js';
import { countOf } from '../model/text.js';
import { freshNodes } from './room/fresh-nodes.js';
import { CORDON_TAINT, meetsTerms, shortage, takenPort, untoleratedTaint, wantsNode } from './room/node-filters.js';
import { quotaShortage } from './room/quota.js';
import { Layout } from './room/layout.js';
import { topologyFilters, type Filter } from './room/topology.js';
import type { Survey } from './survey.js';
import { volumesOf } from './volumes.js';

interface RoomOptions {
  count?: number;
  /** The pool can grow. */
  freshNode?: boolean;
  /** The old pod goes first, as in a plain drain. By default it is released, and still there. */
  evicted?: boolean;
}

export interface Room {
  /** `unknown` when only nodes whose pods were not read might fit. */
  verdict: 'fits' | 'unknown' | 'none';
  /** Every node that was read and fits the first replacement. Empty when only a new node does. */
  readonly nodes: Node[];
  /** A clause. */
  reason: string;
}

function filterFor(layout: Layout, pod: Pod): Filter {
  const volumes = volumesOf(layout.survey, pod);
  const topology = topologyFilters(layout, pod);
  return (node) => {
    if (!node.ready) return 'not Ready';
    const taint = untoleratedTaint(pod.spec, node);
    if (taint) return taint === CORDON_TAINT ? 'cordoned' : `taint ${taint.key}`;
    if (!wantsNode(pod.spec, node)) return 'node selector or affinity';
    const distant = volumes.find(({ volume }) => !meetsTerms(volume.nodeAffinity, node));
    if (distant) return `out of reach of claim ${distant.claim}`;
    return (
      takenPort(pod.spec, () => layout.podsOn(node)) ??
      shortage(pod.spec, node, layout.usedOn(node)) ??
      topology.map((filter) => filter(node)).find(Boolean)
    );
  };
}

const HASH_LABELS = new Set(REPLICA_OWNERS.map(({ hashLabel }) => hashLabel));

function layoutFor(survey: Survey, pod: Pod, { count = 1, evicted = false }: RoomOptions): Layout {
  const siblings = count > 1 ? (survey.workloadOf(pod)?.pods ?? []) : [];
  const leaving = [pod, ...siblings.filter((other) => other !== pod && other.node === pod.node && !other.terminating)];
  const released = (old: Pod): Pod => ({
    ...old,
    labels: Object.fromEntries(Object.entries(old.labels).filter(([key]) => !HASH_LABELS.has(key))),
  });
  return new Layout(survey, new Map(leaving.slice(0, count).map((old) => [old, evicted ? undefined : released(old)])));
}

/** Adds a new node that the pod fits, or says why there is none. */
function grow(layout: Layout, pod: Pod, home: Node): Node | string {
  let reason = '';
  for (const node of freshNodes(layout.survey, home, layout.addedNodes.length + 1)) {
    layout.addedNodes.push(node);
    const obstacle = filterFor(layout, pod)(node);
    if (!obstacle) return node;
    layout.addedNodes.pop();
    reason ||= obstacle;
  }
  return reason;
}

function describeObstacles(nodes: Node[], filter: Filter): string {
  if (nodes.length === 0) return 'there is no other node';
  const obstacles = [...Multimap.of(nodes, filter)].sort(([, a], [, b]) => b.length - a.length);
  return obstacles
    .map(([obstacle = '', { length }]) => `${countOf(length, 'node')}: ${obstacle}`)
    .slice(0, 4)
    .join('; ');
}

/** Places the replacements one by one, as the scheduler does. Returns why one of them found no node. */
function obstacleTo(
  layout: Layout,
  pod: Pod,
  isOffered: (node: Node) => boolean,
  { count = 1, freshNode }: RoomOptions,
): string | undefined {
  const { nodes } = layout.survey.snapshot;
  const home = freshNode ? layout.nodeOf(pod) : undefined;
  for (let placed = 0; placed < count; placed++) {
    const filter = filterFor(layout, pod);
    const fits = (node: Node) => !filter(node);
    const found =
      nodes.find((node) => isOffered(node) && fits(node)) ??
      layout.addedNodes.find(fits) ??
      (home && grow(layout, pod, home));
    if (typeof found !== 'object') {
      const progress = placed > 0 ? `only ${placed} of ${count} fit; ` : '';
      return `${progress}${describeObstacles(nodes.filter(isOffered), filter)}${found ? `; a new node: ${found}` : ''}`;
    }
    layout.place(pod, found);
  }
  return undefined;
}

/** Could replacements for this pod be scheduled on nodes other than its own? */
export function findRoom(survey: Survey, pod: Pod, options: RoomOptions = {}): Room {
  const { nodes, nodesRead } = survey.snapshot;
  const quota = options.evicted ? undefined : quotaShortage(survey, pod, options.count ?? 1);
  if (quota) return { verdict: 'none', nodes: [], reason: quota };
  if (nodes.length === 0) return { verdict: 'unknown', nodes: [], reason: 'no node could be read' };

  const mark = RELEASED.of(pod);
  const owner = mark && replicaOwner(mark.kind);
  const replacement = owner ? { ...pod, labels: { ...pod.labels, [owner.hashLabel]: mark.hash } } : pod;
  const isOther = (node: Node) => node.name !== pod.node;
  const isRead = (node: Node) => covers(nodesRead, node.name) && isOther(node);
  const obstacleAmong = (isOffered: typeof isOther) =>
    obstacleTo(layoutFor(survey, pod, options), replacement, isOffered, options);
  const room = (verdict: Room['verdict'], reason: string): Room => ({
    verdict,
    reason,
    // On demand, since the verdict alone needs only the first node that fits.
    get nodes() {
      const filter = filterFor(layoutFor(survey, pod, options), replacement);
      return nodes.filter((node) => isRead(node) && !filter(node));
    },
  });

  const obstacle = obstacleAmong(isRead);
  if (!obstacle) return room('fits', 'another node has room');
  const certain = nodesRead === 'all' ? obstacle : obstacleAmong(isOther);
  return certain ? room('none', certain) : room('unknown', 'only nodes whose pods were not read might have room');
}
