import type { Survey } from '../../shared/assess/survey.js';
import { ownerOfSlice } from '../../shared/assess/traffic.js';
import { UsageError } from '../../shared/model/failure.js';
import type { Finding } from '../../shared/model/finding.js';
import { keyOf, type Node } from '../../shared/model/objects.js';
import type { Snapshot, Workload } from '../../shared/model/snapshot.js';
import { listOf } from '../../shared/model/text.js';
import type { ScanOptions } from './options.js';

/** A list that failed, without which no drain can be foretold. */
export const gapInForecast = ({ unreadable }: Snapshot) =>
  unreadable.find(({ resource }) => ['nodes', 'pods', 'budgets'].includes(resource));

/** Those of `--node` and `--node-pool`, or all for `--plan` alone. Undefined when no node was asked about. */
export function chosenNodes(survey: Survey, options: ScanOptions): Node[] | undefined {
  const { node: names = [], nodePool: pools = [], plan } = options;
  const { nodes } = survey.snapshot;
  if (names.length + pools.length === 0 && !plan) return undefined;
  const failure = gapInForecast(survey.snapshot);
  if (failure)
    throw new UsageError(`A forecast needs "list" on nodes, pods and poddisruptionbudgets: ${failure.reason}`);
  if (survey.snapshot.origin === 'manifests') {
    throw new UsageError('--node, --node-pool and --plan need a cluster, or a dump that holds its nodes and pods.');
  }

  const unknown = names.find((name) => !survey.node(name));
  const existing = nodes.map(({ name }) => name);
  if (unknown) throw new UsageError(`There is no node ${unknown}. There are: ${listOf(existing, 5) || 'none'}.`);
  const known = [...new Set(nodes.flatMap(({ pool }) => pool ?? []))];
  const empty = pools.find((pool) => !known.includes(pool));
  if (empty) throw new UsageError(`No node is in pool ${empty}. Pools with nodes: ${listOf(known, 10) || 'none'}.`);
  if (names.length + pools.length === 0) return nodes;
  return nodes.filter(({ name, pool = '' }) => names.includes(name) || pools.includes(pool));
}

export const workloadsOn = (survey: Survey, nodes: Node[]): Workload[] => [
  ...new Set(nodes.flatMap(({ name }) => survey.podsOn(name)).flatMap((pod) => survey.workloadOf(pod) ?? [])),
];

/** Those about what runs on these nodes or sends traffic to them, and whatever could not be checked. */
export function findingsAbout(survey: Survey, nodes: Node[], findings: Finding[]): Finding[] {
  const names = new Set(nodes.map(({ name }) => name));
  const running = workloadsOn(survey, nodes).flatMap(({ ref, pods, budgets, services }) => [
    ref,
    ...pods,
    ...budgets,
    ...services,
  ]);
  const routed = survey.snapshot.endpointSlices
    .filter(({ endpoints }) => endpoints.some(({ node = '' }) => names.has(node)))
    .map(ownerOfSlice);
  const keys = new Set([...running, ...routed].map(keyOf));
  return findings.filter(({ code, object }) => code === 'not-checked' || keys.has(keyOf(object)));
}
