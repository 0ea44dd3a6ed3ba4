// GKE's cluster notifications, which come as a log entry or as a message on the cluster's own topic.
import { z } from 'zod';
import { jsonText } from '../../model/json.js';
import type { Signal } from '../../model/signal.js';
import { envelopeOf, toSignals } from './envelope.js';
import {
  instant,
  itemsOf,
  label,
  maybe,
  objectName,
  operationId,
  resourcePath,
  version,
  type SignalDraft,
} from './fields.js';

const payload = z.object({
  resourceType: maybe(z.string()),
  resource: maybe(resourcePath),
  operation: maybe(operationId),
  eventType: maybe(z.string()),
  state: maybe(z.string()),
  version: maybe(version),
  targetVersion: maybe(version),
  operationStartTime: maybe(instant),
  startTime: maybe(instant),
  endTime: maybe(instant),
  disruptionEvent: maybe(
    z.object({
      disruptionType: z.string(),
      pdbBlockedNode: maybe(objectName),
      pdbBlockedPod: itemsOf(z.object({ namespace: maybe(label), name: objectName })),
    }),
  ),
});
type Payload = z.infer<typeof payload>;

const logEntry = z.object({
  jsonPayload: payload.extend({ '@type': z.string() }),
  resource: z.object({ labels: z.object({ nodepool_name: maybe(label) }) }),
});

const topicMessage = z.object({
  attributes: z.object({
    type_url: z.string(),
    payload: jsonText.pipe(payload),
    project_id: maybe(z.string()),
    cluster_location: maybe(z.string()),
    cluster_name: maybe(z.string()),
  }),
  publishTime: maybe(instant),
  publish_time: maybe(instant),
});

export function readNotificationEntry(raw: unknown): Signal[] {
  const entry = logEntry.safeParse(raw).data;
  if (!entry) return [];
  const event = entry.jsonPayload;
  const pool = entry.resource.labels.nodepool_name ?? event.resource?.pool;
  return toSignals(draftsIn(event['@type'], event, pool), envelopeOf(raw));
}

export function readTopicMessage(raw: unknown): Signal[] {
  const message = topicMessage.safeParse(raw).data;
  if (!message) return [];
  const { attributes } = message;
  const { resource } = attributes.payload;
  return toSignals(draftsIn(attributes.type_url, attributes.payload, resource?.pool), {
    // The attribute holds the project's number, and the configuration its id.
    project: resource?.project ?? attributes.project_id,
    location: resource?.location ?? attributes.cluster_location,
    cluster: resource?.cluster ?? attributes.cluster_name,
    time: message.publishTime ?? message.publish_time,
  });
}

function draftsIn(typeUrl: string, event: Payload, nodePool: string | undefined): SignalDraft[] {
  if (event.resourceType === 'MASTER') return [];
  const type = typeUrl.slice(typeUrl.lastIndexOf('.') + 1);
  const shared = { source: 'notification', by: 'gke', nodePool, operation: event.operation } as const;
  if (type === 'UpgradeInfoEvent' && event.disruptionEvent) {
    return disruptions(event.disruptionEvent).map((draft) => ({ ...shared, ...draft }));
  }
  const stage = nodePool === undefined && event.resourceType !== 'NODE_POOL' ? undefined : upgradeStage(type, event);
  return stage ? [{ ...shared, targetVersion: event.targetVersion ?? event.version, ...stage }] : [];
}

const RESULTS = new Map<string, SignalDraft['result']>([
  ['SUCCEEDED', 'succeeded'],
  ['FAILED', 'failed'],
  ['CANCELED', 'cancelled'],
]);

function upgradeStage(type: string, event: Payload): SignalDraft | undefined {
  if (type === 'UpgradeAvailableEvent') return { kind: 'upgrade-available' };
  if (type === 'UpgradeEvent') return { kind: 'upgrade-started', time: event.operationStartTime };
  if (type !== 'UpgradeInfoEvent' || (event.eventType ?? 'UPGRADE_LIFECYCLE') !== 'UPGRADE_LIFECYCLE') return undefined;
  if (event.state === 'SCHEDULED') return { kind: 'upgrade-scheduled', startsAt: event.startTime };
  if (event.state === 'STARTED') return { kind: 'upgrade-started', time: event.startTime };
  const result = RESULTS.get(event.state ?? '');
  return result && { kind: 'upgrade-finished', time: event.endTime, result };
}

const DISRUPTIONS = new Map<string, SignalDraft['kind']>([
  ['POD_NOT_ENOUGH_PDB', 'eviction-blocked'],
  ['POD_PDB_VIOLATION', 'pod-forced'],
]);

function disruptions(event: NonNullable<Payload['disruptionEvent']>): SignalDraft[] {
  const kind = DISRUPTIONS.get(event.disruptionType);
  const { pdbBlockedNode: node, pdbBlockedPod: pods } = event;
  if (!kind) return [];
  if (pods.length === 0) return node === undefined ? [] : [{ kind, cause: 'budget', node }];
  return pods.map((pod) => ({ kind, cause: 'budget', node, pod: pod.namespace ? pod : { name: pod.name } }));
}
