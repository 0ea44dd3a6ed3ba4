// Pods and endpoints are not read at the same instant, so one finding may be a race.
import { Multimap } from '../../model/multimap.js';
import { keyOf, type EndpointSlice } from '../../model/objects.js';
import { covers } from '../../model/snapshot.js';
import { listOf } from '../../model/text.js';
import { isFinished } from '../pod-state.js';
import { rule, sourceOf, type Occurrence } from '../rule.js';
import type { Survey } from '../survey.js';
import { ownerOfSlice } from '../traffic.js';

const FIX =
  'If a second scan still shows it, remove the address from its endpoints, or repair the controller that writes them.';

function staleness(
  survey: Survey,
  namespace: string,
  endpoint: EndpointSlice['endpoints'][number],
): string | undefined {
  const pod = survey.find('pods', namespace, endpoint.pod ?? '');
  const knowsPods = survey.snapshot.origin === 'cluster';
  if (knowsPods && endpoint.pod && (!pod || isFinished(pod))) return `pod ${endpoint.pod} is gone`;
  if (!endpoint.node || survey.snapshot.nodes.length === 0) return undefined;
  const node = survey.node(endpoint.node);
  if (!node) return `node ${endpoint.node} is gone`;
  // A pod that still runs on a cordoned node has not been drained yet, and its endpoint is right.
  return node.cordoned && pod?.node !== node.name ? `node ${node.name} is drained` : undefined;
}

/** Scan again before you act on it. */
export const staleEndpoint = rule(
  { code: 'stale-endpoint', title: 'An endpoint points at something that is gone' },
  (survey) => {
    const stale = survey.snapshot.endpointSlices
      .filter(
        ({ namespace }) => covers(survey.snapshot.namespacesRead, namespace) && survey.couldRead('pods', namespace),
      )
      .flatMap((slice) =>
        slice.endpoints.flatMap((endpoint) => {
          const why = endpoint.ready && staleness(survey, slice.namespace, endpoint);
          return why ? [{ slice, address: `${endpoint.address} (${why})` }] : [];
        }),
      );
    const byOwner = Multimap.of(stale, ({ slice }) => keyOf(ownerOfSlice(slice)));
    return [...byOwner.values()].flatMap((group): Occurrence[] => {
      const slice = group[0]?.slice;
      if (!slice) return [];
      const message = `It still sends traffic to ${listOf([...new Set(group.map(({ address }) => address))])}.`;
      return [{ severity: 'warning', object: ownerOfSlice(slice), message, fix: FIX, ...sourceOf(slice) }];
    });
  },
);
