import { z } from 'zod';
import { isOverlap, type EvictionAnswer } from '../../model/eviction.js';
import { readEvictionAnswer } from '../eviction-answer.js';
import { itemsOf, maybe, objectName, type SignalDraft } from './fields.js';
import { drainerOf, httpStatusOf, isDryRun, targetOf, type KubernetesCall } from './kubernetes-call.js';

const validName = maybe(objectName);
const refusal = maybe(z.object({ details: z.object({ causes: itemsOf(z.object({ message: z.string() })) }) }));

/** A real eviction in a drain by GKE or the autoscaler, whatever its answer. */
export function drainEviction(call: KubernetesCall) {
  const by = drainerOf(call);
  const pod = by && targetOf(call);
  if (!pod || isDryRun(call)) return undefined;
  const answer = readEvictionAnswer(httpStatusOf(call), call.response ?? { message: call.status?.message });
  return { by, pod, answer };
}

export function readEviction(call: KubernetesCall): SignalDraft[] {
  const eviction = drainEviction(call);
  if (!eviction) return [];
  const { by, pod, answer } = eviction;
  const { outcome, code } = answer;
  if (outcome === 'granted' || outcome === 'gone') return [];

  const budget = outcome === 'budget' ? budgetNamedIn(call.response) : undefined;
  return [
    {
      kind: outcome === 'denied' || code === 429 ? 'eviction-blocked' : 'eviction-failed',
      by,
      pod,
      code,
      cause: causeOf(answer),
      webhook: validName.parse(answer.webhook),
      budget: budget === undefined ? undefined : { namespace: pod.namespace, name: budget },
    },
  ];
}

function causeOf(answer: EvictionAnswer): SignalDraft['cause'] {
  const { outcome, code, webhook } = answer;
  if (outcome === 'budget') return 'budget';
  if (outcome === 'denied') return 'denial';
  if (webhook !== undefined) return 'webhook-down';
  if (isOverlap(answer)) return 'budget-overlap';
  return code === 504 ? 'timeout' : undefined;
}

/** For people to read. The wording may change between releases, so nothing may depend on finding it. */
function budgetNamedIn(response: unknown): string | undefined {
  const message = refusal.parse(response)?.details.causes[0]?.message ?? '';
  return validName.parse(/^The disruption budget (\S+) /.exec(message)?.[1]);
}
