// The arithmetic of Kubernetes' disruption controller, and the order of checks of its eviction API.
import { failsOpen, isOurBudget } from '../model/marks.js';
import { keyOf, type Budget, type CountOrPercent, type Pod } from '../model/objects.js';
import { selects } from '../model/selector.js';
import type { Workload } from '../model/snapshot.js';
import { MINUTE } from '../model/time.js';
import { isServing } from './health.js';
import { perSurvey } from './memo.js';
import { controllerRef, isReleased } from './owners.js';
import { isFinished } from './pod-state.js';
import type { Survey } from './survey.js';

interface BudgetVerdict {
  /** Why Kubernetes cannot compute it, as a clause. It then allows nothing. */
  broken: string | undefined;
  desiredHealthy: number;
  /** Includes the pods that drainguard has listed in the status's `disruptedPods`, since they still serve. */
  healthy: number;
  allowed: number;
  /** With every wanted replica Ready, and released pods not counted. */
  allowedAtFullHealth: number;
}

type Terms = Pick<Budget, 'minAvailable' | 'maxUnavailable'>;

const WITHOUT_SCALE = new Set(['Job', 'CronJob', 'DaemonSet', 'Node']);
/** A pod that is named in a budget's status does not count as healthy until this long after its stamp. */
export const DISRUPTION_TIMEOUT = 2 * MINUTE;

/** 0 if the budget's status does not name the pod. */
export const namedUntil = ({ disruptedPods }: Budget, { name }: Pod): number =>
  Object.hasOwn(disruptedPods, name) ? (disruptedPods[name] ?? 0) + DISRUPTION_TIMEOUT : 0;

/** Both fields round a percentage up. */
export const resolveCount = (value: CountOrPercent, total: number): number =>
  typeof value === 'number' ? value : Math.ceil((parseInt(value, 10) * total) / 100);

/** Only an integer `minAvailable` never asks the pods' owners how many there should be. */
export const usesScale = ({ minAvailable, maxUnavailable }: Terms): boolean =>
  maxUnavailable !== undefined || typeof minAvailable === 'string';

function desiredAt({ minAvailable, maxUnavailable }: Terms, scale: number): number {
  if (maxUnavailable !== undefined) return Math.max(0, scale - resolveCount(maxUnavailable, scale));
  return resolveCount(minAvailable ?? 0, scale);
}

export function allowedAt(terms: Terms, scale: number, healthy: number): number {
  const expectsPods = usesScale(terms) ? scale > 0 : terms.minAvailable !== undefined;
  return expectsPods ? Math.max(0, healthy - desiredAt(terms, scale)) : 0;
}

/** An operator computes such a budget, and may open it when it sees a cordon. */
export const isOperatorOwned = (budget: Budget): boolean => budget.owners.length > 0;

/** A Job that is deleted once it succeeds counts only while it has a pod, unless the budget selects nothing else. */
function counted(survey: Survey, budget: Budget): Workload[] {
  const all = survey.workloadsOf(budget);
  if (all.length < 2) return all;
  const lasting = all.filter(({ controller, pods }) => !controller?.expires || pods.length > 0);
  return lasting.length > 0 ? lasting : all;
}

/** In manifests, a workload without pods stands for its replicas, all Ready. */
const withoutPods = (survey: Survey, budget: Budget): Workload[] =>
  survey.snapshot.origin === 'manifests' ? counted(survey, budget).filter(({ pods }) => pods.length === 0) : [];

const withoutScale = (kind: string, name: string) => `it selects a pod of ${kind} ${name}, which has no replica count`;

/** `unknown` when an owner's scale cannot be read, as for an operator's own kind. */
function scaleOf(survey: Survey, budget: Budget): { scale: number; unknown: boolean; broken?: string } {
  const scales = new Map<string, number>();
  let unknown = false;
  for (const pod of survey.podsOf(budget)) {
    const owner = controllerRef(pod);
    if (!owner) continue;
    if (WITHOUT_SCALE.has(owner.kind)) return { scale: 0, unknown, broken: withoutScale(owner.kind, owner.name) };
    const parent = survey.parentOf(pod);
    // Kubernetes looks past a ReplicaSet only to a Deployment, never to a Rollout.
    const above = parent?.kind === 'ReplicaSet' ? survey.parentOf(parent) : undefined;
    const scaled = above?.kind === 'Deployment' ? above : parent;
    const workload = survey.workloadOf(pod);
    if (scaled) scales.set(keyOf(scaled), scaled.replicas);
    else if (workload) scales.set(workload.key, workload.replicas);
    unknown ||= !scaled || (scaled.kind === 'ReplicaSet' && controllerRef(scaled)?.kind === 'Deployment');
  }
  for (const { ref, key, replicas } of withoutPods(survey, budget)) {
    if (WITHOUT_SCALE.has(ref.kind)) return { scale: 0, unknown, broken: withoutScale(ref.kind, ref.name) };
    scales.set(key, replicas);
  }
  return { scale: [...scales.values()].reduce((sum, replicas) => sum + replicas, 0), unknown };
}

function isHealthy({ snapshot }: Survey, budget: Budget, pod: Pod): boolean {
  if (!pod.phase) return snapshot.origin === 'manifests' && !isFinished(pod);
  const until = namedUntil(budget, pod);
  const isLeaving = until > snapshot.takenAt && until - DISRUPTION_TIMEOUT >= (pod.createdAt ?? 0);
  return isServing(pod) && (!isLeaving || isOurBudget(budget));
}

/** The scale and the Ready pods that the budget would see, were each workload whole at the given size. */
export function atFullHealth(
  survey: Survey,
  budget: Budget,
  sizeOf = (workload: Workload) => workload.replicas,
): { scale: number; healthy: number } {
  const total = { scale: 0, healthy: 0 };
  for (const workload of counted(survey, budget)) {
    const pods = workload.pods.filter((pod) => !pod.terminating && !isReleased(pod));
    const selected = pods.filter((pod) => selects(budget.selector, pod.labels)).length;
    // A budget may select only some of a workload's pods, such as a database's primary.
    const selectsAll =
      workload.ref.kind !== 'Pod' && selected === pods.length && selects(budget.selector, workload.template.labels);
    const healthy = selectsAll ? sizeOf(workload) : Math.min(selected, sizeOf(workload));
    total.healthy += healthy;
    if (healthy > 0 && workload.ref.kind !== 'Pod') total.scale += sizeOf(workload);
  }
  return total;
}

function judge(survey: Survey, budget: Budget): BudgetVerdict {
  const healthy =
    survey.podsOf(budget).filter((pod) => isHealthy(survey, budget, pod)).length +
    withoutPods(survey, budget).reduce((sum, { replicas }) => sum + replicas, 0);
  const isKept = (pod: Pod) => isServing(pod) && namedUntil(budget, pod) > survey.snapshot.takenAt;
  const spare = healthy - (isOurBudget(budget) ? survey.podsOf(budget).filter(isKept).length : 0);
  const whole = atFullHealth(survey, budget);
  const { scale, unknown, broken } = usesScale(budget) ? scaleOf(survey, budget) : { scale: 0, unknown: false };
  const status = unknown ? budget.status : undefined;
  if (broken ?? status?.syncFailed) {
    return {
      broken: broken ?? 'the owner of one of its pods is gone or has no scale subresource',
      // Kubernetes keeps the last numbers that it could compute, and the eviction API goes on using them.
      desiredHealthy: budget.status?.desiredHealthy ?? 0,
      healthy,
      allowed: 0,
      allowedAtFullHealth: 0,
    };
  }
  const verdict = {
    broken: undefined,
    desiredHealthy: desiredAt(budget, scale),
    healthy,
    allowed: allowedAt(budget, scale, spare),
    allowedAtFullHealth: failsOpen(budget) ? 0 : allowedAt(budget, whole.scale, whole.healthy),
  };
  if (!status?.current) return verdict;
  const allowed = Math.max(0, spare - status.desiredHealthy);
  const allowedAtFullHealth = Math.max(allowed, verdict.allowedAtFullHealth);
  return { ...verdict, desiredHealthy: status.desiredHealthy, allowed, allowedAtFullHealth };
}

/** Computed from the pods, since a budget's status can lag or, when it is broken, keep old numbers. */
export const judgeBudget = perSurvey(judge);

/** What the eviction API would answer now, webhooks aside: 201, 429 or 500. */
export function judgeEviction(
  survey: Survey,
  pod: Pod,
  budgets = survey.budgetsOf(pod),
): 'granted' | 'refused' | 'overlap' {
  const [budget, second] = budgets;
  if (!budget || pod.terminating || pod.phase === 'Pending' || isFinished(pod)) return 'granted';
  if (second) return 'overlap';
  const verdict = judgeBudget(survey, budget);
  const { allowed, desiredHealthy } = verdict;
  const healthy = verdict.broken ? (budget.status?.healthy ?? 0) : verdict.healthy;
  const spareUnready = budget.alwaysAllowsUnhealthy || (healthy >= desiredHealthy && desiredHealthy > 0);
  return allowed > 0 || (!pod.ready && spareUnready) ? 'granted' : 'refused';
}
