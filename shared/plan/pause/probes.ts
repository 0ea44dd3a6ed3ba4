// A probe is a dry-run eviction. Webhooks are scoped, so one is sent in each namespace that has a budgeted pod on an old node.
import { hashLabelOf, release, trialOf } from '../../actions/moving/release.js';
import type { Arrival } from '../../model/arrival.js';
import type { ProbeResult } from '../../model/eviction.js';
import type { Upgrade } from '../../model/incident.js';
import { releaseOf, userBudgets } from '../../model/marks.js';
import type { Pod } from '../../model/objects.js';
import type { ProbeTask } from '../../model/plan.js';
import type { Workload } from '../../model/snapshot.js';
import { clip } from '../../model/text.js';
import { SECOND } from '../../model/time.js';
import { isDraining } from '../../state/nodes.js';
import { canJudgeCauses } from '../../state/pauses.js';
import { permission } from '../../state/permission.js';
import type { Facts, PoolUpgrade, State } from '../../state/state.js';
import { isBeingDeleted, servingPods } from '../../state/workloads.js';

/** No probe takes this long, so the instance that ran it has died. A second one can still beat the first cordon. */
const CLAIM_LIFETIME = 50 * SECOND;
/** A probe that decided nothing is repeated soon, since the first cordon is only a minute or two away. */
const SECOND_TRY = 20 * SECOND;
/** A probe that passes this slowly may have met a hanging webhook, which lets the next eviction time out. */
const SLOW = 5 * SECOND;
const MAX_NAMESPACES = 400;

/** A pod that was gone, or a server that gave no answer, shows nothing of how evictions fare. */
const isConclusive = ({ answer }: ProbeResult) => answer.outcome !== 'gone' && answer.outcome !== 'unknown';
export const hasFailed = (result: ProbeResult | undefined): boolean => result?.answer.outcome === 'failed';
const hasPassed = (result: ProbeResult) => isConclusive(result) && !hasFailed(result);
const isDoubtful = (result: ProbeResult) =>
  !isConclusive(result) || (!hasFailed(result) && result.milliseconds >= SLOW);

const probeIn = ({ probes }: Upgrade, namespace: string) => probes.find((probe) => probe.namespace === namespace);

export const lastProbe = (upgrade: Upgrade, namespace: string): ProbeResult | undefined =>
  probeIn(upgrade, namespace)?.result;

export function hasPassedSince(upgrade: Upgrade, namespace: string, time: number): boolean {
  const result = lastProbe(upgrade, namespace);
  return result !== undefined && hasPassed(result) && result.startedAt > time;
}

const hasFailedInDrain = ({ failures }: Upgrade, namespace: string) =>
  failures.some((failure) => failure.namespace === namespace);

function needsSecondTry(upgrade: Upgrade, namespace: string): boolean {
  const last = lastProbe(upgrade, namespace);
  return last !== undefined && (isDoubtful(last) || (hasPassed(last) && hasFailedInDrain(upgrade, namespace)));
}

export const secondTries = (upgrade: Upgrade): number[] =>
  upgrade.probes.flatMap(({ namespace, claimedAt }) =>
    needsSecondTry(upgrade, namespace) ? claimedAt + SECOND_TRY : [],
  );

export function recordProbes(
  { incidents }: Facts,
  { incident, results, skipped }: Extract<Arrival, { type: 'probes' }>,
): void {
  const upgrade = incidents.find(({ id }) => id === incident)?.upgrade;
  if (!upgrade) return;
  for (const result of results) {
    const { namespace, startedAt, answer } = result;
    const known = probeIn(upgrade, namespace);
    if (!known || startedAt < (known.result?.startedAt ?? 0)) continue;
    const message = answer.outcome === 'granted' || answer.outcome === 'budget' ? '' : clip(answer.message, 200);
    // An earlier failure stands until a probe shows otherwise.
    if (isConclusive(result) || !hasFailed(known.result)) known.result = { ...result, answer: { ...answer, message } };
    Object.assign(known, { claimedAt: startedAt, running: undefined });
    if (hasPassed(result))
      upgrade.failures = upgrade.failures.filter(
        (failure) => failure.namespace !== namespace || failure.at > startedAt,
      );
  }
  for (const namespace of skipped)
    Object.assign(probeIn(upgrade, namespace) ?? {}, { claimedAt: 0, running: undefined });
}

/** Returns the probes that are due, and records that this instance will run them. */
export function claimProbes(state: State, pool: PoolUpgrade, workloads: Workload[]): ProbeTask[] {
  if (!canJudgeCauses(state)) return [];
  const { incident, upgrade, operation } = pool;
  const { now, config, coverage } = state;
  const budgeted = workloads.filter(
    ({ budgets, ref }) => userBudgets(budgets).length > 0 && !isBeingDeleted(state.survey, ref.namespace),
  );
  const samples = sampleByNamespace(state, pool, budgeted);
  // Where no budgeted pod is left to drain, failing evictions no longer matter.
  upgrade.probes = upgrade.probes.filter((probe) => samples.has(probe.namespace) || !coverage.includes(probe));
  upgrade.failures = upgrade.failures.filter(
    (each) => budgeted.some(({ ref }) => ref.namespace === each.namespace) || !coverage.includes(each),
  );
  if (!config.probe || state.stopped || (operation?.status !== 'running' && !upgrade.pause)) return [];

  // While one namespace is known to fail, the others would only tie up the API server.
  const failing = upgrade.pause
    ? upgrade.probes.filter(({ result }) => hasFailed(result)).map(({ namespace }) => namespace)
    : [];
  const mayMove = config.mode === 'act' && permission(state, 'move') !== 'off';
  return [...samples].slice(0, MAX_NAMESPACES).flatMap(([namespace, { workload, pod }]) => {
    const known = probeIn(upgrade, namespace);
    const interval = Math.min(config.timing.probe, needsSecondTry(upgrade, namespace) ? SECOND_TRY : Infinity);
    const isDue = !known || now - known.claimedAt >= (known.running ? CLAIM_LIFETIME : interval);
    if (!isDue || (failing.length > 0 && !failing.includes(namespace))) return [];
    upgrade.probes = [
      ...upgrade.probes.filter((probe) => probe !== known),
      { ...known, namespace, claimedAt: now, running: true },
    ];
    const dryRun =
      mayMove && canRelease({ workload, pod })
        ? trialOf(release(state, workload, pod, 'probe', 'move').change)
        : undefined;
    return [{ incident: incident.id, pod, release: dryRun }];
  });
}

interface Sample {
  workload: Workload;
  pod: Pod;
}

const canRelease = ({ workload, pod }: Sample) => hashLabelOf(workload.ref) in pod.labels;

/** Best is a pod that is not about to go, and then one whose release can be tried too. The last in the map wins. */
function sampleByNamespace(state: State, { oldNodes, upgrade }: PoolUpgrade, budgeted: Workload[]) {
  const isOfUse = ({ node = '', namespace }: Pod) => oldNodes.has(node) || hasFailedInDrain(upgrade, namespace);
  const candidates = budgeted
    .flatMap((workload) => servingPods(workload).map((pod) => ({ workload, pod })))
    .filter(({ pod }) => isOfUse(pod) && state.survey.budgetsOf(pod).length === 1);
  const rank = (sample: Sample) =>
    Number(!canRelease(sample)) + 2 * Number(isDraining(state, sample.pod.node) || releaseOf(sample.pod) !== undefined);
  return new Map(candidates.sort((a, b) => rank(b) - rank(a)).map((sample) => [sample.pod.namespace, sample]));
}
