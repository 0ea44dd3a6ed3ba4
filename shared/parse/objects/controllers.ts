import { z } from 'zod';
import { ARGO_HOOK_DELETION, HELM_HOOK_DELETION } from '../../model/annotations.js';
import type { Controller } from '../../model/objects.js';
import { clip } from '../../model/text.js';
import {
  block,
  conditions,
  count,
  countOrPercent,
  flag,
  list,
  optional,
  selector,
  text,
  withDefault,
} from './fields.js';
import { metadata, metaOf } from './meta.js';
import { template } from './pod-spec.js';

const pace = block({
  maxSurge: withDefault(countOrPercent, '25%'),
  maxUnavailable: withDefault(countOrPercent, '25%'),
});

const ofReplicas = {
  replicas: withDefault(count, 1),
  selector: optional(selector),
  template,
  minReadySeconds: withDefault(count, 0),
  paused: flag,
};

const spec = block({
  ...ofReplicas,
  strategy: block({ type: text, rollingUpdate: pace }),
  volumeClaimTemplates: list(z.object({ metadata: block({ name: text }) })),
  parallelism: withDefault(count, 1),
  backoffLimit: optional(count),
  backoffLimitPerIndex: optional(count),
  ttlSecondsAfterFinished: optional(count),
  podFailurePolicy: block({
    rules: list(z.object({ action: text, onPodConditions: list(z.object({ type: text })) })),
  }),
});

const status = block({
  observedGeneration: withDefault(count, 0),
  replicas: withDefault(count, 0),
  updatedReplicas: withDefault(count, 0),
  desiredNumberScheduled: optional(count),
  conditions,
});

const written = z.object({ metadata, spec, status });
type Written = z.output<typeof written>;

const condition = ({ status }: Written, ...types: string[]) =>
  status.conditions.find(({ type, status }) => types.includes(type) && status === 'True');

const isJob = (kind: string) => kind === 'Job' || kind === 'CronJob';

function wantedPods(kind: string, object: Written): number {
  if (kind === 'DaemonSet') return object.status.desiredNumberScheduled ?? 1;
  if (!isJob(kind)) return object.spec.replicas;
  return condition(object, 'Complete', 'Failed') ? 0 : object.spec.parallelism;
}

/** Kubernetes adds these to a Job's pods, and selectors use them to leave such pods out. */
const jobLabels = (name: string) => ({ 'job-name': name, 'batch.kubernetes.io/job-name': name });

const expires = ({ metadata: { annotations }, spec }: Written): boolean =>
  spec.ttlSecondsAfterFinished !== undefined ||
  /hook-?succeeded/i.test(annotations[HELM_HOOK_DELETION] ?? annotations[ARGO_HOOK_DELETION] ?? '');

function controllerOf(kind: string, object: Written): Controller {
  const { metadata, spec, status } = object;
  const { labels, annotations, spec: podSpec } = spec.template;
  const failure = condition(object, 'ReplicaFailure');
  const firstClaims = spec.volumeClaimTemplates.map((claim) => `${claim.metadata.name}-${metadata.name}-0`);
  return {
    replicas: wantedPods(kind, object),
    selector: spec.selector,
    template: {
      labels: isJob(kind) ? { ...jobLabels(metadata.name), ...labels } : labels,
      annotations,
      spec: firstClaims.length > 0 ? { ...podSpec, claims: [...podSpec.claims, ...firstClaims] } : podSpec,
    },
    minReadySeconds: spec.minReadySeconds,
    paused: spec.paused,
    strategy:
      kind === 'Deployment'
        ? { type: spec.strategy.type || 'RollingUpdate', ...spec.strategy.rollingUpdate }
        : undefined,
    backoffLimit: isJob(kind) ? (spec.backoffLimitPerIndex ?? spec.backoffLimit ?? 6) : undefined,
    ignoresDisruption: spec.podFailurePolicy.rules.some(
      (rule) => rule.action === 'Ignore' && rule.onPodConditions.some(({ type }) => type === 'DisruptionTarget'),
    ),
    hasFailed: kind === 'Job' && condition(object, 'FailureTarget', 'Failed') !== undefined,
    expires: isJob(kind) && expires(object),
    status: metadata.uid
      ? {
          current: status.observedGeneration >= metadata.generation,
          replicas: status.replicas,
          updatedReplicas: status.updatedReplicas,
          replicaFailure: failure && clip(failure.message || failure.reason, 300),
        }
      : undefined,
    ...metaOf(kind, metadata),
  };
}

export const controller = (kind: string): z.ZodType<Controller> =>
  written.transform((object) => controllerOf(kind, object));

export const cronJob: z.ZodType<Controller> = z
  .object({ metadata, spec: block({ jobTemplate: block({ spec }) }), status })
  .transform((object) => controllerOf('CronJob', { ...object, spec: object.spec.jobTemplate.spec }));

const rolloutSpec = block({
  ...ofReplicas,
  workloadRef: optional(z.object({ kind: text, name: text, scaleDown: text })),
  strategy: block({ blueGreen: optional(z.object({})), canary: pace }),
});

// Argo Rollouts writes the observed generation as a string.
const rolloutStatus = block({
  observedGeneration: withDefault(z.union([z.string(), z.number()]), ''),
  replicas: withDefault(count, 0),
  updatedReplicas: withDefault(count, 0),
});

export const rollout: z.ZodType<Controller> = z
  .object({ metadata, spec: rolloutSpec, status: rolloutStatus })
  .transform(({ metadata, spec: { workloadRef, strategy, ...spec }, status: { observedGeneration, ...status } }) => ({
    ...spec,
    ...(workloadRef && {
      templateFrom: {
        kind: workloadRef.kind,
        name: workloadRef.name,
        scalesDown: ['onsuccess', 'progressively'].includes(workloadRef.scaleDown),
      },
    }),
    strategy: strategy.blueGreen
      ? { type: 'BlueGreen', maxSurge: '100%' as const, maxUnavailable: 0 }
      : { type: 'Canary', ...strategy.canary },
    backoffLimit: undefined,
    ignoresDisruption: false,
    status: metadata.uid
      ? { ...status, current: Number(observedGeneration) >= metadata.generation, replicaFailure: undefined }
      : undefined,
    ...metaOf('Rollout', metadata),
  }));
