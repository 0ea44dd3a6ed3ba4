import pLimit from 'p-limit';
import { loadConfig } from '../../../infra/runtime/local.js';
import { openProject, type ProjectCluster } from '../../../infra/runtime/project.js';
import { clusterKey } from '../../../shared/model/cluster.js';
import { failedWith, messageOf, UsageError } from '../../../shared/model/failure.js';
import { RESOURCES } from '../../../shared/model/resources.js';
import { listOf } from '../../../shared/model/text.js';
import { previewPlan } from '../../../shared/plan/preview.js';
import type { ClusterReader } from '../../../shared/ports/cluster.js';
import { printNote } from '../../output/terminal.js';
import { openGate, type Gate } from '../gate/gate.js';
import type { ScanOptions } from '../options.js';
import { withProgress } from '../progress.js';
import { readLive } from '../read-live.js';
import { buildReport, statusOf } from '../scan.js';
import { gapInForecast } from '../scope.js';
import { renderFleetJson, renderFleetTable } from './render.js';
import { ranked, type ClusterResult, type FleetResult } from './result.js';

/** Each cluster is held in memory while it is assessed. */
const CLUSTERS_AT_A_TIME = 4;
const SILENT = { show: () => undefined };

/** Those of `wanted` that the cluster has, or all of them if its namespaces may not be listed. */
async function namespacesIn(reader: ClusterReader, wanted: string[]): Promise<string[]> {
  try {
    const present = await reader.list('namespaces');
    return wanted.filter((namespace) => present.some(({ name }) => name === namespace));
  } catch (error) {
    if (failedWith(error, 'forbidden')) return wanted;
    throw error;
  }
}

/** Undefined if the cluster has none of the namespaces asked for. Those that it has are deleted from `unseen`. */
async function scanCluster(
  target: ProjectCluster,
  options: ScanOptions,
  fleetGate: Gate,
  unseen: Set<string>,
): Promise<ClusterResult | undefined> {
  const cluster = clusterKey(target.settings);
  const gate = fleetGate.within(cluster);
  const nextUpgrade = target.nextUpgrade();
  try {
    const reader = await target.connect();
    const namespace = options.namespace && (await namespacesIn(reader, options.namespace));
    if (namespace?.length === 0) return undefined;
    for (const name of namespace ?? []) unseen.delete(name);
    const input = await readLive({ ...options, namespace }, SILENT, reader);
    const { snapshot } = input;
    if (RESOURCES.every((wanted) => snapshot.unreadable.some(({ resource }) => resource === wanted)))
      throw new UsageError(`You may list nothing in it. Ask for roles/container.viewer on ${target.settings.project}.`);
    const seen = { ...input, description: `cluster ${target.settings.name}`, problems: gate.problemsIn(snapshot) };
    const report = await buildReport({ ...options, plan: undefined }, seen, gate, SILENT);
    const nodes = snapshot.nodes.map(({ name }) => name);
    const plan = options.plan && !gapInForecast(snapshot) ? previewPlan(snapshot, nodes, target.settings) : undefined;
    return { cluster, report: { ...report, plan }, nextUpgrade: await nextUpgrade };
  } catch (error) {
    return { cluster, failure: messageOf(error), nextUpgrade: await nextUpgrade };
  }
}

async function findClusters(projects: string[], file: string | undefined) {
  const config = file === undefined ? undefined : await loadConfig(file);
  const targets: ProjectCluster[] = [];
  const problems: FleetResult['problems'] = [];
  const notes: string[] = [];
  for (const project of projects) {
    try {
      const { clusters, missingZones, notUp } = await openProject(project, config);
      targets.push(...clusters);
      if (notUp.length > 0) notes.push(`Left out, while being made or deleted: ${listOf(notUp, 10)}.`);
      if (missingZones.length > 0)
        problems.push({ project, message: `GKE did not list the clusters in ${listOf(missingZones)}` });
      else if (clusters.length + notUp.length === 0) problems.push({ project, message: 'It has no cluster' });
    } catch (error) {
      const fix = /answered 40[34]/.test(messageOf(error))
        ? ' Check its id, and that you have roles/container.viewer on it.'
        : '';
      problems.push({ project, message: `Could not list the clusters: ${messageOf(error)}${fix}` });
    }
  }
  return { targets, problems, notes };
}

/** Prints the result, and returns the exit status. */
export async function scanProjects(projects: string[], options: ScanOptions): Promise<number> {
  if (options.output !== 'table' && options.output !== 'json')
    throw new UsageError(`--project prints a table or JSON. For ${options.output}, scan one cluster with --context.`);
  const invalid = projects.find((project) => !/^[a-z][a-z0-9.:-]*$/.test(project));
  if (invalid)
    throw new UsageError(
      `"${invalid}" is not a project id, such as example-project. Repeat --project to name several.`,
    );
  const gate = await openGate(options);
  const { targets, problems, notes } = await findClusters(projects, options.config);

  let done = 0;
  const unseen = new Set(options.namespace);
  const scanned = await withProgress((progress) =>
    pLimit(CLUSTERS_AT_A_TIME).map(targets, (target) => {
      progress.show(`Scanned ${done} of ${targets.length} clusters`);
      return scanCluster(target, options, gate, unseen).finally(() => (done += 1));
    }),
  );
  const results = scanned.filter((result) => result !== undefined);
  const complete = problems.length === 0 && results.every(({ report }) => report?.complete);
  if (complete && unseen.size > 0) throw new UsageError(`No cluster has the namespace ${listOf([...unseen])}.`);
  const without = targets.filter((_target, index) => !scanned[index]).map(({ settings }) => clusterKey(settings));
  if (without.length > 0) notes.push(`Left out, with no such namespace: ${listOf(without, 10)}.`);

  for (const { project, message } of problems) printNote(`${project}: ${message}`);
  for (const { cluster, report, failure } of results) {
    for (const { message } of report ? report.problems : [{ message: failure }]) printNote(`${cluster}: ${message}`);
  }

  const render = options.output === 'json' ? renderFleetJson : renderFleetTable;
  process.stdout.write(render({ clusters: ranked(results, Date.now()), problems, notes, complete }));
  return statusOf({ complete, findings: results.flatMap(({ report }) => report?.findings ?? []) }, options);
}
