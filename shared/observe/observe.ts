import { isOurBudget, MARKED_LABEL } from '../model/marks.js';
import type { Node, Pod, Resource } from '../model/objects.js';
import { RESPONDER_RESOURCES } from '../model/resources.js';
import { isClaimedByAutoscaler, type Observation } from '../model/observation.js';
import type { Snapshot } from '../model/snapshot.js';
import type { ClusterReader, Watch } from '../ports/cluster.js';
import type { GkeReader } from '../ports/gke.js';
import {
  deservesHeadStart,
  headStartTest,
  MAX_NODES,
  namespacesInFocus,
  needsGkeCluster,
  needsWholeCluster,
  nodesInFocus,
  type Occasion,
} from './focus.js';
import { readUnlessUrgent } from './new-drain.js';
import { Gathering } from './read-cluster.js';
import { readGke } from './read-gke.js';

const AFTER_NODES = RESPONDER_RESOURCES.filter((resource) => resource !== 'nodes');
/** Beyond these, one list of the whole cluster is cheaper than many small ones. */
const MAX_NAMESPACES = 3;
/** But these grow with the cluster, and are listed whole only in a small one. */
const NUMEROUS = ['deployments', 'rollouts', 'replicaSets', 'jobs', 'budgets', 'services'];
/** How many other nodes are searched for room. Where none of them has any, a move is tried all the same. */
const SPARE_NODES = 8;

/**
 * Reads as little as answers the occasion. It never throws: what it could not read is in the result.
 * A head start answers only the nodes in focus, and leaves the whole cluster still to be read.
 * Undefined if a drain that deserves one began while the read `mayGiveWay`, and so ended it.
 */
export async function observe(
  readers: { cluster: ClusterReader; gke: GkeReader; watch?: Watch },
  occasion: Occasion,
  mayGiveWay = () => false,
): Promise<(Observation & { isHeadStart?: boolean }) | undefined> {
  const gathering = new Gathering(readers.cluster);
  const [nodes, gke] = await Promise.all([
    gathering.read('nodes'),
    readGke(readers.gke, occasion.incidents, needsGkeCluster(occasion)),
  ]);
  const takenAt = occasion.now;
  if (!nodes) {
    return {
      snapshot: gathering.snapshot({ takenAt, namespacesRead: new Set(), nodesRead: new Set() }),
      gke,
      hasAllMarks: false,
    };
  }
  const focus = nodesInFocus(occasion, nodes, gke);
  if (!needsWholeCluster(occasion, gke) && focus.length <= MAX_NODES)
    return { ...(await readAround(readers.cluster, gathering, focus, occasion)), gke };
  if (deservesHeadStart(occasion, nodes, focus)) {
    const urgent = { ...occasion, searchMarks: false, unsettled: [] };
    return { ...(await readAround(readers.cluster, gathering, focus, urgent)), gke, isHeadStart: true };
  }
  const deservesOne = headStartTest(occasion, nodes, focus, gke);
  if (readers.watch && deservesOne) {
    const isUrgent = (node: Node) => mayGiveWay() && deservesOne(node);
    const read = (signal: AbortSignal) => gathering.readAll(AFTER_NODES, undefined, signal);
    if (!(await readUnlessUrgent(readers.watch, isUrgent, read))) return undefined;
  } else await gathering.readAll(AFTER_NODES);
  const snapshot = gathering.snapshot({ takenAt, namespacesRead: 'all', nodesRead: 'all' });
  return { snapshot, gke, hasAllMarks: snapshot.unreadable.length === 0 };
}

/** Adds to the nodes the namespaces that matter now, and the pods of a few spare nodes. */
async function readAround(reader: ClusterReader, gathering: Gathering, focus: Node[], occasion: Occasion) {
  const { nodes } = gathering.lists;
  const scout = new Gathering(reader);
  const [marked, onFocus] = await Promise.all([occasion.searchMarks ? findMarked(scout) : [], podsOn(scout, focus)]);
  const visited = onFocus.filter(isEvictable).map(({ namespace }) => namespace);
  const namespaces = new Set([...namespacesInFocus(occasion), ...marked, ...visited]);
  await readNamespaces(gathering, [...namespaces], nodes.length);

  const { pods, claims } = gathering.lists;
  const others = pods.length > 0 ? spareNodes(nodes, focus, pods) : [];
  const [onOthers] = await Promise.all([podsOn(scout, others), claims.length > 0 && gathering.read('volumes')]);
  const outsiders = onOthers.filter(({ namespace }) => !namespaces.has(namespace));
  gathering.keep('pods', outsiders);
  gathering.unreadable.push(...scout.unreadable);
  const nodesRead = new Set(others.map(({ name }) => name));
  const snapshot = gathering.snapshot({ takenAt: occasion.now, namespacesRead: namespaces, nodesRead });
  return { snapshot, hasAllMarks: occasion.searchMarks && snapshot.unreadable.length === 0 };
}

/**
 * A consistent list of one node's pods can make etcd read every pod of the cluster. These only show which namespaces
 * to read and how full a node is, so the cache will do.
 */
async function podsOn(scout: Gathering, nodes: Node[]): Promise<Pod[]> {
  const lists = await Promise.all(nodes.map(({ name }) => scout.read('pods', { node: name, mayLag: true })));
  return lists.flatMap((pods) => pods ?? []);
}

/** Every marked object, with enough around it to take the change back. */
export async function observeMarks(reader: ClusterReader, now: number): Promise<Snapshot> {
  const scout = new Gathering(reader);
  const namespaces = [...new Set(await findMarked(scout))];
  const gathering = new Gathering(reader);
  gathering.unreadable.push(...scout.unreadable);
  await gathering.readAll(['nodes', 'pods', 'budgets', 'deployments', 'rollouts', 'replicaSets'], namespaces);
  return gathering.snapshot({ takenAt: now, namespacesRead: new Set(namespaces), nodesRead: new Set() });
}

async function findMarked(scout: Gathering): Promise<string[]> {
  const [pods = [], budgets = []] = await Promise.all([
    scout.read('pods', { hasLabel: MARKED_LABEL }),
    scout.read('budgets', { hasLabel: MARKED_LABEL }),
  ]);
  return [...pods, ...budgets.filter(isOurBudget)].map(({ namespace }) => namespace);
}

async function readNamespaces(gathering: Gathering, namespaces: string[], nodeCount: number): Promise<void> {
  if (namespaces.length === 0) return;
  const isListedWhole = (resource: Resource) =>
    namespaces.length > MAX_NAMESPACES &&
    resource !== 'pods' &&
    (!NUMEROUS.includes(resource) || namespaces.length >= nodeCount);
  const resources = AFTER_NODES.filter((resource) => resource !== 'volumes');
  await Promise.all(
    resources.map((resource) => gathering.readAll([resource], isListedWhole(resource) ? undefined : namespaces)),
  );
}

const isEvictable = (pod: Pod) => !pod.owners.some(({ kind }) => kind === 'DaemonSet' || kind === 'Node');

/** The likeliest homes for a replacement: open nodes of the same pools, and of those the newest, as a surge node is. */
function spareNodes(nodes: Node[], focus: Node[], pods: Pod[]): Node[] {
  const hosts = new Set(pods.map(({ node }) => node));
  const pools = new Set(
    (focus.length > 0 ? focus : nodes.filter(({ name }) => hosts.has(name))).map(({ pool }) => pool),
  );
  const rank = (node: Node) => Number(isClaimedByAutoscaler(node)) + 2 * Number(!pools.has(node.pool));
  return nodes
    .filter((node) => node.ready && !node.cordoned)
    .sort((a, b) => rank(a) - rank(b) || (b.createdAt ?? 0) - (a.createdAt ?? 0))
    .slice(0, SPARE_NODES);
}
