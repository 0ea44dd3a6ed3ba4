// A balancer with local traffic drops a node as its drain begins, and before an upgrade's first drains there is no new
// node to move to. So such a workload runs a second pod on another old node, until it is known which nodes go first.
import { startUpTime } from '../../assess/health.js';
import type { Pod } from '../../model/objects.js';
import type { Workload } from '../../model/snapshot.js';
import { MINUTE } from '../../model/time.js';
import { disruptionOf, drainsOf, isDraining, poolNamed } from '../../state/nodes.js';
import { permission } from '../../state/permission.js';
import { hasLocalTraffic } from '../../state/serving.js';
import type { State } from '../../state/state.js';
import { actionsOn, servingPods } from '../../state/workloads.js';
import { isMove, isPinned, movesByItself } from './conditions.js';

/** A slower one would still be starting when the first new node comes, and put off the move to it. */
const LONGEST_START = 2 * MINUTE;

/** How many more drains may begin before a move to a new node could be made. */
function unannouncedDrains(state: State, pod: Pod): number {
  const { kind, incident } = disruptionOf(state, pod) ?? {};
  if (kind !== 'surge' || incident?.upgrade?.nodes.upgraded !== 0) return 0;
  return (poolNamed(state, incident.upgrade.pool)?.maxSurge ?? 0) - drainsOf(state, incident).length;
}

/** Whether its balancer has dropped the nodes of all these pods, or could do so with no warning. */
export function couldAllBeDropped(state: State, workload: Workload, pods: Pod[]): boolean {
  const left = pods.filter(({ node }) => !isDraining(state, node));
  const nodes = new Set(left.map(({ node }) => node)).size;
  return hasLocalTraffic(workload) && left.every((pod) => nodes <= unannouncedDrains(state, pod));
}

/** Only once an operation, and never on an approval: the move to a new node is still to come, and must not be used up. */
export function needsStandby(state: State, workload: Workload): boolean {
  const serving = servingPods(workload);
  const pool = state.upgrades.find(({ oldNodes }) => serving.some(({ node = '' }) => oldNodes.has(node)));
  const since = pool?.operation?.startedAt ?? 0;
  const hasTried = actionsOn(state, workload).some(
    (action) => isMove(action) && ['done', 'undone'].includes(action.state) && action.startedAt >= since,
  );
  const isUnasked = movesByItself(state, workload) && permission(state, 'spread') === 'auto' && !serving.some(isPinned);
  const isQuick = startUpTime(workload.template.spec) <= LONGEST_START;
  return isUnasked && isQuick && !hasTried && couldAllBeDropped(state, workload, serving);
}
