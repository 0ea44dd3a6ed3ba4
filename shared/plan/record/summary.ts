import { isFailing } from '../../assess/health.js';
import { staysWithNode } from '../../assess/workloads.js';
import { isAboutPool, isUnderWay } from '../../model/action.js';
import type { Incident } from '../../model/incident.js';
import { keyOf } from '../../model/objects.js';
import type { Workload } from '../../model/snapshot.js';
import { DAY, MINUTE } from '../../model/time.js';
import { isHolding, lastOperation, wasCancelled, wasUnhealthy } from '../../state/pauses.js';
import type { PoolUpgrade, State } from '../../state/state.js';
import { isShortOfPods } from '../../state/workloads.js';

/** The pods of the last node need time to start before their health means anything. */
const START_UP_WAIT = 5 * MINUTE;
const GIVE_UP_WAITING = 30 * DAY;

/** Sets the phase, and once no operation runs, writes the summary and closes the incident. */
export function recordProgress(state: State, pool: PoolUpgrade): void {
  const { incident, upgrade, operation } = pool;
  if (!state.coverage.hasNodes || !state.gke.operations) return;
  if (upgrade.phase !== 'finished') upgrade.phase = phaseOf(state, pool);
  const isBusy = incident.actions.some((action) => isUnderWay(action) && !isAboutPool(action));
  if (operation ?? isBusy) return;
  if (state.coverage.isWhole) incident.summary ??= summarise(state, pool);
  if (upgrade.phase === 'finished' && incident.summary && !upgrade.pause) incident.closedAt = state.now;
}

function phaseOf({ now }: State, { incident, upgrade, operation, oldNodes, nodes }: PoolUpgrade) {
  if (operation) return isHolding(upgrade.pause) && operation.status === 'aborting' ? 'paused' : 'running';
  if (oldNodes.size === 0) return 'finished';
  if (upgrade.pause) return 'paused';
  // Where no version changes, an operation that we did not cancel is finished if all nodes have the same version.
  const endedByItself = !upgrade.operations.some((id) => wasCancelled(incident, id));
  const isUniform = !upgrade.changesVersion && new Set(nodes.map(({ version }) => version)).size === 1;
  return (endedByItself && isUniform) || now - upgrade.startedAt - upgrade.pausedFor > GIVE_UP_WAITING
    ? 'finished'
    : 'waiting';
}

function summarise(state: State, { incident, upgrade, nodes }: PoolUpgrade): Incident['summary'] {
  const { survey, coverage, now, gke, config } = state;
  const inPool = new Set(nodes.map(({ name }) => name));
  const touched = new Set([...incident.actions, ...incident.losses].map(({ subject }) => keyOf(subject)));
  const concerned = survey.workloads.filter(
    (workload) =>
      !staysWithNode(workload) &&
      (touched.has(workload.key) || workload.pods.some(({ node }) => node === undefined || inPool.has(node))),
  );
  const unhealthy = concerned.filter(isShortOfPods);
  const endedAt = gke.operations?.find(({ id }) => id === lastOperation(upgrade))?.endedAt ?? 0;
  const mayBeStarting = ({ key, pods }: Workload) =>
    !wasUnhealthy(upgrade, key) && !pods.some((pod) => isFailing(pod, now));
  const isWorthWaiting = unhealthy.some(mayBeStarting) || coverage.failedNamespaces.length > 0;
  if (isWorthWaiting && now < endedAt + Math.min(START_UP_WAIT, config.timing.moveDeadline)) return undefined;

  // The account fills in what was saved.
  return { saved: [], unhealthy: unhealthy.slice(0, 200).map(({ ref }) => ref) };
}
