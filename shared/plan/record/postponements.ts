// What argues for postponing a scheduled upgrade, and for how long it has been postponed.
import { beginAction } from '../../actions/history.js';
import { obstacleToMove } from '../../actions/moving/conditions.js';
import { nodeBoundClaim } from '../../assess/volumes.js';
import { isUnderWay } from '../../model/action.js';
import { removeAction, type Incident } from '../../model/incident.js';
import { userBudgets } from '../../model/marks.js';
import type { ObjectRef } from '../../model/objects.js';
import type { Workload } from '../../model/snapshot.js';
import { SECOND } from '../../model/time.js';
import { nodesOfPool } from '../../state/nodes.js';
import { exclusionIn, postponedBy } from '../../state/pauses.js';
import { policyOf } from '../../state/policy.js';
import type { State } from '../../state/state.js';
import { isBeingDeleted, servingPods, workloadsOn } from '../../state/workloads.js';
import { neverOpens } from '../pause/never-opens.js';

const MAX_NAMED = 50;

function isUnsavable(state: State, workload: Workload, pool: string): boolean {
  const { survey } = state;
  const { ignore, priority } = policyOf(state, workload);
  if (ignore || isBeingDeleted(survey, workload.ref.namespace)) return false;
  const pods = servingPods(workload).filter(({ node = '' }) => survey.node(node)?.pool === pool);
  const isWorthAWait = workload.services.length > 0 || workload.budgets.length > 0 || priority === 'critical';
  return (
    neverOpens(state, workload, pods) !== undefined ||
    pods.some(
      (pod) =>
        userBudgets(survey.budgetsOf(pod)).length > 1 ||
        (isWorthAWait && nodeBoundClaim(survey, pod) !== undefined) ||
        (isWorthAWait && workload.replicas === 1 && obstacleToMove(state, workload, pod)?.isLasting),
    )
  );
}

export const unsavableIn = (state: State, pool: string): ObjectRef[] =>
  workloadsOn(state.survey, nodesOfPool(state, pool))
    .filter((workload) => isUnsavable(state, workload, pool))
    .slice(0, MAX_NAMED)
    .map(({ ref }) => ref);

export function recordPostponement(state: State, incident: Incident): void {
  if (incident.kind !== 'forecast') return;
  const { now, gke, memory } = state;
  const { pool, targetVersion: version, startsAt = incident.openedAt } = incident.notice;
  for (const action of incident.actions.filter(isUnderWay)) {
    const { until = now, startedAt } = action;
    if (action.state === 'intended' && gke.cluster) {
      // Its writer died, so only GKE knows whether the write was made.
      if ((exclusionIn(state)?.until ?? 0) >= until - SECOND) beginAction(incident, action, now);
      else removeAction(incident, action);
    }
    if (action.state !== 'active' || memory.postponed?.some((each) => each.action === action.id)) continue;
    const by = postponedBy(state, pool, version) + until - Math.max(startsAt, startedAt);
    const others = memory.postponed?.filter((each) => each.pool !== pool) ?? [];
    memory.postponed = [...others, { pool, version, by, action: action.id }];
  }
}
