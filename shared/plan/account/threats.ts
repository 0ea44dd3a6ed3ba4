// Whether a drain would take a workload down if drainguard did nothing, and what drainguard does about it.
import { ACTIONS } from '../../actions/index.js';
import { isMove } from '../../actions/moving/conditions.js';
import { spareAt } from '../../assess/budget-limits.js';
import { judgeBudget } from '../../assess/budget.js';
import { isFailing } from '../../assess/health.js';
import { runsOnce } from '../../assess/workloads.js';
import type { Action } from '../../model/action.js';
import type { Evidence, Ledger } from '../../model/ledger.js';
import { HELD, userBudgets } from '../../model/marks.js';
import type { Pod } from '../../model/objects.js';
import type { Workload } from '../../model/snapshot.js';
import { disruptionOf, isDraining } from '../../state/nodes.js';
import type { Disruption, State } from '../../state/state.js';
import { ownedPods, releasedPods, servingPods } from '../../state/workloads.js';

const MAX_THREATS = 5;

/** Whether a budget of its own makes the drain wait for it, or give up. */
function isKeptByOwnBudget({ survey }: State, workload: Workload, drain: Disruption): boolean {
  const [budget, second] = userBudgets(workload.budgets);
  if (!budget || second || !drain.honoursBudgets) return false;
  const { allowedAtFullHealth } = judgeBudget(survey, budget);
  if (allowedAtFullHealth === 0) return drain.cause === 'scale-down';
  return allowedAtFullHealth <= spareAt(workload, workload.replicas);
}

/** `going` are its pods on the incident's nodes. Returns those that a drain would take to its harm, as things stand. */
function podsInDanger(state: State, ledger: Ledger, workload: Workload, going: Pod[], needed: number): Pod[] {
  const isEvicting = ({ node = '' }: Pod) => isDraining(state, node) && ledger.nodes.get(node)?.isEvicting === true;
  const isUnprotected = (pod: Pod) => {
    const drain = disruptionOf(state, pod);
    return drain && !isKeptByOwnBudget(state, workload, drain);
  };
  // Work that ends before its drain begins was never in danger.
  if (runsOnce(workload)) return going.filter((pod) => (isEvicting(pod) || HELD.of(pod)) && isUnprotected(pod));

  const serving = servingPods(workload);
  if (serving.length < needed) return [];
  // A pod that is starting may be Ready in time. A move's replacement does not count, since drainguard started it.
  const isMoving = releasedPods(workload).length > 0;
  const starting = ownedPods(workload).filter((pod) => !isMoving && !pod.ready && !isFailing(pod, state.now));
  const isShortWithout = (taken: (pod: Pod) => boolean, more: Pod[]) =>
    [...serving, ...more].filter((pod) => !taken(pod)).length < needed;
  // A budget that never opens runs out on one node at a time.
  const isAllAtOnce = userBudgets(workload.budgets).length === 0 && isShortWithout(isEvicting, []);
  const isFew = serving.length <= 2 * needed || new Set(serving.map(({ node }) => node)).size === 1;
  return going.filter(
    (pod) =>
      pod.ready &&
      ((isAllAtOnce && isEvicting(pod)) || (isFew && isShortWithout(({ node }) => node === pod.node, starting))) &&
      isUnprotected(pod),
  );
}

const helpFor = (state: State, workload: Workload, pod: Pod) =>
  ACTIONS.flatMap(({ help }) => help?.(state, workload, pod) ?? []).at(0);

export function threatsTo(
  state: State,
  ledger: Ledger,
  { workload, going, actions }: { workload: Workload; going: Pod[]; actions: Action[] },
  { threats: earlier, majority = 1 }: Evidence,
): Evidence['threats'] {
  const endangered = podsInDanger(state, ledger, workload, going, majority);
  const current = new Map(endangered.map((pod) => [pod.node ?? '', helpFor(state, workload, pod)] as const));
  const moves = actions.filter((action) => isMove(action) && ['active', 'done'].includes(action.state));
  const nodes = new Set([...earlier.map(({ node }) => node), ...current.keys()]);
  const threats = [...nodes].flatMap((node): Evidence['threats'] => {
    if (moves.some((move) => move.node === node)) return [{ node, help: 'moved' }];
    if (current.has(node)) return [{ node, help: current.get(node) }];
    const { help } = earlier.find((threat) => threat.node === node) ?? {};
    // What has passed without a drain was no threat, unless it is work that a hold let finish.
    const hasCome = ledger.nodes.get(node)?.drainingAt !== undefined || (help === 'held' && runsOnce(workload));
    return hasCome && help ? [{ node, help }] : [];
  });
  return threats.slice(0, MAX_THREATS);
}
