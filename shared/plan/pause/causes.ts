// Gathers the causes for a pause, and says which of them justify a cancel with no click.
import { LASTING } from '../../model/eviction.js';
import type { Cause } from '../../model/incident.js';
import { userBudgets } from '../../model/marks.js';
import type { Workload } from '../../model/snapshot.js';
import { canJudgeCauses, wasUnhealthy } from '../../state/pauses.js';
import type { PoolUpgrade, State } from '../../state/state.js';
import { isBeingDeleted } from '../../state/workloads.js';
import type { Ruling } from '../admit.js';
import { recordHealthAtStart, recordReplicated } from '../record/baseline.js';
import { BUDGET_RULES, clearForcedLoss, goesDark, isCritical, type Case } from './cause-rules.js';
import { evictionCauses } from './failed-evictions.js';

/**
 * `rulingsOn` gives what `admit` made of the proposals for a workload. A cause's key is its workload: a person who has
 * accepted that a budget never opens is not asked again when GKE then forces the pod.
 */
export function recordCauses(
  state: State,
  pool: PoolUpgrade,
  workloads: Workload[],
  rulingsOn: (key: string) => Ruling[],
): void {
  if (!canJudgeCauses(state)) return;
  const { upgrade, oldNodes } = pool;
  const isFirstPass = upgrade.unhealthyAtStart === 'not-read-yet';
  const earlier = new Map(upgrade.causes.map((cause) => [cause.key, cause]));
  recordHealthAtStart(state, pool);
  recordReplicated(state, upgrade, workloads);
  const ofWorkloads = workloads.flatMap((workload): Cause[] => {
    const { key, ref, budgets } = workload;
    if (isBeingDeleted(state.survey, ref.namespace)) return [];
    const pods = workload.pods.filter(({ node = '', terminating }) => oldNodes.has(node) && !terminating);
    const found = { state, pool, workload, pods };
    const hasBudget = userBudgets(budgets).length > 0;
    if (hasBudget) clearForcedLoss(found);
    const rulings = rulingsOn(key);
    const rules = hasBudget ? BUDGET_RULES : rulings.some(({ isHelp }) => isHelp) ? [] : [goesDark];
    // If an approval or a place under a cap would save it, the pause is only offered.
    const isGrave = hasBudget || (isCritical(found) && !rulings.some(({ couldHelp }) => couldHelp));
    const reasons = rules.flatMap((rule) => rule(found) ?? []);
    const reason = reasons.find((each) => !each.isDoubtful) ?? reasons[0];
    if (!reason) return [];
    const { type, text, isDoubtful } = reason;
    const automatic = isGrave && !isDoubtful && !wasUnhealthy(upgrade, key);
    const provenAt =
      automatic && mayBeTransient(found, type, isFirstPass) ? whenProven(state, earlier.get(key)) : undefined;
    return [{ type, text, key, subject: ref, since: state.now, automatic, provenAt }];
  });
  const unread = upgrade.causes.filter(({ subject }) => subject.namespace && !state.coverage.includes(subject));
  upgrade.causes = [...evictionCauses(state, pool), ...ofWorkloads, ...unread]
    .filter(({ key }) => !upgrade.accepted.includes(key))
    .map((cause) => ({ ...cause, since: earlier.get(cause.key)?.since ?? cause.since }));
}

/**
 * Whether the cause may be a deploy that is half done: a renamed budget overlaps its old self, and a new one may come
 * before its replicas. The first pass must beat the first cordon, so it waits only on an overlap with a new budget.
 */
function mayBeTransient({ state, workload }: Case, type: Cause['type'], isFirstPass: boolean): boolean {
  if (!isFirstPass) return type === 'evictions-fail' || type === 'budget-never-opens' || type === 'goes-dark';
  return type === 'evictions-fail' && workload.budgets.some(({ createdAt = 0 }) => createdAt > state.now - LASTING);
}

function whenProven({ now }: State, earlier: Cause | undefined): number | undefined {
  const time = earlier?.automatic ? (earlier.provenAt ?? now) : now + LASTING;
  return time > now ? time : undefined;
}
