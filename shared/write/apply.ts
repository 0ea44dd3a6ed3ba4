// The only code that writes to a cluster or to GKE.
import type { Change, ClusterChange, GkeChange } from '../model/change.js';
import type { EvictionAnswer } from '../model/eviction.js';
import { failedWith, OutsideError } from '../model/failure.js';
import { PAUSE_EXCLUSION } from '../model/gke.js';
import { keyOf } from '../model/objects.js';
import type { FollowUp } from '../model/plan.js';
import type { ClusterWriter } from '../ports/cluster.js';
import type { GkeWriter } from '../ports/gke.js';

class EvictionRefused extends OutsideError {
  constructor(readonly answer: EvictionAnswer) {
    super(answer.outcome === 'budget' ? 'busy' : 'unavailable', answer.message);
  }
}

export const apply = (writers: { cluster: ClusterWriter; gke: GkeWriter }, change: Change): Promise<void> =>
  'object' in change ? applyToCluster(writers.cluster, change) : applyToGke(writers.gke, change);

export async function applyToCluster(cluster: ClusterWriter, change: ClusterChange): Promise<void> {
  switch (change.call) {
    case 'patch-pod':
      return cluster.patchPod(change.object, change.patch, { dryRun: change.dryRun === true });
    case 'patch-node':
      return cluster.patchNode(change.object.name, change.patch);
    case 'create-budget':
      return cluster.createBudget(change.object.namespace, change.body);
    case 'patch-budget-status':
      return cluster.patchBudgetStatus(change.object, change.patch);
    case 'delete-budget':
      return cluster.deleteBudget(change.object).catch((error: unknown) => {
        if (!failedWith(error, 'not-found')) throw error;
      });
    case 'evict': {
      const answer = await cluster.evict(change.object);
      if (answer.outcome !== 'granted' && answer.outcome !== 'gone') throw new EvictionRefused(answer);
    }
  }
}

export function applyToGke(gke: GkeWriter, change: GkeChange): Promise<void> {
  switch (change.call) {
    case 'cancel':
      return gke.cancel(change.operation);
    case 'exclude':
      return gke.setExclusion(PAUSE_EXCLUSION, change);
    case 'unexclude':
      return gke.removeExclusion(PAUSE_EXCLUSION);
    case 'restart':
      return gke.upgradePool(change.pool, change.version);
  }
}

/** What takes the place of a follow-up that failed in this way, if anything does. */
export const fallbackFor = ({ actionId, otherwise }: FollowUp, error: unknown): FollowUp | undefined =>
  error instanceof EvictionRefused && otherwise?.on.includes(error.answer.outcome)
    ? { actionId, ...otherwise }
    : undefined;

/** A write that got no answer may have been made. */
export const surelyChangedNothing = (error: unknown): boolean =>
  error instanceof EvictionRefused ? error.answer.code !== 0 : !failedWith(error, 'unavailable');

/** The key of the object that a change writes. Empty for a call to GKE. */
export const targetOf = (change: Change): string => ('object' in change ? keyOf(change.object) : '');
