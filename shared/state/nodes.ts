// Questions about the nodes that are going.
import type { NodePool } from '../model/gke.js';
import type { BlockedDrain, Incident } from '../model/incident.js';
import { HELD } from '../model/marks.js';
import type { Node, Pod } from '../model/objects.js';
import type { Signal } from '../model/signal.js';
import { MINUTE, SECOND } from '../model/time.js';
import type { Disruption, Facts, PoolUpgrade, State } from './state.js';

export const CLOCK_SKEW = MINUTE;

export const poolNamed = ({ gke }: Facts, name: string | undefined): NodePool | undefined =>
  gke.cluster?.pools.find((pool) => pool.name === name);

/** Whether a blue-green upgrade is under way, which cordons every old node at once. */
export const isBlueGreen = (facts: Facts, pool: string | undefined): boolean =>
  poolNamed(facts, pool)?.blueGreen !== undefined;

export const nodesOfPool = ({ survey }: Facts, pool: string): Node[] =>
  survey.snapshot.nodes.filter((node) => node.pool === pool);

export const disruptionOf = ({ disruptions }: State, pod: Pod): Disruption | undefined =>
  disruptions.get(pod.node ?? '');

export const isDraining = ({ disruptions }: State, node = ''): boolean => disruptions.get(node)?.stage === 'draining';

export const isTakenByGke = (state: State, pod: Pod): boolean =>
  ['upgrade', 'operation'].includes(disruptionOf(state, pod)?.cause ?? '');

export const drainsOf = ({ disruptions }: State, incident: Incident): Disruption[] =>
  [...disruptions.values()].filter((each) => each.incident === incident && each.stage === 'draining');

export const blockedDrainOf = (incident: Incident, node: string): BlockedDrain | undefined =>
  incident.blockedDrains.find((drain) => drain.node === node);

export const blockedFor = ({ now }: State, { incident, node }: Disruption): number =>
  now - (blockedDrainOf(incident, node.name)?.since ?? now);

export const upgradeReplacing = ({ upgrades }: State, node = ''): PoolUpgrade | undefined =>
  upgrades.find(({ oldNodes }) => oldNodes.has(node));

/** The upgrade, or other work of GKE's, that will drain this pod's node, even if the autoscaler wants the node too. */
export function upgradeAhead(state: State, pod: Pod): Incident | undefined {
  if (isTakenByGke(state, pod)) return disruptionOf(state, pod)?.incident;
  return state.upgrades.find(
    ({ operation, oldNodes }) => operation?.status === 'running' && oldNodes.has(pod.node ?? ''),
  )?.incident;
}

/** The refusals since `since` of pods that really are on this node. */
export function refusalsOn({ signals, survey, now }: Facts, node: Node, since: number): { signal: Signal; pod: Pod }[] {
  return signals.flatMap((signal) => {
    if (signal.kind !== 'eviction-blocked' || (signal.time ?? now) < since - CLOCK_SKEW) return [];
    const pod = survey.find('pods', signal.pod?.namespace ?? '', signal.pod?.name ?? '');
    return pod?.node === node.name && !pod.terminating ? [{ signal, pod }] : [];
  });
}

/** Whether GKE would add a node like this one for a pod that needs it. A pool that was not read is assumed to. */
export function canGrow(state: State, node: Node): boolean {
  const pool = poolNamed(state, node.pool);
  if (!pool || pool.autoscaled || state.gke.cluster?.autopilot) return true;
  // An upgrade adds its new node before it drains the old one. After that, no more are coming.
  return !isDraining(state, node.name) && (pool.strategy === 'blue-green' || pool.maxSurge > 0);
}

/** The disruption that would take every one of these pods at once. */
export function sharedDisruption(state: State, pods: Pod[]): Disruption | undefined {
  const [first] = pods;
  const disruption = first && pods.every(({ node }) => node === first.node) ? disruptionOf(state, first) : undefined;
  // A held node is going only for the pods that hold it.
  return disruption?.stage === 'held' && !pods.some((pod) => HELD.of(pod)) ? undefined : disruption;
}

/** A budget delay this long with no log entry means that the entry was lost, and is not just late. */
export const SILENT_DELAY = 45 * SECOND;

/** Whether the operation's own progress shows it waiting for a budget, although no refused eviction was logged. */
export const isSilentlyBlocked = ({ upgrade, operation }: PoolUpgrade): boolean =>
  (operation?.budgetDelay ?? 0) - (upgrade.knownBudgetDelay ?? Infinity) >= SILENT_DELAY;
