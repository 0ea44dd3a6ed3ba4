// Which workloads and budgets cannot be judged, because the files show only part of what concerns them.
import { keyOf, type Budget } from '../model/objects.js';
import type { Doubt, ObjectLists, Workload } from '../model/snapshot.js';
import { labelIndex } from './label-index.js';
import { memo } from './memo.js';
import type { Survey } from './survey.js';

const BUDGET = 'PodDisruptionBudget';
const POD_MAKERS = new Set([
  'Deployment',
  'Rollout',
  'StatefulSet',
  'ReplicaSet',
  'DaemonSet',
  'Job',
  'CronJob',
  'Pod',
]);

const index = memo((survey: Survey) => {
  const doubts = survey.snapshot.doubts ?? [];
  const keys = new Set(doubts.map(keyOf));
  const underUnknownBudget = new Set<Workload>();
  for (const { kind, namespace = '', name, target, selector } of doubts) {
    if (target) keys.add(keyOf({ ...target, namespace }));
    const pod = kind === 'Pod' && survey.find('pods', namespace, name);
    const owner = pod && survey.workloadOf(pod);
    if (owner) keys.add(owner.key);
    if (kind === BUDGET) for (const one of survey.workloadsOf({ namespace, selector })) underUnknownBudget.add(one);
  }
  const namespacesOf = (isWanted: (doubt: Doubt) => boolean) =>
    new Set(doubts.filter(isWanted).map(({ namespace }) => namespace));
  return {
    keys,
    underUnknownBudget,
    makersMatching: labelIndex(
      doubts.filter(({ podLabels }) => podLabels),
      ({ podLabels = {} }) => podLabels,
    ),
    withUnknownPods: namespacesOf(({ kind, podLabels }) => POD_MAKERS.has(kind) && !podLabels),
    withUnknownBudgets: namespacesOf(({ kind, selector }) => kind === BUDGET && !selector),
  };
});

/** A doubt that names no namespace applies to all of them. */
const reaches = (namespaces: Set<string | undefined>, namespace: string) =>
  namespaces.has(namespace) || namespaces.has(undefined);

export const isWorkloadInDoubt = (survey: Survey, { key }: Workload): boolean => index(survey).keys.has(key);

export function mayHaveUnknownBudget(survey: Survey, workload: Workload): boolean {
  const { underUnknownBudget, withUnknownBudgets } = index(survey);
  return underUnknownBudget.has(workload) || reaches(withUnknownBudgets, workload.ref.namespace);
}

export function isBudgetInDoubt(survey: Survey, budget: Budget): boolean {
  if (!survey.snapshot.doubts?.length) return false;
  const { keys, makersMatching, withUnknownPods } = index(survey);
  const workloads = survey.workloadsOf(budget);
  return (
    [keyOf(budget), ...workloads.map(({ key }) => key)].some((key) => keys.has(key)) ||
    makersMatching(budget.selector).some(({ namespace }) => namespace === budget.namespace) ||
    (workloads.length === 0 && reaches(withUnknownPods, budget.namespace))
  );
}

/** `kubectl get all` leaves budgets out, so a dump that has none may not be the whole truth. */
export const isDumpWithoutBudgets = memo(
  ({ budgets, pods }: ObjectLists) =>
    budgets.length === 0 && pods.some(({ source, node, phase }) => source && node && phase),
);
