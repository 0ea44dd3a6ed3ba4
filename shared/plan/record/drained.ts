// Whether a risk of the last pass came true, now that its pods have gone.
import { isMove } from '../../actions/moving/conditions.js';
import { isServing } from '../../assess/health.js';
import { controllerRef } from '../../assess/owners.js';
import { lagsBehindBalancer } from '../../assess/traffic.js';
import type { Incident, Risk } from '../../model/incident.js';
import { keyOf, type Pod } from '../../model/objects.js';
import type { Workload } from '../../model/snapshot.js';
import { blockedDrainOf, isDraining } from '../../state/nodes.js';
import { policyOf } from '../../state/policy.js';
import type { State } from '../../state/state.js';
import { servingPods, settledAt } from '../../state/workloads.js';
import { recordLoss } from './losses.js';

const HARM_DONE: Record<Risk['harm'], (node: string) => string> = {
  dark: (node) => `Node ${node} was drained with all its Ready pods, and nothing made the drain wait.`,
  gap: (node) => `Node ${node} was drained before a pod elsewhere was seen to settle behind its load balancer.`,
  forced: (node) => `Its budget never opened, and GKE deleted it from ${node} when the time was up.`,
};

/** Returns the risk if it must be judged once more: nodes are listed before pods, so a cordon can show one pass late. */
export function recordLossIfDrained(state: State, incident: Incident, risk: Risk): Risk | undefined {
  const { survey, now } = state;
  const { subject, harm, node: nodeName, podUids } = risk;
  const workload = survey.workload(keyOf(subject));
  if (workload?.pods.some((pod) => podUids.includes(pod.uid) && !pod.terminating)) return undefined;
  // Its owner's own rollout, scaling or deletion is no drain.
  if (workload ? workload.replicas === 0 : subject.kind !== 'Pod') return undefined;
  const pool = state.upgrades.find((upgrade) => upgrade.incident === incident);
  const wasDrained =
    !survey.node(nodeName) ||
    isDraining(state, nodeName) ||
    survey.node(nodeName)?.cordoned === true ||
    (pool !== undefined && !pool.oldNodes.has(nodeName));
  const wasMoved = state.incidents
    .flatMap(({ actions }) => actions.filter(isMove))
    .some(({ ending, pods }) => ending?.state === 'done' && pods.some(({ uid }) => podUids.includes(uid)));
  const forcedAt = blockedDrainOf(incident, nodeName)?.forcedAt ?? Infinity;
  if (wasMoved || (harm === 'forced' && now < forcedAt)) return undefined;
  const done = wasDrained && (workload ? harmDone(state, workload, risk) : harm);
  if (done) recordLoss(state, incident, { subject, harm: done, pods: [], text: HARM_DONE[done](nodeName) });
  const isDark = !workload?.pods.some(isServing);
  return !wasDrained && isDark && !risk.isUnexplained ? { ...risk, isUnexplained: true } : undefined;
}

/** Another pod may have turned Ready, or settled, between the last pass and the drain. */
function harmDone(state: State, workload: Workload, risk: Risk): Risk['harm'] | undefined {
  const takenAt = whenTaken(workload, risk);
  if (risk.harm === 'forced' || takenAt === undefined) return risk.harm;
  const hadServedFor = (time: number) => servingPods(workload).some((pod) => settledAt(pod, time) <= takenAt);
  if (!hadServedFor(0)) return risk.harm;
  const isTooNew = lagsBehindBalancer(state.survey, workload) && !hadServedFor(policyOf(state, workload).settle);
  return isTooNew ? 'gap' : undefined;
}

/** Only a ReplicaSet replaces a pod in the moment of its eviction. */
export const newestPodAt = ({ pods }: Workload, atRisk: Pod[]): number | undefined =>
  atRisk.every((pod) => controllerRef(pod)?.kind === 'ReplicaSet')
    ? pods.reduce((newest, { createdAt = 0 }) => Math.max(newest, createdAt), 0)
    : undefined;

/**
 * A pod that is still stopping says when. Once all are gone, their first replacement does. A quota can make that one
 * late, so it may clear a gap, but never an outage.
 */
function whenTaken({ pods }: Workload, risk: Risk): number | undefined {
  const { node, podUids, newestPodAt: newest = Infinity } = risk;
  // A risk names only its first few pods.
  const served = (pod: Pod) => podUids.includes(pod.uid) || (pod.node === node && pod.ready);
  const deletions = pods.filter(served).flatMap(({ deletedAt }) => deletedAt ?? []);
  if (deletions.length > 0) return Math.max(...deletions);
  const creations = pods.flatMap(({ createdAt = 0 }) => (createdAt > newest ? createdAt : []));
  return creations.length > 0 ? Math.min(...creations) : undefined;
}
