// Not modelled: preemption, limits on attached volumes, unbound and ephemeral claims, dynamic resource allocation,
// other schedulers, admission, and other workloads' replacements.
import { userBudgets } from '../../model/marks.js';
import type { Pod } from '../../model/objects.js';
import { replicaOwner } from '../../model/replica-owner.js';
import type { Workload } from '../../model/snapshot.js';
import { judgeBudget } from '../budget.js';
import { isReleased } from '../owners.js';
import { findRoom } from '../room.js';
import { ZONE } from '../room/fresh-nodes.js';
import { isLongRunning, workloadRule } from '../rule.js';
import type { Survey } from '../survey.js';
import { nodeBoundClaim, volumesOf } from '../volumes.js';

const MAX_PODS_TRIED = 6;

/** Replicas in one zone meet much the same obstacles, so one of each zone stands for the rest. */
function representatives(survey: Survey, { pods }: Workload): Pod[] {
  const placed = pods.filter((pod) => pod.node && !pod.terminating && !nodeBoundClaim(survey, pod));
  const byZone = new Map(placed.map((pod) => [survey.node(pod.node ?? '')?.labels[ZONE], pod]));
  return [...byZone.values()].slice(0, MAX_PODS_TRIED);
}

/** An upgrade replaces a node in its own zone, which is all that a pod on a zonal disk needs. */
const fitsOnUpgradedNode = (survey: Survey, pod: Pod): boolean =>
  volumesOf(survey, pod).some(({ volume }) => volume.nodeAffinity) &&
  findRoom(survey, pod, { evicted: true, freshNode: true }).verdict === 'fits';

/**
 * This goes by requests, taints, affinity, topology spread, host ports, bound volumes and quotas. `scan` assumes that a
 * pool can grow only on Autopilot.
 */
export const noRoom = workloadRule(
  { code: 'no-room', title: 'No other node fits the replacement', needs: ['nodes'] },
  (workload, survey, { canGrow }) => {
    if (workload.pods.length === 0) return undefined;
    // In mid-move, the replacement has already taken the room that it needed.
    if (!isLongRunning(workload) || workload.pods.some(isReleased)) return undefined;
    const pods = representatives(survey, workload);
    const unplaced = (evicted: boolean) =>
      pods.flatMap((pod) => {
        const node = survey.node(pod.node ?? '');
        const { verdict, reason } = findRoom(survey, pod, { evicted, freshNode: node !== undefined && canGrow(node) });
        return verdict === 'none' ? [{ pod, evidence: `${pod.name} (${reason})` }] : [];
      });

    const afterEviction = unplaced(true);
    const stranded = afterEviction.find(({ pod }) => !fitsOnUpgradedNode(survey, pod));
    if (stranded) {
      return {
        severity: 'warning',
        message: `No other node fits a replacement for ${stranded.evidence}.`,
        fix: 'Add a node that it fits, or let the pool add one by autoscaling or surge; otherwise loosen what is named.',
      };
    }
    if (afterEviction[0]) {
      return {
        severity: 'info',
        message: `Only a new node in the zone of its disk fits a replacement for ${afterEviction[0].evidence}.`,
        fix: 'None for an upgrade, which replaces each node in its own zone. Before any other drain, add a node there.',
      };
    }
    const beside = replicaOwner(workload.ref.kind) && unplaced(false)[0]?.evidence;
    if (!beside) return undefined;
    const isClosed = userBudgets(workload.budgets).some(
      (budget) => judgeBudget(survey, budget).allowedAtFullHealth === 0,
    );
    return {
      severity: workload.replicas === 1 || isClosed ? 'warning' : 'info',
      message: `A replacement fits only once the old pod has gone, so none can start ahead of the drain for ${beside}.`,
      fix: 'Leave room for one more pod than it has replicas: raise the quota, add a node or loosen what is named.',
    };
  },
);
