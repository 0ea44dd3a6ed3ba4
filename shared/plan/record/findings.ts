import { assessForIncident } from '../../assess/assess.js';
import { isFailing } from '../../assess/health.js';
import type { FindingCode } from '../../assess/rules/index.js';
import type { Finding } from '../../model/finding.js';
import type { Incident } from '../../model/incident.js';
import { keyOf, type Node } from '../../model/objects.js';
import type { Workload } from '../../model/snapshot.js';
import { canGrow } from '../../state/nodes.js';
import type { PoolUpgrade, State } from '../../state/state.js';
import { workloadsOn } from '../../state/workloads.js';

/** Every healthy drain shows these for a while. */
const PASSING: ReadonlySet<string> = new Set<FindingCode>([
  'budget-exhausted',
  'unhealthy-pod-blocks-drain',
  'stale-endpoint',
]);

/** The findings above `info` that concern these workloads, and what could not be checked. */
export function findingsAbout(state: State, workloads: Workload[], pool?: PoolUpgrade): Finding[] {
  const keysOf = (chosen: Workload[]) =>
    new Set(chosen.flatMap(({ ref, pods, budgets, services }) => [ref, ...pods, ...budgets, ...services].map(keyOf)));
  const concerned = keysOf(workloads);
  const failing = keysOf(workloads.filter(({ pods }) => pods.some((pod) => isFailing(pod, state.now))));
  const findings = assessForIncident(state.survey, {
    canGrow: (node) => canGrow(state, node),
    ...(pool && {
      isUpgraded: (node: Node) => node.pool === pool.upgrade.pool && !pool.oldNodes.has(node.name),
      probes: pool.upgrade.probes.flatMap(({ result }) => result ?? []),
    }),
  });
  return findings.filter(({ code, severity, object }) => {
    if (code === 'not-checked' || code === 'eviction-path-broken') return true;
    return severity !== 'info' && (PASSING.has(code) ? failing : concerned).has(keyOf(object));
  });
}

export function recordFindings(state: State): void {
  const { snapshot } = state.survey;
  const update = (incident: Incident, findings: Finding[]) => {
    incident.findings = [...findings, ...unreadGke(state)];
    incident.omitted.findings = 0;
  };
  for (const pool of state.upgrades) {
    if (state.coverage.isWhole || snapshot.unreadable.length > 0)
      update(pool.incident, findingsAbout(state, workloadsOn(state.survey, pool.nodes), pool));
    else if (pool.incident.findings.length === 0) update(pool.incident, []);
  }
  const atRisk = state.scaleDown.risks.flatMap(({ subject }) => state.survey.workload(keyOf(subject)) ?? []);
  // Findings stay as advice after the danger has passed, except those that say that something could not be read.
  if (atRisk.length > 0 || snapshot.unreadable.length > 0 || state.gke.failure !== undefined)
    update(state.scaleDown, findingsAbout(state, atRisk));
  else state.scaleDown.findings = state.scaleDown.findings.filter(({ code }) => code !== 'not-checked');
}

function unreadGke({ gke, config }: State): Finding[] {
  if (gke.failure === undefined) return [];
  const message = `The GKE API could not be read, so no upgrade can be paused: ${gke.failure}`;
  const fix = 'Run `drainguard doctor`. drainguard needs container.clusters.get and container.operations.list.';
  return [{ code: 'not-checked', severity: 'warning', object: { kind: 'Cluster', name: config.name }, message, fix }];
}
