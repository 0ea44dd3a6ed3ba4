// Whether a released pod can be spared, and how it goes back to its ReplicaSet without an outage.
import { z } from 'zod';
import { isServing } from '../../assess/health.js';
import { controllerRef } from '../../assess/owners.js';
import type { Survey } from '../../assess/survey.js';
import type { Ending } from '../../model/action.js';
import { markedPatch, restored, type Change } from '../../model/change.js';
import {
  markType,
  RELEASED,
  releaseOf,
  stampOnObject,
  type MarkOf,
  type Release,
  type Stamp,
} from '../../model/marks.js';
import { keyOf, nameOf, type Controller, type Pod } from '../../model/objects.js';
import { selects } from '../../model/selector.js';
import type { Workload } from '../../model/snapshot.js';
import { MINUTE } from '../../model/time.js';
import { DELETION_COST } from '../../model/well-known.js';
import { isDraining } from '../../state/nodes.js';
import type { State } from '../../state/state.js';
import { isHeldBack, isShortOfPods, ownedPods, releasedPods } from '../../state/workloads.js';
import { markedPods, unmark, type Finish } from '../action.js';
import { annotationsBeforeRelease, hashLabelOf } from './release.js';

export const RETURNED = markType('returned', stampOnObject.extend({ deletionCost: z.string().nullable() }));

/** If both pods are Ready when one is put back, its ReplicaSet then deletes the old one, not the replacement. */
const LOWEST_COST = '-1000';
const ADOPTION_WAIT = 5 * MINUTE;

export interface Move {
  workload: Workload;
  owner: Controller;
  pod: Pod;
  mark: Release;
}

const wanted = ({ owner, mark }: Move) => Math.min(owner.replicas, mark.ready);

/** In a fixed order, so that each of them can be judged alone. */
const releasedAndServing = ({ workload }: Move) =>
  releasedPods(workload)
    .filter(isServing)
    .sort((a, b) => a.name.localeCompare(b.name));

/** Counts the owner's Ready pods, not one replacement: rollouts and drains change which pod that is. */
export function isSpare(move: Move, replacements: Pod[]): boolean {
  const released = releasedAndServing(move);
  // Of several released pods, as many may go as have been made up for.
  const staying = released.slice(released.indexOf(move.pod) + 1);
  return replacements.length + staying.length >= wanted(move);
}

/** A ReplicaSet that adopts one pod too many deletes one without asking any budget: an unready one if it has any. */
export function canPutBack(survey: Survey, move: Move): boolean {
  const { workload, owner, pod, mark } = move;
  const isSameRevision = ({ labels }: Pod | Controller) => labels[hashLabelOf(mark)] === mark.hash;
  const replicaSet = survey
    .inNamespace('replicaSets', pod.namespace)
    .find((set) => !set.terminating && isSameRevision(set) && set.owners.some(({ uid }) => uid === owner.uid));
  if (!replicaSet) return false;
  if (!isServing(pod)) return true;
  // A pod that was just put back is in no workload until it is adopted, but its place is taken.
  const unadopted = survey
    .podsMatching(pod.namespace, replicaSet.selector)
    .filter((other) => !controllerRef(other) && isSameRevision(other));
  const ready = [...new Set([...ownedPods(workload), ...unadopted])].filter(isServing);
  const places = replicaSet.replicas - ready.filter(isSameRevision).length;
  const returning = releasedAndServing(move).filter((other) => releaseOf(other)?.hash === mark.hash);
  return returning.indexOf(pod) < places || ready.length + Math.max(0, places) >= wanted(move);
}

/** `kubectl delete --cascade=orphan` leaves the ReplicaSet running, and this may be its only Ready pod. */
export function isNeededByOrphanedSet(survey: Survey, pod: Pod, mark: Release): boolean {
  const replicaSet = survey.find('replicaSets', pod.namespace, `${mark.deployment}-${mark.hash}`);
  if (!replicaSet || replicaSet.terminating || replicaSet.owners.some(({ uid }) => uid === mark.deploymentUid))
    return false;
  return survey.podsMatching(pod.namespace, replicaSet.selector).filter(isServing).length < replicaSet.replicas;
}

export function putBack(pod: Pod, released: Release, now: number): Change {
  const { v, action, uid, hash } = released;
  const deletionCost = pod.annotations[DELETION_COST] ?? null;
  const mark: MarkOf<typeof RETURNED> = { v, action, since: now, until: now + ADOPTION_WAIT, uid, deletionCost };
  const patch = markedPatch(
    pod,
    { [RELEASED.annotation]: null, [RETURNED.annotation]: mark },
    {
      labels: { [hashLabelOf(released)]: hash },
      annotations: { ...annotationsBeforeRelease(pod, released), [DELETION_COST]: LOWEST_COST },
    },
  );
  return {
    call: 'patch-pod',
    name: 'put-back',
    text: `put pod ${nameOf(pod)} back under its ReplicaSet`,
    object: pod,
    patch,
  };
}

export const eviction = (pod: Pod): Change => ({
  call: 'evict',
  name: 'evict',
  text: `evict pod ${nameOf(pod)}`,
  object: pod,
});

/** With no ReplicaSet to return to, a pod that its budget holds needs a person. In a drain, that cannot wait. */
export function evictOwnerless(state: State, pod: Pod, { action: actionId, until }: Stamp, ending?: Ending): Finish[] {
  const isStuck = state.now > until + MINUTE || (isDraining(state, pod.node) && isHeldBack(state.survey, pod));
  const text = `Released pod ${nameOf(pod)} has no ReplicaSet to return to, and its eviction is refused. drainguard may not delete pods: please delete it.`;
  return [
    { actionId, change: eviction(pod), ending },
    ...(isStuck && !state.isUndo ? [{ actionId, stranded: pod, text }] : []),
  ];
}

/** Its ReplicaSet went just as it was put back, and nothing needs it. It would run for ever. */
function isOrphaned(survey: Survey, pod: Pod): boolean {
  const selecting = (sets: Controller[]) =>
    sets.filter(({ selector, terminating }) => !terminating && selects(selector, pod.labels));
  if (pod.owners.length > 0 || selecting(survey.inNamespace('replicaSets', pod.namespace)).length > 0) return false;
  const owners = [
    ...survey.inNamespace('deployments', pod.namespace),
    ...survey.inNamespace('rollouts', pod.namespace),
  ];
  return selecting(owners).every((owner) => {
    const workload = survey.workload(keyOf(owner));
    return !workload || !isShortOfPods(workload);
  });
}

/** The low deletion cost has done its job once the ReplicaSet has adopted the pod and shed its surplus. */
export function finishReturns(state: State): Finish[] {
  const { survey, now } = state;
  return markedPods(state, RETURNED).flatMap(({ pod, mark }): Finish[] => {
    if (isOrphaned(survey, pod)) return evictOwnerless(state, pod, mark);
    const replicaSet = survey.parentOf(pod);
    const siblings = survey
      .workloadOf(pod)
      ?.pods.filter((other) => !other.terminating && survey.parentOf(other) === replicaSet);
    if (now < mark.until && (!replicaSet || (siblings?.length ?? 0) > replicaSet.replicas)) return [];
    const change = unmark(pod, RETURNED, restored(pod, DELETION_COST, LOWEST_COST, mark.deletionCost));
    return [{ actionId: mark.action, change }];
  });
}
