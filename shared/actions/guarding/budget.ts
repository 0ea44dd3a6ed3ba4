// The writes that create, shut and delete a guard's PodDisruptionBudget.
import { isServing } from '../../assess/health.js';
import type { BudgetRef, Change } from '../../model/change.js';
import { failsOpen, GUARD, GUARD_PREFIX, MARKED_LABEL, writeMark, type MarkOf } from '../../model/marks.js';
import { nameOf, type Budget, type Pod, type Selector } from '../../model/objects.js';
import type { Workload } from '../../model/snapshot.js';
import { digest } from '../../model/text.js';
import { HOUR } from '../../model/time.js';
import { isDraining } from '../../state/nodes.js';
import type { State } from '../../state/state.js';
import { stampFor } from '../action.js';
import { naming } from '../naming.js';

export type GuardMark = MarkOf<typeof GUARD>;
export type Terms = { minAvailable: number } | { maxUnavailable: number };

/** A longer upgrade gets a new one. */
const LIFETIME = 6 * HOUR;
const ABOUT =
  'A temporary budget that drainguard keeps during a node upgrade. It is safe to delete. `drainguard undo` removes them all.';

/** Open by its terms, and shut only while its pods are named. */
const OPEN: Terms = { minAvailable: 0 };
/** The only guard that the first release's RBAC and admission policies allow. */
const KEEP_ONE: Terms = { minAvailable: 1 };

export const guardMark = (state: State, { ref }: Workload, key: string): GuardMark => ({
  ...stampFor(state, key, state.now + LIFETIME),
  kind: ref.kind,
  name: ref.name,
});

export const guardRef = ({ ref, key }: Workload, pod?: Pod): BudgetRef => ({
  kind: 'PodDisruptionBudget',
  namespace: ref.namespace,
  name: `${GUARD_PREFIX}${ref.name.slice(0, 40).replace(/[.-]+$/, '')}-${pod ? digest(pod.uid, 10) : digest(key, 6)}`,
});

function createBudget(object: BudgetRef, mark: GuardMark, selector: Selector, terms: Terms): Change {
  const { kind, namespace, name } = object;
  const annotations = { [GUARD.annotation]: writeMark(mark), 'drainguard/about': ABOUT };
  const body = {
    apiVersion: 'policy/v1',
    kind,
    metadata: { namespace, name, labels: { [MARKED_LABEL]: 'true' }, annotations },
    spec: { selector, ...terms, unhealthyPodEvictionPolicy: 'AlwaysAllow' },
  };
  return { call: 'create-budget', name: 'guard', text: `create the guard ${nameOf(object)}`, object, body };
}

export const createGuard = (object: BudgetRef, mark: GuardMark, selector: Selector, terms: Terms): Change => ({
  ...createBudget(object, mark, selector, terms),
  ifRefused: { by: 'older-policy', changes: [createBudget(object, mark, selector, KEEP_ONE)] },
});

/** One that fails open at `until`. Where its status may not be written it would hold nothing, so a simpler one takes its place. */
export function createOpenGuard(
  object: BudgetRef,
  mark: GuardMark,
  selector: Selector,
  pods: Pod[],
  until: number,
): Change[] {
  const simpler = [deleteGuard(object), createBudget(object, mark, selector, KEEP_ONE)];
  return [
    createGuard(object, mark, selector, OPEN),
    { ...shutGuard(object, pods, until), ifRefused: { by: 'anything', changes: simpler } },
  ];
}

export const shutGuard = (object: BudgetRef, pods: Pod[], until: number): Change => ({
  call: 'patch-budget-status',
  name: 'shut-guard',
  text: `keep the guard ${nameOf(object)} shut`,
  object,
  patch: { status: naming(pods, until) },
});

export const deleteGuard = (object: BudgetRef): Change => ({
  call: 'delete-budget',
  name: 'drop-guard',
  text: `delete the guard ${nameOf(object)}`,
  object,
});

/**
 * Of a sole replica's pods, those to name: the oldest, so that its replacement opens the guard, and any other in a
 * drain, which could be taken next.
 */
export function podsToKeep(state: State, pods: Pod[]): Pod[] {
  const serving = pods.filter(isServing).sort((a, b) => (a.createdAt ?? 0) - (b.createdAt ?? 0));
  return serving.filter((pod, index) => index === 0 || isDraining(state, pod.node));
}

export const podsKeptBy = (state: State, budget: Budget): Pod[] =>
  failsOpen(budget) ? podsToKeep(state, state.survey.podsOf(budget)) : [];
