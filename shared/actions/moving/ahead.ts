// A move off a node that still takes pods, so that the replacement must be steered.
import { isFailing } from '../../assess/health.js';
import { findRoom } from '../../assess/room.js';
import type { Action } from '../../model/action.js';
import { DISRUPTION_WORDS } from '../../model/disruption.js';
import type { Incident } from '../../model/incident.js';
import type { Node, Pod } from '../../model/objects.js';
import type { Workload } from '../../model/snapshot.js';
import { capitalised, itsReadyPodsAre } from '../../model/text.js';
import { DAY } from '../../model/time.js';
import { disruptionOf, sharedDisruption } from '../../state/nodes.js';
import { policyOf } from '../../state/policy.js';
import { hasLocalTraffic } from '../../state/serving.js';
import type { State } from '../../state/state.js';
import { actionsOn, ownedPods, releasedPods, servingPods } from '../../state/workloads.js';
import type { Proposal } from '../action.js';
import { hasLandedBack, isMove, isPinned, movesByItself, obstacleToMove } from './conditions.js';
import { alertWarning, release } from './release.js';
import { nodesToAvoid, steered } from './steering.js';

/** A replacement can land on another node that is going, and must not be chased round the pool. */
const MAX_A_DAY = 3;

/** The pod to move, if a node that is going holds all of the workload's Ready pods, or one that a `paused` upgrade will take. */
export function exposedPod(state: State, workload: Workload, paused?: Incident) {
  const serving = servingPods(workload);
  const [pod] = serving;
  const node = state.survey.node(pod?.node ?? '');
  const isLocal = hasLocalTraffic(workload);
  const isGoing = (other: Pod) => disruptionOf(state, other) !== undefined;
  // A balancer that sends only to nodes with a pod drops each node as its drain begins, and several may begin at once.
  const disruption = sharedDisruption(state, isLocal && serving.every(isGoing) ? serving.slice(0, 1) : serving);
  const incident = disruption?.incident ?? (serving.every((other) => other.node === pod?.node) ? paused : undefined);
  if (!pod || !node || !incident || disruption?.stage === 'draining' || releasedPods(workload).length > 0)
    return undefined;
  // A pod that is starting elsewhere is about to do the same job.
  const isElsewhere = (other: Pod) => other.node !== pod.node && !(isLocal && isGoing(other));
  if (ownedPods(workload).some((other) => isElsewhere(other) && !isFailing(other, state.now))) return undefined;
  if (isLeftAlone(state, workload, node) || obstacleToMove(state, workload, pod)) return undefined;
  const { fate } = DISRUPTION_WORDS[disruption?.kind ?? 'surge'];
  const where = serving.every((other) => other.node === pod.node)
    ? `${capitalised(itsReadyPodsAre(serving.length))} on ${node.name}, which ${fate}`
    : 'Its pods are all on nodes that are going, which its load balancer drops as their drains begin';
  const needsNode = findRoom(state.survey, pod).verdict === 'none' ? ' It needs a node that is yet to be added.' : '';
  const { source } = policyOf(state, workload).move;
  const by =
    movesByItself(state, workload) && source !== 'the default' ? ` It moves unasked because of ${source}.` : '';
  const stays = isLocal ? ' Its traffic is node-local, so the old pod may stay until the first drains have begun.' : '';
  return { pod, incident, where, reason: `${where}.${needsNode}${stays}${by}${alertWarning(workload)}` };
}

function isLeftAlone(state: State, workload: Workload, node: Node): boolean {
  const recent = actionsOn(state, workload).filter(
    (action) =>
      isMove(action) &&
      (action.trigger.type === 'ahead' || action.approval !== undefined) &&
      ['done', 'undone', 'denied'].includes(action.state) &&
      state.now < action.startedAt + DAY,
  );
  const isBack = (action: Action) =>
    hasLandedBack(action) || (action.state === 'done' && action.node === node.name && workload.replicas === 1);
  // Only a move ahead keeps local traffic, so it is worth another try.
  const isFinal = (action: Action) => (isBack(action) ? !hasLocalTraffic(workload) : action.state !== 'done');
  return recent.length >= MAX_A_DAY || recent.some(isFinal);
}

export function moveAhead(
  state: State,
  workload: Workload,
  {
    pod,
    incident,
    reason,
    question,
    mustAsk = false,
  }: Pick<Proposal, 'incident' | 'reason' | 'question' | 'mustAsk'> & { pod: Pod },
): Proposal {
  const key = `ahead ${pod.uid}`;
  const { change, until } = release(state, workload, pod, key, 'spread');
  // Hundreds may wait for a place, and the search for room is the dearest part of a pass.
  const changes = () => {
    const avoided = nodesToAvoid(state, workload, pod);
    return avoided ? steered(state, key, change, avoided) : 'later';
  };
  const target = { subject: workload.ref, targetUid: pod.uid, node: pod.node, pods: [pod] };
  const asking = isPinned(pod)
    ? { mustAsk: true, question: `${question} It is marked safe-to-evict: "false", so GKE may keep it for days.` }
    : { mustAsk, question };
  return { ...target, ...asking, key, trigger: { type: 'ahead' }, incident, reason, until, changes };
}
