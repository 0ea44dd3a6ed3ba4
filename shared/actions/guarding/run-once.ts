// A guard over one pod that runs once, so that it can finish. It selects a label of its own, which no retry inherits.
import { isServing } from '../../assess/health.js';
import { isFinished } from '../../assess/pod-state.js';
import { runsOnce } from '../../assess/workloads.js';
import { done, undone, type Ending } from '../../model/action.js';
import { markedPatch } from '../../model/change.js';
import { GUARD, markType, stampOnObject } from '../../model/marks.js';
import { nameOf, type Pod } from '../../model/objects.js';
import type { FollowUp } from '../../model/plan.js';
import type { Workload } from '../../model/snapshot.js';
import { describeDuration } from '../../model/time.js';
import { blockedFor, disruptionOf, isDraining, isTakenByGke, upgradeAhead } from '../../state/nodes.js';
import { policyOf } from '../../state/policy.js';
import type { State } from '../../state/state.js';
import { markedPods, stampFor, unmark, type Proposal } from '../action.js';
import { latestRelease } from '../naming.js';
import { createOpenGuard, guardMark, guardRef } from './budget.js';

export const GUARDED = markType('guarded', stampOnObject);
export const GUARDED_LABEL = 'drainguard/guarded';

/** When the drain stops waiting for this pod. A drain that is not yet blocked counts as blocked from now. */
export function endOfWait(state: State, workload: Workload, pod: Pod): number {
  const drain = disruptionOf(state, pod);
  const waited = drain ? blockedFor(state, drain) : 0;
  return Math.min(state.now - waited + policyOf(state, workload).jobWait, latestRelease(state, [pod]));
}

export function guardRunOnce(state: State, workload: Workload): Proposal[] {
  const { now, survey, config } = state;
  if (!runsOnce(workload)) return [];
  return workload.pods.flatMap((pod): Proposal[] => {
    const incident = upgradeAhead(state, pod);
    const end = endOfWait(state, workload, pod);
    if (!incident || end <= now || !isServing(pod) || survey.budgetsOf(pod).length > 0) return [];
    const key = `guard ${pod.uid}`;
    const mark = { ...guardMark(state, workload, key), pod: pod.uid };
    const guard = guardRef(workload, pod);
    const labels = { [GUARDED_LABEL]: pod.uid };
    const selector = { matchLabels: labels, matchExpressions: [] };
    const marks = { [GUARDED.annotation]: { ...stampFor(state, key, mark.until), uid: pod.uid } };
    const wait = describeDuration(policyOf(state, workload).jobWait);
    return [
      {
        key,
        incident,
        trigger: { type: isDraining(state, pod.node) ? 'drain' : 'ahead' },
        subject: workload.ref,
        targetUid: pod.uid,
        node: pod.node,
        pods: [pod],
        reason: `It runs once, so the drain waits up to ${wait} for ${pod.name} to finish.`,
        question: `Make the drain wait up to ${wait} for ${nameOf(pod)} to finish? Otherwise its work is cut short.`,
        until: mark.until,
        changes: [
          {
            call: 'patch-pod',
            name: 'label',
            text: `label pod ${nameOf(pod)} for its guard`,
            object: pod,
            patch: markedPatch(pod, marks, { labels }),
          },
          ...createOpenGuard(guard, mark, selector, [pod], Math.min(end, now + config.timing.blockedDrain)),
        ],
      },
    ];
  });
}

export function endingOverPod(state: State, workload: Workload | undefined, pod: Pod | undefined): Ending | undefined {
  if (pod && isFinished(pod)) return done('finished', 'The pod has finished.');
  if (!workload || !pod || pod.terminating) return done('pod-gone', 'The pod is gone.');
  if (state.now >= endOfWait(state, workload, pod))
    return undone('job-wait', `The drain has waited as long as it may for ${pod.name} to finish.`);
  // With GKE unread and no record of an upgrade, one may be running all the same.
  const isInDanger = upgradeAhead(state, pod) ?? (isTakenByGke(state, pod) || !state.gke.operations);
  return isInDanger ? undefined : done('not-needed', 'No drain of this upgrade is left to wait for it.');
}

/** A pod's label goes after its guard. */
export const finishLabels = (state: State): FollowUp[] =>
  markedPods(state, GUARDED)
    .filter(({ pod }) => !state.survey.budgetsOf(pod).some((budget) => GUARD.of(budget)?.pod === pod.uid))
    .map(({ pod, mark }) => ({ actionId: mark.action, change: unmark(pod, GUARDED, {}, { [GUARDED_LABEL]: null }) }));
