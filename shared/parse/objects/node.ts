import { z } from 'zod';
import type { Node } from '../../model/objects.js';
import { NODE_POOL } from '../../model/well-known.js';
import { amounts, block, conditions, list, text, withDefault } from './fields.js';
import { metadata, metaOf } from './meta.js';

// Kept as written, field for field, because a patch of one taint must send all the others back.
const taint = z.object({
  key: z.string(),
  value: z.string().optional(),
  effect: z.string(),
  timeAdded: z.string().optional(),
});

export const node: z.ZodType<Node> = z
  .object({
    metadata,
    spec: block({ unschedulable: withDefault(z.boolean(), false), taints: list(taint) }),
    status: block({ allocatable: amounts, conditions, nodeInfo: block({ kubeletVersion: text }) }),
  })
  .transform(({ metadata, spec, status }) => ({
    pool: metadata.labels[NODE_POOL],
    version: status.nodeInfo.kubeletVersion.replace(/^v/, ''),
    ready: status.conditions.some(({ type, status }) => type === 'Ready' && status === 'True'),
    cordoned: spec.unschedulable,
    taints: spec.taints,
    allocatable: status.allocatable,
    ...metaOf('Node', metadata),
  }));
