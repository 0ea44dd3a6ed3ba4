// The day's list of nodes that the autoscaler cannot remove. A line stays for as long as the cluster bears it out.
import { EVICTABLE } from '../../actions/allow-eviction.js';
import { obstacleToMove } from '../../actions/moving/conditions.js';
import { controllerRef } from '../../assess/owners.js';
import type { StuckNode } from '../../model/incident.js';
import { HELD, releaseOf } from '../../model/marks.js';
import { nameOf, refOf, type Pod } from '../../model/objects.js';
import type { Signal } from '../../model/signal.js';
import { SAFE_TO_EVICT } from '../../model/well-known.js';
import type { State } from '../../state/state.js';
import { blockingPod, isBudgetClosed, podCauseOf } from '../../state/stuck-nodes.js';

const MAX_LINES = 25;
const EXPLANATIONS = new Map([
  ['has.local.storage', 'uses local storage'],
  ['not.backed.by.controller', 'has no controller'],
  ['not.enough.pdb', 'has a budget that allows no eviction'],
  ['not.safe.to.evict.annotation', 'is annotated safe-to-evict: "false"'],
  ['kube.system.unmovable', 'is in kube-system and has no budget'],
  ['controller.not.found', 'has lost its controller'],
]);

export function recordStuckNodes(state: State): void {
  const { scaleDown } = state;
  const reported = state.signals.flatMap((signal) => reportedBy(state, signal) ?? []);
  const identity = ({ node, reason, pod }: StuckNode) => `${node} ${reason} ${pod?.name ?? ''}`;
  // The first report stands, so that repeats do not change the message.
  const merged = new Map([...reported, ...scaleDown.stuckNodes].map((stuck) => [identity(stuck), stuck]));
  scaleDown.stuckNodes = [...merged.values()]
    .flatMap((stuck) => asItStands(state, stuck) ?? [])
    .sort((a, b) => a.at - b.at || identity(a).localeCompare(identity(b)))
    .slice(0, MAX_LINES);
}

function reportedBy(state: State, { kind, node = '', pod: named, reason = '' }: Signal): StuckNode | undefined {
  const pod = state.survey.podsOn(node).find(({ name }) => name === named?.name);
  const line = { node, reason, pod: pod && refOf(pod), at: state.now };
  if (kind === 'scale-down-failed') {
    const why = pod
      ? `it could not evict ${nameOf(pod)}`
      : reason.replace('scale.down.error.', '').replaceAll('.', ' ');
    return { ...line, text: `The autoscaler gave up on it: ${why}.` };
  }
  const cause = podCauseOf(line);
  return kind === 'scale-down-blocked' && pod && cause !== undefined
    ? { ...line, text: describe(state, pod, cause) }
    : undefined;
}

function asItStands(state: State, stuck: StuckNode): StuckNode | undefined {
  if (!state.survey.node(stuck.node)) return undefined;
  const cause = podCauseOf(stuck);
  if (cause === undefined || !state.coverage.includes(stuck.pod ?? {})) return stuck;
  const pod = blockingPod(state, stuck);
  return pod && stillBlocks(state, pod, cause) ? { ...stuck, text: describe(state, pod, cause) } : undefined;
}

function stillBlocks(state: State, pod: Pod, cause: string): boolean {
  // Our own hold or release blocks the autoscaler on purpose.
  if (HELD.of(pod) ?? releaseOf(pod)) return false;
  const safeToEvict = pod.annotations[SAFE_TO_EVICT];
  switch (cause) {
    case 'not.enough.pdb':
      return isBudgetClosed(state, pod);
    case 'not.safe.to.evict.annotation':
      return safeToEvict === 'false';
    case 'not.backed.by.controller':
      return safeToEvict !== 'true' && !controllerRef(pod);
    default:
      return safeToEvict !== 'true' && !EVICTABLE.of(pod);
  }
}

function describe(state: State, pod: Pod, cause: string): string {
  const workload = cause === 'not.enough.pdb' ? state.survey.workloadOf(pod) : undefined;
  const obstacle = workload && obstacleToMove(state, workload, pod);
  const why = obstacle ? ` It cannot move: ${obstacle.text}.` : '';
  return `${nameOf(pod)} ${EXPLANATIONS.get(cause) ?? `blocks it (${cause})`}.${why}`;
}
