// `allow-eviction`: annotate a pod that keeps the autoscaler from its node, so that it may be evicted.
import { z } from 'zod';
import { controllerRef } from '../assess/owners.js';
import { localVolumes } from '../assess/volumes.js';
import { undone } from '../model/action.js';
import { markedPatch, restored } from '../model/change.js';
import { markType, stampOnObject } from '../model/marks.js';
import { nameOf, type Pod } from '../model/objects.js';
import type { Workload } from '../model/snapshot.js';
import { listOf } from '../model/text.js';
import { DAY } from '../model/time.js';
import { SAFE_TO_EVICT, SAFE_TO_EVICT_VOLUMES } from '../model/well-known.js';
import type { State } from '../state/state.js';
import { isBudgetClosed, podsToUnblock } from '../state/stuck-nodes.js';
import { markedPods, stampFor, tellOutcome, tracesOnPods, unmark, type ActionModule, type Proposal } from './action.js';

const ANNOTATIONS = { 'safe-to-evict': SAFE_TO_EVICT, 'safe-to-evict-local-volumes': SAFE_TO_EVICT_VOLUMES };

export const EVICTABLE = markType(
  'evictable',
  stampOnObject.extend({
    annotation: z.enum(['safe-to-evict', 'safe-to-evict-local-volumes']),
    was: z.string().nullable(),
    set: z.string(),
  }),
);

export const allowEviction: ActionModule = {
  name: 'allow-eviction',
  byDefault: 'approve',
  wording: {
    verb: 'allow the eviction of',
    doing: 'Allowing the eviction of',
    done: 'Allowed the eviction of',
    button: 'Allow eviction',
    begun: (subject) => `Letting the autoscaler evict ${subject}.`,
    ended: tellOutcome,
  },
  rights: { calls: ['patch-pod'], podAnnotations: [EVICTABLE.annotation, ...Object.values(ANNOTATIONS)] },
  forWorkload: [
    (state, workload) =>
      podsToUnblock(state, workload)
        // "true" only hides a budget from the autoscaler's planning: the eviction is refused all the same.
        .filter(({ pod }) => !isBudgetClosed(state, pod))
        .flatMap(({ pod, cause }) => proposal(state, workload, pod, cause) ?? []),
  ],
  marks: [EVICTABLE],
  traces: tracesOnPods('allow-eviction', EVICTABLE),
  finish: (state) =>
    markedPods(state, EVICTABLE)
      .filter(({ mark }) => state.isUndo || state.now >= mark.until)
      .map(({ pod, mark }) => ({
        actionId: mark.action,
        change: unmark(pod, EVICTABLE, restored(pod, ANNOTATIONS[mark.annotation], mark.set, mark.was)),
        ending: undone('not-evicted', 'The pod was not evicted, and its annotation was taken back.'),
      })),
};

function proposal(state: State, workload: Workload, pod: Pod, cause: string): Proposal | undefined {
  const volumes = localVolumes(pod);
  const isBare = !controllerRef(pod);
  const isForVolumes = cause === 'has.local.storage' && volumes.length > 0;
  if (!isForVolumes && !(cause === 'not.backed.by.controller' && isBare)) return undefined;
  const annotation = isForVolumes ? 'safe-to-evict-local-volumes' : 'safe-to-evict';
  const [was, set] = [pod.annotations[ANNOTATIONS[annotation]] ?? null, isForVolumes ? volumes.join(',') : 'true'];
  if (was === set) return undefined;

  const destroyed = [
    ...(isBare ? ['the pod for good, since nothing recreates it'] : []),
    ...(volumes.length > 0 ? [`the data in ${listOf(volumes)}`] : []),
  ].join(', and ');
  const key = `allow-eviction ${pod.uid}`;
  const mark = { ...stampFor(state, key, state.now + DAY), uid: pod.uid, annotation, was, set };
  const patch = markedPatch(pod, { [EVICTABLE.annotation]: mark }, { annotations: { [ANNOTATIONS[annotation]]: set } });
  const text = `let the autoscaler evict pod ${nameOf(pod)}`;
  return {
    key,
    trigger: { type: 'ahead' },
    incident: state.scaleDown,
    subject: workload.ref,
    targetUid: pod.uid,
    node: pod.node,
    pods: [pod],
    reason: `It keeps the autoscaler from removing ${pod.node ?? 'its node'}. Eviction destroys ${destroyed}.`,
    question: `Let the autoscaler evict ${nameOf(pod)} and remove ${pod.node ?? 'its node'}? Eviction destroys ${destroyed}.`,
    until: mark.until,
    changes: [{ call: 'patch-pod', name: 'allow-eviction', text, object: pod, patch }],
  };
}
