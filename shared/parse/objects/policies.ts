// What limits pods: budgets, autoscalers, quotas and admission webhooks.
import { z } from 'zod';
import type { Autoscaler, Budget, Quota, Requirement, WebhookConfiguration } from '../../model/objects.js';
import { selectorKeys } from '../../model/selector.js';
import {
  amounts,
  block,
  conditions,
  count,
  countOrPercent,
  list,
  operator,
  optional,
  selector,
  text,
  texts,
  time,
  withDefault,
} from './fields.js';
import { metadata, metaOf } from './meta.js';

export const budget: z.ZodType<Budget> = z
  .object({
    apiVersion: text,
    metadata,
    spec: block({
      selector: optional(selector),
      minAvailable: optional(countOrPercent),
      maxUnavailable: optional(countOrPercent),
      unhealthyPodEvictionPolicy: text,
    }).refine(
      (spec) => spec.minAvailable === undefined || spec.maxUnavailable === undefined,
      'minAvailable and maxUnavailable cannot both be set',
    ),
    status: block({
      observedGeneration: withDefault(count, 0),
      disruptionsAllowed: withDefault(z.int(), 0),
      expectedPods: withDefault(z.int(), 0),
      currentHealthy: withDefault(z.int(), 0),
      desiredHealthy: withDefault(z.int(), 0),
      disruptedPods: withDefault(z.record(z.string(), time), {}),
      conditions,
    }),
  })
  .transform(({ apiVersion, metadata, spec, status }) => ({
    // Before policy/v1, an empty selector selected nothing.
    selector: apiVersion === 'policy/v1beta1' && selectorKeys(spec.selector).length === 0 ? undefined : spec.selector,
    minAvailable: spec.minAvailable,
    maxUnavailable: spec.maxUnavailable,
    alwaysAllowsUnhealthy: spec.unhealthyPodEvictionPolicy === 'AlwaysAllow',
    disruptedPods: status.disruptedPods,
    status: metadata.uid
      ? {
          allowed: status.disruptionsAllowed,
          expected: status.expectedPods,
          healthy: status.currentHealthy,
          desiredHealthy: status.desiredHealthy,
          syncFailed: status.conditions.some(({ reason }) => reason === 'SyncFailed'),
          current: status.observedGeneration >= metadata.generation,
        }
      : undefined,
    ...metaOf('PodDisruptionBudget', metadata),
  }));

export const autoscaler: z.ZodType<Autoscaler> = z
  .object({
    metadata,
    spec: block({
      scaleTargetRef: block({ kind: text, name: text }),
      minReplicas: withDefault(count, 1),
      maxReplicas: optional(count),
    }),
  })
  .transform(({ metadata, spec }) => ({
    target: spec.scaleTargetRef,
    minReplicas: spec.minReplicas,
    maxReplicas: spec.maxReplicas ?? spec.minReplicas,
    ...metaOf('HorizontalPodAutoscaler', metadata),
  }));

export const quota: z.ZodType<Quota> = z
  .object({
    metadata,
    spec: block({
      hard: amounts,
      scopes: texts,
      scopeSelector: block({ matchExpressions: list(z.object({ scopeName: text, operator, values: texts })) }),
    }),
    status: block({ used: amounts }),
  })
  .transform(({ metadata, spec, status }) => ({
    hard: spec.hard,
    used: status.used,
    scopes: [
      ...spec.scopes.map((key): Requirement => ({ key, operator: 'Exists', values: [] })),
      ...spec.scopeSelector.matchExpressions.map(({ scopeName, ...scope }) => ({ key: scopeName, ...scope })),
    ],
    ...metaOf('ResourceQuota', metadata),
  }));

const webhook = z.object({
  name: text,
  rules: list(z.object({ operations: texts, apiGroups: texts, resources: texts, scope: text })),
  namespaceSelector: optional(selector),
  objectSelector: optional(selector),
  failurePolicy: text,
  clientConfig: block({ service: optional(z.object({ namespace: text, name: text })) }),
});

export const webhookConfiguration = (kind: string): z.ZodType<WebhookConfiguration> =>
  z.object({ apiVersion: text, metadata, webhooks: list(webhook) }).transform(({ apiVersion, metadata, webhooks }) => ({
    webhooks: webhooks.map(({ failurePolicy, clientConfig, ...rest }) => ({
      ...rest,
      // The default changed from Ignore to Fail in v1.
      failsClosed: failurePolicy ? failurePolicy === 'Fail' : !apiVersion.endsWith('/v1beta1'),
      service: clientConfig.service,
    })),
    ...metaOf(kind, metadata),
  }));
