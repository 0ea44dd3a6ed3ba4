// The Kubernetes API server's audit log.
import { z } from 'zod';
import { GUARD_PREFIX } from '../../model/marks.js';
import { SELF_TEST_PREFIX } from '../../model/self-test.js';
import { readEviction } from './eviction.js';
import { maybe, objectName, type SignalDraft } from './fields.js';
import { callOf, drainerOf, namespacedName, targetOf, tookEffect, type KubernetesCall } from './kubernetes-call.js';
import { readNodeWrite } from './node-write.js';

export const EVICTION_METHOD = 'io.k8s.core.v1.pods.eviction.create';

const READERS = new Map<string, (call: KubernetesCall) => SignalDraft[]>([
  [EVICTION_METHOD, readEviction],
  ['io.k8s.core.v1.pods.delete', readPodDelete],
  ['io.k8s.core.v1.nodes.update', readNodeWrite],
  ['io.k8s.core.v1.nodes.patch', readNodeWrite],
  // Server-side apply creates with a patch, and any write may move a budget's selector over a guard.
  ...['v1', 'v1beta1'].flatMap((version) =>
    ['create', 'patch', 'update'].map(
      (verb) => [`io.k8s.policy.${version}.poddisruptionbudgets.${verb}`, readBudgetWrite] as const,
    ),
  ),
]);

export function readKubernetesAudit(method: string, raw: unknown): SignalDraft[] {
  const read = READERS.get(method);
  const call = read && callOf(raw);
  return call ? read(call).map((draft) => ({ ...draft, source: 'kubernetes-audit' })) : [];
}

const deletedPod = maybe(z.object({ spec: z.object({ nodeName: objectName }) }));

function readPodDelete(call: KubernetesCall): SignalDraft[] {
  const pod = drainerOf(call) === 'gke' && tookEffect(call) && targetOf(call);
  return pod ? [{ kind: 'pod-forced', by: 'gke', pod, node: deletedPod.parse(call.response)?.spec.nodeName }] : [];
}

const created = maybe(z.object({ metadata: namespacedName }));

function readBudgetWrite(call: KubernetesCall): SignalDraft[] {
  // With `generateName`, only the response has the name.
  const budget = targetOf(call) ?? (created.parse(call.response) ?? created.parse(call.request))?.metadata;
  // A refused self-test counts too, so that someone who may not make budgets can still test the sink.
  const counts = budget && (tookEffect(call) || budget.name.startsWith(SELF_TEST_PREFIX));
  return counts && !budget.name.startsWith(GUARD_PREFIX) ? [{ kind: 'budget-created', budget }] : [];
}
