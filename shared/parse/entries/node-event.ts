// Kubernetes events. Their exporter runs on a node and loses some while it restarts, so they are only hints.
import { z } from 'zod';
import { objectName, type SignalDraft } from './fields.js';

const MEANINGS = new Map<string, SignalDraft>([
  // The kubelet does not know who cordoned.
  ['NodeNotSchedulable', { kind: 'node-draining' }],
  ['ScaleDown', { kind: 'node-draining', by: 'autoscaler' }],
  ['ScaleDownFailed', { kind: 'scale-down-failed', by: 'autoscaler' }],
]);

const eventEntry = z.object({
  jsonPayload: z.object({ involvedObject: z.object({ kind: z.literal('Node'), name: objectName }) }),
});

export function readNodeEvent(reason: string, raw: unknown): SignalDraft[] {
  const meaning = MEANINGS.get(reason);
  const event = meaning && eventEntry.safeParse(raw).data?.jsonPayload;
  return event ? [{ ...meaning, source: 'event', node: event.involvedObject.name }] : [];
}
