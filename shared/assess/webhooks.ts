import type { Labels, Webhook } from '../model/objects.js';
import { selects } from '../model/selector.js';
import { namespaceLabels } from './namespaces.js';
import type { Survey } from './survey.js';

const hasAny = (values: string[], ...wanted: string[]) => wanted.some((value) => values.includes(value));

type WebhookRule = Webhook['rules'][number];

const matchesCreating =
  (...names: string[]) =>
  ({ operations, apiGroups, resources, scope }: WebhookRule): boolean =>
    scope !== 'Cluster' &&
    hasAny(operations, 'CREATE', '*') &&
    hasAny(apiGroups, '', '*') &&
    hasAny(resources, ...names);

// A lone "*" among the resources does not cover subresources.
export const matchesEviction = matchesCreating('pods/eviction', 'pods/*', '*/eviction', '*/*');
export const matchesNewPod = matchesCreating('pods', 'pods/*', '*', '*/*');

/** Mutating ones first, as they are called. */
export const allWebhooks = ({ snapshot }: Survey): Webhook[] =>
  [...snapshot.mutatingWebhooks, ...snapshot.validatingWebhooks].flatMap(({ webhooks }) => webhooks);

const coversNamespace = (survey: Survey, { namespaceSelector }: Webhook, namespace: string): boolean =>
  !namespaceSelector || selects(namespaceSelector, namespaceLabels(survey, namespace));

/** Whether a request about a pod with these labels gets past the webhook's selectors. */
export const appliesTo = (survey: Survey, webhook: Webhook, namespace: string, labels: Labels): boolean =>
  coversNamespace(survey, webhook, namespace) && (!webhook.objectSelector || selects(webhook.objectSelector, labels));

/** The webhooks that an eviction in this namespace may pass through. */
export function evictionWebhooks(survey: Survey, namespace: string): string[] {
  const names = allWebhooks(survey)
    .filter((webhook) => webhook.rules.some(matchesEviction) && coversNamespace(survey, webhook, namespace))
    .map(({ name }) => name);
  return [...new Set(names)];
}
