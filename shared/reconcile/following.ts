import type { ClusterConfig } from '../config/config.js';
import { follow, type Following } from '../follow/follow.js';
import type { Services } from '../ports/services.js';
import type { Reconcile } from './reconcile.js';

/** Joins the follower to the passes that it wakes. It waits for neither Slack nor a probe until it has ended. */
export async function followAndReconcile(
  services: Services,
  reconcile: Reconcile,
  cluster: ClusterConfig,
  stop: AbortSignal | undefined,
): Promise<void> {
  const inHand = new Set<Promise<unknown>>();
  const wake: Following['wake'] = (options) =>
    new Promise<boolean>((onPassed) => {
      const work = reconcile([cluster], 'arrival', { ...options, onPassed });
      inHand.add(work);
      void work.finally(() => inHand.delete(work));
    });
  await follow({ services, cluster, wake, stop });
  await Promise.all(inHand);
}
