// How a move ends. It goes by the pod's mark and the live cluster alone, so it needs no stored state.
import { isServing, isStartingSlowly } from '../../assess/health.js';
import { isFinished } from '../../assess/pod-state.js';
import { done, undone, type Ending, type Outcome } from '../../model/action.js';
import { RELEASED, releaseOf, type Release } from '../../model/marks.js';
import { nameOf, type Pod } from '../../model/objects.js';
import type { FollowUp } from '../../model/plan.js';
import { describeDuration, SECOND } from '../../model/time.js';
import { isDraining } from '../../state/nodes.js';
import { policyOf } from '../../state/policy.js';
import type { State } from '../../state/state.js';
import { hasSettled, isHeldBack, ownedPods } from '../../state/workloads.js';
import { markedPods, unmark, type Finish } from '../action.js';
import { LANDED_BACK } from './conditions.js';
import {
  canPutBack,
  eviction,
  evictOwnerless,
  isNeededByOrphanedSet,
  isSpare,
  putBack,
  type Move,
} from './put-back.js';
import { annotationsBeforeRelease, hashLabelOf } from './release.js';
import { couldAllBeDropped } from './standby.js';

export const finishReleases = (state: State): Finish[] =>
  markedPods(state, RELEASED).flatMap(({ pod, mark }) => {
    if (releaseOf(pod)) return finishRelease(state, pod, mark);
    // Someone has given it its hash back.
    const change = unmark(pod, RELEASED, annotationsBeforeRelease(pod, mark));
    return hashLabelOf(mark) in pod.labels ? [{ actionId: mark.action, change }] : [];
  });

function finishRelease(state: State, pod: Pod, mark: Release): Finish[] {
  const { survey, now, isUndo } = state;
  const actionId = mark.action;
  const kind = mark.kind ?? 'Deployment';
  const evict = (ending: Ending, otherwise?: FollowUp['otherwise']) =>
    otherwise ? [{ actionId, change: eviction(pod), ending, otherwise }] : evictOwnerless(state, pod, mark, ending);
  const giveUp = ({ code, text }: Outcome): Finish[] => [
    { actionId, change: putBack(pod, mark, now), ending: undone(code, `${text} The pod was put back.`) },
  ];

  if (isFinished(pod)) return evict(done('stopped', 'The old pod had stopped, and was removed.'));
  const workload = survey.workloadOf(pod);
  const owner = workload?.controller;
  if (!workload || owner?.uid !== mark.deploymentUid) {
    return isNeededByOrphanedSet(survey, pod, mark)
      ? giveUp({ code: 'owner-deleted', text: `Its ${kind} was deleted without its pods.` })
      : evict(done('owner-deleted', `Its ${kind} was deleted, so the old pod was evicted.`));
  }
  const move = { workload, owner, pod, mark };
  const isReturnSafe = canPutBack(survey, move);
  if (owner.replicas === 0 && isReturnSafe)
    return giveUp({ code: 'scaled-to-zero', text: `The ${kind} was scaled to zero.` });

  const owned = ownedPods(workload);
  const settle = isUndo ? 0 : Math.max(policyOf(state, workload).settle, owner.minReadySeconds * SECOND);
  const settled = owned.filter((other) => hasSettled(other, now, settle));
  if (isSpare(move, settled)) {
    const isOverdue = isUndo || now >= mark.until;
    const isStandby = isServing(pod) && !isDraining(state, pod.node) && couldAllBeDropped(state, workload, settled);
    if ((isStandby || isHeldBack(survey, pod)) && !isOverdue) return [];
    const removed = done('replaced', 'Its replacement was Ready and had settled, so the old pod was removed.');
    return evict(unlessLandedBack(move, removed), isReturnSafe ? handBack(state, move, isOverdue) : undefined);
  }
  // Putting it back now would delete a Ready pod at once, where a little patience costs nothing.
  if (isSpare(move, owned.filter(isServing))) return [];

  const why = whyGiveUp(state, move);
  if (!why) return [];
  if (isReturnSafe) return giveUp(why);
  const next = isUndo ? 'Run undo again once they are.' : 'It is evicted once they are.';
  const text = `${why.text} Pod ${nameOf(pod)} stays released, because it cannot safely go back while too few others are Ready. ${next}`;
  return [{ actionId, stranded: pod, text }];
}

/** A pod that cannot be evicted goes back to its ReplicaSet, which then deletes it. A refusal is waited out first. */
function handBack({ survey, now, isUndo }: State, move: Move, isOverdue: boolean): FollowUp['otherwise'] {
  const why = isHeldBack(survey, move.pod) ? 'its budget never opened' : 'it could not be evicted';
  const text = `Its replacement was Ready, but ${why}. The old pod went back to its ReplicaSet, as a surplus to remove.`;
  return {
    on: ['failed', ...(isOverdue ? (['budget', 'denied'] as const) : []), ...(isUndo ? (['unknown'] as const) : [])],
    change: putBack(move.pod, move.mark, now),
    ending: unlessLandedBack(move, done('handed-back', text)),
  };
}

const SAME_NODE: Outcome = {
  code: LANDED_BACK,
  text: 'The replacement landed on the same node, so the move gained nothing.',
};

const unlessLandedBack = (move: Move, ending: Ending): Ending =>
  isReplacementHere(move) ? { ...ending, outcome: SAME_NODE } : ending;

function isReplacementHere({ workload, owner, pod, mark }: Move): boolean {
  const owned = ownedPods(workload);
  const here = owned.filter(({ node }) => node === pod.node).length;
  return mark.purpose === 'spread' && here > mark.stayed && owned.length - here + mark.stayed < owner.replicas;
}

function whyGiveUp({ now, isUndo }: State, move: Move): Outcome | undefined {
  const { workload, owner, mark } = move;
  const failure = owner.status?.replicaFailure;
  if (isReplacementHere(move)) return SAME_NODE;
  if (failure) return { code: 'cannot-create', text: `No replacement can be created: ${failure}.` };
  if (isUndo) return { code: 'undo', text: 'A person took the move back.' };
  // A second try would have to start from the beginning, with less of the drain's hour left.
  if (now < mark.until || ownedPods(workload).some((other) => isStartingSlowly(other, now))) return undefined;
  const text = `No replacement was Ready within ${describeDuration(mark.until - mark.since)}: ${whyNotReady(ownedPods(workload))}.`;
  return { code: 'deadline', text };
}

function whyNotReady(owned: Pod[]): string {
  const waiting = owned.find(({ ready }) => !ready);
  if (!waiting) return 'none was created';
  return waiting.node === undefined
    ? 'no node had room for it'
    : `it is on ${waiting.node}, ${waiting.waitingReasons[0] ?? 'not Ready'}`;
}
