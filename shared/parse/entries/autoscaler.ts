// The cluster autoscaler's visibility log.
import { z } from 'zod';
import { itemsOf, label, maybe, messageId, objectName, type SignalDraft } from './fields.js';

const node = z
  .object({ name: objectName, mig: maybe(z.object({ nodepool: maybe(label) })) })
  .transform(({ name, mig }) => ({ node: name, nodePool: mig?.nodepool }));
/** Parameters are positional, so an invalid one leaves a gap and does not shift the rest. */
const parameter = maybe(objectName).transform((name) => ({ name }));
const message = z.object({ messageId, parameters: itemsOf(parameter) });

const visibilityEntry = z.object({
  jsonPayload: z.object({
    decision: maybe(z.object({ scaleDown: maybe(z.object({ nodesToBeRemoved: itemsOf(z.object({ node })) })) })),
    noDecisionStatus: maybe(
      z.object({ noScaleDown: maybe(z.object({ nodes: itemsOf(z.object({ node, reason: message })) })) }),
    ),
    resultInfo: maybe(z.object({ results: itemsOf(z.object({ errorMsg: message })) })),
  }),
});

export function readAutoscalerEntry(raw: unknown): SignalDraft[] {
  const { decision, noDecisionStatus, resultInfo } = visibilityEntry.safeParse(raw).data?.jsonPayload ?? {};
  const drafts: SignalDraft[] = [
    ...(decision?.scaleDown?.nodesToBeRemoved ?? []).map(({ node }) => ({ kind: 'node-draining' as const, ...node })),
    ...(noDecisionStatus?.noScaleDown?.nodes ?? []).flatMap(({ node, reason }) => blocked(node, reason)),
    ...(resultInfo?.results ?? []).flatMap(({ errorMsg }) => failed(errorMsg)),
  ];
  return drafts.map((draft) => ({ ...draft, source: 'autoscaler', by: 'autoscaler' }));
}

function blocked(where: z.infer<typeof node>, { messageId, parameters }: z.infer<typeof message>): SignalDraft[] {
  const name = parameters[0]?.name;
  if (!messageId.startsWith('no.scale.down.node.pod.') || name === undefined) return [];
  return [{ kind: 'scale-down-blocked', ...where, pod: { name }, reason: messageId }];
}

function failed({ messageId, parameters: [first, ...rest] }: z.infer<typeof message>): SignalDraft[] {
  if (!messageId.startsWith('scale.down.error.') || first?.name === undefined) return [];
  const failure = { kind: 'scale-down-failed', node: first.name, reason: messageId } as const;
  const pods = messageId.endsWith('.evict.pods') ? rest.flatMap(({ name }) => name ?? []) : [];
  return pods.length === 0 ? [failure] : pods.map((name) => ({ ...failure, pod: { name } }));
}
