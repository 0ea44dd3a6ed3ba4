// Who gets a place under a cap first.
import { hasQuorum } from '../assess/budget-limits.js';
import { startUpTime } from '../assess/health.js';
import { perSurvey } from '../assess/memo.js';
import { runsOnce, staysWithNode } from '../assess/workloads.js';
import { mostImportantFirst } from '../model/incident.js';
import type { Workload } from '../model/snapshot.js';
import { policyOf } from './policy.js';
import { hasLocalTraffic, takesTraffic } from './serving.js';
import type { Facts } from './state.js';

const PRIORITIES = { critical: 2, normal: 1, low: 0 };

/** By priority, and then by harm: work lost for good, a quorum, a served workload, local traffic. No drain changes it. */
export const rankOf = perSurvey((facts: Facts, workload: Workload): number =>
  [
    runsOnce(workload),
    hasQuorum(workload, workload.replicas),
    takesTraffic(workload),
    hasLocalTraffic(workload),
  ].reduce((rank, isHarm) => 2 * rank + Number(isHarm), PRIORITIES[policyOf(facts, workload).priority]),
);

/** By rank, then a slow start, then all pods on few nodes. */
export function importanceOf(facts: Facts, workload: Workload): number[] {
  const nodes = new Set(workload.pods.map(({ node }) => node)).size;
  return [rankOf(facts, workload), startUpTime(workload.template.spec), -nodes];
}

const weighed = (facts: Facts, workload: Workload) => ({ importance: importanceOf(facts, workload) });

export const mattersMore = (facts: Facts, workload: Workload, other: Workload): boolean =>
  mostImportantFirst(weighed(facts, workload), weighed(facts, other)) < 0;

export const byImportance = <Item extends { workload: Workload }>(facts: Facts, items: Item[]): Item[] =>
  items.map((item) => ({ ...item, ...weighed(facts, item.workload) })).sort(mostImportantFirst);

/** The workloads that may be acted on or cause a pause, those that matter most first. */
export function managedWorkloads(facts: Facts): Workload[] {
  const managed = facts.survey.workloads
    .filter((workload) => facts.coverage.hasNamespaces && !staysWithNode(workload) && !policyOf(facts, workload).ignore)
    .map((workload) => ({ workload }));
  return byImportance(facts, managed).map(({ workload }) => workload);
}
