// How the workloads stood before the upgrade touched them, which a later pass could no longer tell.
import { isOperatorOwned } from '../../assess/budget.js';
import type { Upgrade } from '../../model/incident.js';
import type { Pod } from '../../model/objects.js';
import type { Workload } from '../../model/snapshot.js';
import { wasUnhealthy } from '../../state/pauses.js';
import type { PoolUpgrade, State } from '../../state/state.js';
import { isShortOfPods, workloadsOn } from '../../state/workloads.js';

const MAX_REPLICATED = 500;

const unreadAmong = ({ survey, coverage }: State, keys: string[]) =>
  keys.filter((key) => coverage.failedNamespaces.length > 0 && !survey.workload(key));

export function recordHealthAtStart(state: State, { upgrade, nodes, oldNodes }: PoolUpgrade): void {
  // Once a node has been replaced, only a pod that the upgrade has not touched shows how things stood before.
  const upgraded = new Set(nodes.flatMap(({ name }) => (oldNodes.has(name) ? [] : name)));
  const isUntouched = ({ node = '', createdAt = 0 }: Pod) => createdAt < upgrade.startedAt && !upgraded.has(node);
  const lookedUnhealthy = ({ pods }: Workload) =>
    upgrade.nodes.upgraded === 0 || pods.some((pod) => !pod.ready && !pod.terminating && isUntouched(pod));
  const earlier = upgrade.unhealthyAtStart;
  const isFirstRead = (namespace = '') => earlier === 'not-read-yet' || upgrade.unreadSinceStart.includes(namespace);
  // One that was only starting leaves the list as soon as all its pods are Ready.
  const unhealthy = workloadsOn(state.survey, nodes).filter(
    (workload) =>
      isShortOfPods(workload) &&
      (isFirstRead(workload.ref.namespace) ? lookedUnhealthy(workload) : wasUnhealthy(upgrade, workload.key)),
  );
  const unread = earlier === 'not-read-yet' ? [] : unreadAmong(state, earlier);
  upgrade.unhealthyAtStart = [...unread, ...unhealthy.map(({ key }) => key)];
  upgrade.unreadSinceStart = state.coverage.failedNamespaces.filter(isFirstRead);
}

/** Between the eviction of one of two pods and its return, an operator would seem to run only one. */
export function recordReplicated(state: State, upgrade: Upgrade, workloads: Workload[]): void {
  const known = new Set(upgrade.replicated);
  const isReplicated = ({ controller, budgets, key, replicas }: Workload) =>
    !controller && budgets.some(isOperatorOwned) && (replicas > 1 || known.has(key));
  const found = workloads.filter(isReplicated).map(({ key }) => key);
  upgrade.replicated = [...found, ...unreadAmong(state, upgrade.replicated)].slice(0, MAX_REPLICATED);
}
