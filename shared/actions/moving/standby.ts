// A balancer with local traffic drops a node as its drain begins, and before an upgrade's first drains there is no new
// node to move to. So such a workload runs a second pod on another old node, until it is known which nodes go first.
import type { Pod } from '../../model/objects.js';
import type { Workload } from '../../model/snapshot.js';
import { disruptionOf, drainsOf, isDraining, poolNamed } from '../../state/nodes.js';
import { hasLocalTraffic } from '../../state/serving.js';
import type { State } from '../../state/state.js';
import { actionsOn, servingPods } from '../../state/workloads.js';
import { isMove, movesByItself } from './conditions.js';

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

/** Only once, and never on an approval: the move to a new node is still to come, and must not be used up. */
export function needsStandby(state: State, workload: Workload): boolean {
  const serving = servingPods(workload);
  const incidents = serving.flatMap((pod) => disruptionOf(state, pod)?.incident ?? []);
  const hasMoved = actionsOn({ incidents }, workload).some((action) => isMove(action) && action.state === 'done');
  return !hasMoved && movesByItself(state, workload) && couldAllBeDropped(state, workload, serving);
}
