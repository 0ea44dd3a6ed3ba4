// Budgets that select nothing, and the workloads that they were probably meant for.
import { userBudgets } from '../model/marks.js';
import { Multimap } from '../model/multimap.js';
import { keyOf, type Budget, type Requirement } from '../model/objects.js';
import { meets, requirementsOf } from '../model/selector.js';
import type { Workload } from '../model/snapshot.js';
import { statusOfUnseenPods } from './budget-limits.js';
import { labelIndex } from './label-index.js';
import { memo } from './memo.js';
import { isLongRunning } from './rule.js';
import type { Survey } from './survey.js';

export interface Stray {
  budget: Budget;
  target: Workload;
  /** `role` if all that the pods lack is a label such as `role: primary`, which one of them may get as it runs. */
  miss: 'selector' | 'namespace' | 'role';
}

const ROLE = /role|master|primary|leader|active/i;

/** Operators label their pods with the kind or the name of the resource that they come from. */
const operatorLabels = memo(
  ({ snapshot }: Survey) =>
    new Set(
      snapshot.customResources?.flatMap(({ kind, name, mayMakePods }) =>
        mayMakePods ? [kind.toLowerCase(), name] : [],
      ),
    ),
);

export const selectsNothing = (survey: Survey, budget: Budget): boolean =>
  survey.podsOf(budget).length === 0 &&
  survey.workloadsOf(budget).length === 0 &&
  !statusOfUnseenPods(survey, budget) &&
  !requirementsOf(budget.selector).some(({ values }) => values.some((value) => operatorLabels(survey).has(value)));

const unprotected = memo(({ workloads }: Survey) =>
  labelIndex(
    workloads.filter((workload) => isLongRunning(workload) && userBudgets(workload.budgets).length === 0),
    ({ template }) => template.labels,
  ),
);

const searches = memo<Survey, Map<string, Multimap<string, Workload>>>(() => new Map());

/** At most two, which is enough to tell one from several. Many budgets ask the same, so the answer is kept. */
function fewMeeting(survey: Survey, namespace: string, matchExpressions: Requirement[]): Workload[] {
  const key = JSON.stringify(matchExpressions);
  const found =
    searches(survey).get(key) ??
    Multimap.of(unprotected(survey)({ matchLabels: {}, matchExpressions }), ({ ref }) => ref.namespace);
  searches(survey).set(key, found);
  return found.all(namespace).slice(0, 2);
}

/** The workload that it is named after, or the only one that misses its selector by a single requirement. */
function likelyTarget(survey: Survey, { name, namespace }: Budget, requirements: Requirement[]): Workload | undefined {
  const namesake = ['Deployment', 'Rollout', 'StatefulSet']
    .map((kind) => survey.workload(keyOf({ kind, namespace, name: name.replace(/^pdb-|-(pdb|budget)$/, '') })))
    .find((workload) => workload && userBudgets(workload.budgets).length === 0);
  if (namesake) return namesake;
  const near = requirements.flatMap((missed) =>
    fewMeeting(
      survey,
      namespace,
      requirements.filter((other) => other !== missed),
    ),
  );
  return near.length === 1 ? near[0] : undefined;
}

/** For a budget that selects nothing. */
export function strayOf(survey: Survey, budget: Budget): Stray | undefined {
  const requirements = requirementsOf(budget.selector);
  const target = likelyTarget(survey, budget, requirements);
  if (target) {
    const { labels } = target.template;
    const missed = requirements.filter((requirement) => !meets(requirement, labels));
    const isRole = missed.length > 0 && missed.every(({ key }) => ROLE.test(key) && !Object.hasOwn(labels, key));
    return { budget, target, miss: isRole ? 'role' : 'selector' };
  }
  const [elsewhere] = requirements.some(({ values }) => values.length > 0) ? unprotected(survey)(budget.selector) : [];
  return elsewhere && { budget, target: elsewhere, miss: 'namespace' };
}

const byTarget = memo((survey: Survey) =>
  Multimap.of(
    userBudgets(survey.snapshot.budgets)
      .filter((budget) => budget.owners.length === 0 && selectsNothing(survey, budget))
      .flatMap((budget) => strayOf(survey, budget) ?? []),
    ({ target }) => target,
  ),
);

export const strayBudgetFor = (survey: Survey, workload: Workload): Stray | undefined =>
  byTarget(survey).all(workload)[0];
