import { z } from 'zod';
import { SECOND } from '../../model/time.js';
import {
  ACTIVE_MAINTENANCE,
  DEFRAG_SOFT_TAINT,
  DEFRAG_TAINT,
  GKE_OPERATION,
  GKE_OPERATION_TYPE,
  HARD_TAINT,
  MAINTENANCE_TIME,
  NODE_POOL,
  SOFT_TAINT,
} from '../../model/well-known.js';
import { itemsOf, label, maybe, objectName, type SignalDraft } from './fields.js';
import { drainerOf, tookEffect, type KubernetesCall } from './kubernetes-call.js';

const epochSeconds = z
  .string()
  .regex(/^\d{9,11}$/)
  .transform((text) => Number(text) * SECOND);

const nodeBody = maybe(
  z.object({
    metadata: maybe(
      z.object({
        labels: maybe(
          z.object({
            [NODE_POOL]: maybe(label),
            [GKE_OPERATION_TYPE]: maybe(z.string()),
            [MAINTENANCE_TIME]: maybe(epochSeconds),
            [ACTIVE_MAINTENANCE]: maybe(z.string()),
          }),
        ),
        annotations: maybe(z.object({ [GKE_OPERATION]: maybe(z.string()) })),
      }),
    ),
    spec: maybe(
      z.object({ unschedulable: maybe(z.boolean().nullable()), taints: itemsOf(z.object({ key: z.string() })) }),
    ),
  }),
);
type NodeBody = z.infer<typeof nodeBody>;

export function readNodeWrite(call: KubernetesCall): SignalDraft[] {
  const by = drainerOf(call);
  const node = objectName.safeParse(/^core\/v1\/nodes\/([^/]+)$/.exec(call.resourceName)?.[1]).data;
  if (node === undefined || !tookEffect(call)) return [];
  const request = nodeBody.parse(call.request);
  const response = nodeBody.parse(call.response);
  // A JSON Patch is a list of steps and not a node, so the node in the response is read instead.
  const written = (request?.spec ?? request?.metadata) ? request : response;
  const nodePool = request?.metadata?.labels?.[NODE_POOL] ?? response?.metadata?.labels?.[NODE_POOL];
  if (by && call.isTruncated && !written?.spec && !written?.metadata) return [{ kind: 'node-written', by, node }];
  const kind = by && (by === 'gke' ? meaningForGke(written) : meaningForAutoscaler(written));
  if (kind) return [{ kind, by, node, nodePool }];
  // Who writes these labels is not documented.
  const { [MAINTENANCE_TIME]: startsAt, [ACTIVE_MAINTENANCE]: state } = request?.metadata?.labels ?? {};
  return startsAt !== undefined || state === 'ONGOING' ? [{ kind: 'host-maintenance', node, nodePool, startsAt }] : [];
}

function meaningForGke({ spec, metadata }: NodeBody = {}): SignalDraft['kind'] | undefined {
  if (spec?.unschedulable !== undefined) return spec.unschedulable ? 'node-draining' : undefined;
  const isClaimed = /UPGRADE_NODES|AUTO_REPAIR_NODES/.test(metadata?.annotations?.[GKE_OPERATION] ?? '');
  return isClaimed || metadata?.labels?.[GKE_OPERATION_TYPE] === 'drain' ? 'node-draining' : undefined;
}

function meaningForAutoscaler({ spec, metadata }: NodeBody = {}): SignalDraft['kind'] | undefined {
  const tainted = (key: string) => spec?.taints.some((taint) => taint.key === key);
  if (tainted(HARD_TAINT)) return 'node-draining';
  if ([SOFT_TAINT, DEFRAG_TAINT, DEFRAG_SOFT_TAINT].some(tainted)) return 'scale-down-candidate';
  // An update repeats the whole node, even a cordon that a person made earlier. Only a patch shows who cordoned.
  return spec?.unschedulable && !metadata?.labels ? 'node-draining' : undefined;
}
