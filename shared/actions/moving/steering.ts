// Short-lived taints that keep a replacement off the nodes that are going.
import { findRoom } from '../../assess/room.js';
import { markedPatch, type Change } from '../../model/change.js';
import { markType, releaseOf, stampOnObject, type MarkOf } from '../../model/marks.js';
import type { Node, Pod } from '../../model/objects.js';
import { hasTaint } from '../../model/observation.js';
import type { FollowUp } from '../../model/plan.js';
import { covers, type Workload } from '../../model/snapshot.js';
import { MINUTE } from '../../model/time.js';
import { HARD_TAINT } from '../../model/well-known.js';
import { isDraining } from '../../state/nodes.js';
import type { State } from '../../state/state.js';
import { ownedPods } from '../../state/workloads.js';
import { stampFor } from '../action.js';
import { trialOf, type ReleaseChange } from './release.js';
import { needsStandby } from './standby.js';

export const STEERED = markType('steered', stampOnObject);
const TAINT = 'drainguard/steer';
const LIFETIME = 2 * MINUTE;
const MAX_STEERED = 25;

function nodesAboutToBeSteered({ admitted }: State) {
  const changes = admitted.flatMap((start) => start.changes);
  return new Set(changes.flatMap((change) => (change.call === 'patch-node' ? change.object : [])));
}

export const takesPods = (node: Node): boolean => !node.cordoned && !hasTaint(node, HARD_TAINT);

/** A pass for one drain reads the pods of only a few nodes, and any other may have room too. */
const unreadNodes = ({ survey: { snapshot } }: State, source: Node) =>
  snapshot.nodes.filter((node) => node !== source && takesPods(node) && !covers(snapshot.nodesRead, node.name));

/** Undefined while the replacement has nowhere better to go. A taint that every node has would steer nothing. */
export function nodesToAvoid(state: State, workload: Workload, pod: Pod): Node[] | undefined {
  const source = state.survey.node(pod.node ?? '');
  if (!source) return undefined;
  const aboutToBeSteered = nodesAboutToBeSteered(state);
  const fitting = findRoom(state.survey, pod).nodes;
  const isGoing = ({ name }: Node) => state.disruptions.has(name);
  const open = fitting.filter(
    (node) => !hasTaint(node, TAINT) && !aboutToBeSteered.has(node) && !isDraining(state, node.name),
  );
  const own = takesPods(source) ? [source] : [];
  if (open.some((node) => !isGoing(node))) {
    const known = [...own, ...fitting.filter(isGoing)];
    const all = [...known, ...unreadNodes(state, source).filter(isGoing)];
    // Where it cannot taint them all, more taints would only delay the move.
    return all.length <= MAX_STEERED ? all : known.slice(0, MAX_STEERED);
  }
  const isUsed = ({ name }: Node) => workload.pods.some(({ node }) => node === name);
  const isWorthIt =
    (workload.replicas > 1 && workload.pods.every(({ node }) => node === pod.node)) || needsStandby(state, workload);
  return isWorthIt && !open.every(isUsed) ? [...own, ...fitting.filter(isUsed)] : undefined;
}

/** A merge patch replaces the whole list of taints, which is safe only because it names the version that was read. */
function taintPatch(node: Node, mark: MarkOf<typeof STEERED> | null) {
  const taints = [
    ...node.taints.filter(({ key }) => key !== TAINT),
    ...(mark ? [{ key: TAINT, effect: 'PreferNoSchedule' }] : []),
  ];
  return { ...markedPatch(node, { [STEERED.annotation]: mark }), spec: { taints } };
}

/**
 * The dry run keeps nodes from being tainted for a release that would fail. A taint that is there already is written
 * again, for its new end time. A move that `cannotWait` goes on past a node that has just changed or gone.
 */
export function steered(
  state: State,
  key: string,
  release: ReleaseChange,
  avoided: Node[],
  { cannotWait = false } = {},
): Change[] {
  if (avoided.length === 0) return [release];
  const steer = (node: Node): Change => ({
    call: 'patch-node',
    name: 'steer',
    text: `steer new pods away from node ${node.name}`,
    object: node,
    patch: taintPatch(node, { ...stampFor(state, key, state.now + LIFETIME), uid: node.uid }),
    // Autopilot or older RBAC may refuse it, and the scheduler may choose well all the same.
    tolerates: cannotWait ? ['denied', 'forbidden', 'conflict', 'not-found'] : ['denied', 'forbidden'],
  });
  return [trialOf(release), ...avoided.map(steer), release];
}

export function finishSteering(state: State): FollowUp[] {
  const { survey, coverage, now, isUndo } = state;
  // Taking a taint off would delay the move that wants it by a pass.
  const aboutToBeSteered = nodesAboutToBeSteered(state);
  const awaitsScheduler = (pod: Pod) => {
    const workload = releaseOf(pod) && survey.workloadOf(pod);
    return workload && ownedPods(workload).filter(({ node }) => node !== undefined).length < workload.replicas;
  };
  const isNeeded = !isUndo && (!coverage.hasAllMarks || coverage.pods.some(awaitsScheduler));
  return survey.snapshot.nodes.flatMap((node): FollowUp[] => {
    const mark = STEERED.of(node);
    if (aboutToBeSteered.has(node) || (mark ? isNeeded && now < mark.until : !hasTaint(node, TAINT))) return [];
    const text = `take the steering taint off node ${node.name}`;
    const change: Change = { call: 'patch-node', name: 'unsteer', text, object: node, patch: taintPatch(node, null) };
    return [{ actionId: mark?.action ?? '', change }];
  });
}
