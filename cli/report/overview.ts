import { clusterKey } from '../../shared/model/cluster.js';
import { keyOf } from '../../shared/model/objects.js';
import { describeTime } from '../../shared/model/time.js';
import type { Told } from '../../shared/tell/view.js';
import { table } from '../output/table.js';

export function overviewOf(incident: Told) {
  const { id, kind, mode, openedAt, closedAt, upgrade, notice, summary, losses, actions, omitted, totals } = incident;
  const phase = upgrade?.phase ?? 'open';
  return {
    id,
    kind,
    cluster: clusterKey(incident.cluster),
    nodePool: upgrade?.pool ?? notice?.pool,
    mode,
    state: closedAt === undefined || phase === 'finished' ? phase : 'closed',
    openedAt,
    closedAt,
    actions: actions.length + omitted.actions,
    saved: totals?.outcomes.saved ?? summary?.saved.length,
    notSaved: (totals?.outcomes.lost ?? 0) + new Set(losses.map(({ subject }) => keyOf(subject))).size,
    darkSeconds: totals?.darkSeconds,
  };
}

export function overviewTable(incidents: ReturnType<typeof overviewOf>[]): string {
  if (incidents.length === 0) return 'No incidents.\n';
  return table(
    ['INCIDENT', 'KIND', 'CLUSTER', 'POOL', 'MODE', 'STATE', 'OPENED', 'ACTIONS', 'SAVED', 'NOT SAVED'],
    incidents.map((each) => [
      each.id,
      each.kind,
      each.cluster,
      each.nodePool,
      each.mode,
      each.state,
      describeTime(each.openedAt),
      each.actions,
      each.saved,
      each.notSaved,
    ]),
  );
}
