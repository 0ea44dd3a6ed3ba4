// The GKE API's audit log. A long operation is logged twice, marked `first` and `last`.
import { z } from 'zod';
import { label, maybe, operationId, resourcePath, statusCode, version, type SignalDraft } from './fields.js';

const auditEntry = z.object({
  operation: maybe(z.object({ id: maybe(operationId), first: maybe(z.boolean()), last: maybe(z.boolean()) })),
  resource: z.object({ labels: z.object({ nodepool_name: maybe(label) }) }),
  protoPayload: z.object({
    methodName: z.string(),
    resourceName: maybe(resourcePath),
    status: maybe(z.object({ code: maybe(statusCode) })),
    metadata: maybe(z.object({ operationType: maybe(z.string()) })),
    response: maybe(z.object({ operationType: maybe(z.string()), name: maybe(operationId) })),
    request: maybe(
      z.object({
        nodeVersion: maybe(version),
        update: maybe(z.object({ desiredNodeVersion: maybe(version), desiredNodePoolId: maybe(label) })),
      }),
    ),
  }),
});

const GRPC_CANCELLED = 1;
const GRPC_ABORTED = 10;

export function readGkeAudit(raw: unknown): SignalDraft[] {
  const entry = auditEntry.safeParse(raw).data;
  if (!entry) return [];
  const { methodName, resourceName, status, metadata, request, response } = entry.protoPayload;
  const type = response?.operationType ?? metadata?.operationType;
  const code = status?.code ?? 0;
  const ended = entry.operation?.last === true;
  if (code !== 0 && !ended) return [];

  const nodePool = entry.resource.labels.nodepool_name ?? resourceName?.pool ?? request?.update?.desiredNodePoolId;
  const shared = {
    source: 'gke-audit',
    by: 'gke',
    nodePool,
    operation: entry.operation?.id ?? response?.name,
  } as const;
  if (type === 'DELETE_NODE_POOL') return ended || nodePool === undefined ? [] : [{ ...shared, kind: 'pool-deleting' }];
  if (type === 'SET_NODE_POOL_SIZE') return ended ? [] : [{ ...shared, kind: 'pool-resizing' }];
  if (type === 'AUTO_REPAIR_NODES')
    return ended ? [] : [{ ...shared, kind: 'node-repairing', node: resourceName?.node }];
  const isRollback = methodName.endsWith('.RollbackNodePoolUpgrade') || undefined;
  if (type !== 'UPGRADE_NODES' && !isRollback) return [];

  const startType = methodName.includes('.ClusterManagerInternal.') ? 'automatic' : 'manual';
  if (ended) return [{ ...shared, kind: 'upgrade-finished', startType, isRollback, result: resultOf(code) }];
  const targetVersion = request?.nodeVersion ?? request?.update?.desiredNodeVersion;
  return [{ ...shared, kind: 'upgrade-started', startType, isRollback, targetVersion }];
}

function resultOf(code: number): SignalDraft['result'] {
  if (code === 0) return 'succeeded';
  return code === GRPC_CANCELLED || code === GRPC_ABORTED ? 'cancelled' : 'failed';
}
