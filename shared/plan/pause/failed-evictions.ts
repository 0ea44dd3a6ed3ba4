// Evictions that fail, in a probe or in the drain, put every budget of their namespace at risk.
import { evictionWebhooks } from '../../assess/webhooks.js';
import { isOverlap, LASTING, type ProbeResult } from '../../model/eviction.js';
import type { Cause, Upgrade } from '../../model/incident.js';
import { userBudgets } from '../../model/marks.js';
import { nameOf } from '../../model/objects.js';
import type { Signal } from '../../model/signal.js';
import type { Workload } from '../../model/snapshot.js';
import { listOf } from '../../model/text.js';
import { describeDuration, SECOND } from '../../model/time.js';
import { policyOf } from '../../state/policy.js';
import type { PoolUpgrade, State } from '../../state/state.js';
import { actionsOn, isBeingDeleted } from '../../state/workloads.js';
import { hasFailed, hasPassedSince } from './probes.js';

const MAX_NAMESPACES = 50;

const isFromOverlap = ({ cause }: Signal, { budgets }: Workload) => cause === 'budget-overlap' || budgets.length > 1;

function describeWebhooks({ survey }: State, namespace: string, named: string | undefined): string {
  const webhooks = named ? [named] : evictionWebhooks(survey, namespace);
  return webhooks.length > 0 ? ` Evictions there pass through the webhooks ${listOf(webhooks, 5)}.` : '';
}

function describeProbe(state: State, { namespace, pod, answer, milliseconds }: ProbeResult): string {
  const took = milliseconds < SECOND ? '' : ` after ${describeDuration(milliseconds)}`;
  const webhooks = describeWebhooks(state, namespace, answer.webhook);
  return `A dry-run eviction of ${nameOf({ namespace, name: pod })} failed with ${answer.code}${took}, and GKE deletes a pod whose eviction fails.${webhooks}`;
}

export function describeFailure(state: State, signal: Signal, workload: Workload): string {
  const failed = `An eviction failed${signal.code ? ` with ${signal.code}` : ''} in the drain.`;
  if (!isFromOverlap(signal, workload)) return failed + describeWebhooks(state, workload.ref.namespace, signal.webhook);
  const names = userBudgets(workload.budgets).map(({ name }) => name);
  if (names.length > 1) return `${failed} Budgets ${listOf(names)} overlap.`;
  return actionsOn(state, workload).some(({ name }) => name === 'guard')
    ? `${failed} A new budget overlapped drainguard's own guard.`
    : `${failed} Several budgets selected its pod.`;
}

/** A timeout may be the API server's own, which a probe would show. With probes off, a webhook in the path is blamed. */
const isBlamedOnWebhook = ({ config, survey }: State, { cause }: Signal, namespace: string) =>
  !config.probe && cause === 'timeout' && evictionWebhooks(survey, namespace).length > 0;

export function recordFailedEviction(state: State, upgrade: Upgrade, signal: Signal, workload: Workload): void {
  // The user's overlapping budgets are a cause of their own, and an overlap with a guard is none.
  if (isFromOverlap(signal, workload)) return;
  const { namespace } = workload.ref;
  const time = signal.time ?? state.now;
  if (hasPassedSince(upgrade, namespace, time)) return;
  // A probe that passed before this failure is out of date.
  upgrade.probes = upgrade.probes.filter(({ result }) => !result || hasFailed(result) || result.startedAt > time);
  if (userBudgets(workload.budgets).length !== 1 || policyOf(state, workload).ignore) return;
  const earlier = upgrade.failures.find((failure) => failure.namespace === namespace);
  // Only an answer that names a webhook shows that the API server itself worked. Entries can come out of order.
  const namesWebhook = signal.webhook !== undefined;
  const since = earlier?.since ?? (namesWebhook ? time : undefined);
  const hasLasted = namesWebhook && Math.abs(time - (since ?? time)) >= LASTING;
  const isLasting = earlier?.isLasting === true || hasLasted || isBlamedOnWebhook(state, signal, namespace);
  upgrade.failures = [
    ...upgrade.failures.filter((failure) => failure !== earlier).slice(-MAX_NAMESPACES),
    { namespace, text: describeFailure(state, signal, workload), at: state.now, since, isLasting },
  ];
}

/** After a time with no probes the fault may have been put right, so a cancel needs new evidence. */
export function forgetFailures(upgrade: Upgrade): void {
  upgrade.failures = [];
  upgrade.probes = upgrade.probes.filter(({ result }) => !hasFailed(result));
}

/** The same webhooks in many namespaces are one cause. */
export const evictionsKey = ({ survey }: State, namespace: string): string =>
  `evictions ${evictionWebhooks(survey, namespace).join(' ')}`.slice(0, 300);

export function evictionCauses(state: State, { upgrade }: PoolUpgrade): Cause[] {
  const ofProbes = upgrade.probes
    .flatMap(({ result }) => (result && hasFailed(result) && !isOverlap(result.answer) ? result : []))
    .map((result) => ({ namespace: result.namespace, text: describeProbe(state, result), isLasting: true }));
  const failures = [...ofProbes, ...upgrade.failures]
    .filter(({ namespace }) => !isBeingDeleted(state.survey, namespace))
    .sort((a, b) => Number(!a.isLasting) - Number(!b.isLasting));
  const causes = failures.map(({ namespace, text, isLasting = false }): Cause => ({
    key: evictionsKey(state, namespace),
    type: 'evictions-fail',
    subject: { kind: 'Namespace', name: namespace },
    text,
    automatic: isLasting,
    since: state.now,
  }));
  return causes.filter(({ key }, index) => causes.findIndex((other) => other.key === key) === index);
}
