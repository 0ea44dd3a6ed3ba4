import { isOverlap } from '../../model/eviction.js';
import { listOf } from '../../model/text.js';
import { describeDuration, SECOND } from '../../model/time.js';
import { rule, type Occurrence } from '../rule.js';
import { evictionWebhooks } from '../webhooks.js';

/** A healthy path answers within a second; the API server gives up after 34. */
const SLOW = 5 * SECOND;

/** A probe failed, or took 5 s. `scan` needs `--probe`. */
export const evictionPathBroken = rule(
  { code: 'eviction-path-broken', title: 'Evictions fail or are slow' },
  (survey, { probes }) =>
    probes.flatMap(({ namespace, pod, milliseconds, answer }): Occurrence[] => {
      const failed = answer.outcome === 'failed';
      if (!failed && (milliseconds < SLOW || answer.outcome === 'unknown')) return [];
      // budget-overlap reports the user's overlapping budgets. An overlap with a guard is no finding.
      if (isOverlap(answer)) return [];
      const webhooks = answer.webhook ? [answer.webhook] : evictionWebhooks(survey, namespace);
      const took = describeDuration(milliseconds);
      const result = failed
        ? `failed with ${answer.code} after ${took}, where GKE would delete the pod`
        : `took ${took} of the 34 s allowed`;
      const suspects = webhooks.length > 0 ? `; webhooks in its path: ${listOf(webhooks, 5)}` : '';
      return [
        {
          severity: failed ? 'critical' : 'warning',
          object: { kind: 'Pod', namespace, name: pod },
          message: `A dry-run eviction ${result}${suspects}.`,
          fix:
            webhooks.length > 0
              ? 'Repair those webhooks, or take pods/eviction out of their rules. Their timeouts must add up to well under 34 s.'
              : "No webhook that could be read matches evictions here: check the control plane's health and its logs.",
        },
      ];
    }),
);
