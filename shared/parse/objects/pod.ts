import { z } from 'zod';
import type { Pod } from '../../model/objects.js';
import { SECOND } from '../../model/time.js';
import { block, conditions, list, optional, text } from './fields.js';
import { metadata, metaOf } from './meta.js';
import { specOf, writtenSpec } from './pod-spec.js';

const containerStatuses = list(
  z.object({ state: optional(z.object({ waiting: optional(z.object({ reason: text })) })) }),
);

/** The kubelet's last delete has no grace period, and may move the stamp. A pod outlasts it only with a finalizer. */
const deletedAt = ({ deletionTimestamp, deletionGracePeriodSeconds: grace }: z.output<typeof metadata>) =>
  deletionTimestamp !== undefined && grace > 0 ? deletionTimestamp - grace * SECOND : undefined;

export const pod: z.ZodType<Pod> = z
  .object({
    metadata,
    spec: writtenSpec,
    status: block({ phase: text, conditions, containerStatuses, initContainerStatuses: containerStatuses }),
  })
  .transform(({ metadata, spec, status }) => {
    const ready = status.conditions.find(({ type }) => type === 'Ready');
    const containers = [...status.initContainerStatuses, ...status.containerStatuses];
    return {
      spec: specOf(spec),
      node: spec.nodeName || undefined,
      phase: status.phase,
      ready: ready?.status === 'True',
      readyChangedAt: ready?.lastTransitionTime,
      deletedAt: deletedAt(metadata),
      waitingReasons: containers.flatMap(({ state }) => state?.waiting?.reason ?? []),
      ...metaOf('Pod', metadata),
    };
  });
