// What the bodies of the rules' patches make of the parsed objects.
import type { Budget, Labels, PodTemplate, SpreadConstraint } from '../../model/objects.js';
import type { LabelsPatch, PatchSpec, SelectorPatch, TemplatePatch, WrittenSpread } from '../../model/patch-spec.js';

/** In a merge patch, null removes a field and an absent one leaves it alone. */
const merged = <T>(old: T | undefined, patch: T | null | undefined): T | undefined =>
  patch === undefined ? old : (patch ?? undefined);

const isSet = (entry: [string, string | null]): entry is [string, string] => entry[1] !== null;

const mergeLabels = (old: Labels | undefined, patch: LabelsPatch | undefined): Labels =>
  Object.fromEntries(Object.entries({ ...old, ...patch }).filter(isSet));

const requirementsIn = ({ matchExpressions }: SelectorPatch) =>
  matchExpressions && matchExpressions.map(({ key, operator, values = [] }) => ({ key, operator, values }));

const mergeSelector = (old: Budget['selector'], patch: SelectorPatch) => ({
  matchLabels: mergeLabels(old?.matchLabels, patch.matchLabels),
  matchExpressions: merged(old?.matchExpressions, requirementsIn(patch)) ?? [],
});

type BudgetSpec = Pick<Budget, 'selector' | 'minAvailable' | 'maxUnavailable' | 'alwaysAllowsUnhealthy' | 'status'>;

export function mergeBudget(old: Partial<BudgetSpec>, patch: PatchSpec): BudgetSpec {
  return {
    selector: patch.selector ? mergeSelector(old.selector, patch.selector) : old.selector,
    minAvailable: merged(old.minAvailable, patch.minAvailable),
    maxUnavailable: merged(old.maxUnavailable, patch.maxUnavailable),
    alwaysAllowsUnhealthy: patch.unhealthyPodEvictionPolicy !== undefined || old.alwaysAllowsUnhealthy === true,
    status: undefined,
  };
}

export const newBudget = (namespace: string, name: string, spec: PatchSpec): Budget => ({
  kind: 'PodDisruptionBudget',
  namespace,
  name,
  uid: '',
  resourceVersion: '',
  labels: {},
  annotations: {},
  owners: [],
  createdAt: undefined,
  terminating: false,
  disruptedPods: {},
  ...mergeBudget({}, spec),
});

const spreadOf = (written: WrittenSpread): SpreadConstraint => ({
  selector: mergeSelector(undefined, written.labelSelector),
  required: false,
  topologyKey: written.topologyKey,
  maxSkew: written.maxSkew,
  matchLabelKeys: written.matchLabelKeys ?? [],
  minDomains: 1,
  honoursAffinity: true,
  honoursTaints: false,
});

export const mergeTemplate = (old: PodTemplate, { metadata, spec }: TemplatePatch): PodTemplate => ({
  labels: old.labels,
  annotations: metadata ? mergeLabels(old.annotations, metadata.annotations) : old.annotations,
  spec: spec ? { ...old.spec, spread: spec.topologySpreadConstraints.map(spreadOf) } : old.spec,
});
