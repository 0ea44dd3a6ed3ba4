// Imported only for `--plan`, so that other scans do not load the responder.
import { liveFleet } from '../../infra/runtime/fleet.js';
import { loadConfig } from '../../infra/runtime/local.js';
import { gkeContextOf } from '../../shared/config/patterns.js';
import type { Settings } from '../../shared/config/settings.js';
import { clusterKey } from '../../shared/model/cluster.js';
import { UsageError } from '../../shared/model/failure.js';
import type { Node } from '../../shared/model/objects.js';
import type { Snapshot } from '../../shared/model/snapshot.js';
import { listOf, printable } from '../../shared/model/text.js';
import { previewPlan } from '../../shared/plan/preview.js';
import type { ScanOptions } from './options.js';

/** The settings that the file gives the scanned cluster. */
async function settingsIn(file: string, { cluster: wanted, context }: ScanOptions): Promise<Settings> {
  const config = await loadConfig(file);
  const [only, another] = [...config.clusters, ...config.patterns];
  if (only && !another && wanted === undefined) return only;
  const fleet = await liveFleet(config);
  const { clusters } = fleet.config;
  const [settings, second] = clusters.filter((cluster) =>
    wanted === undefined
      ? clusters.length === 1 || context === gkeContextOf(cluster)
      : [cluster.name, clusterKey(cluster)].includes(wanted),
  );
  if (settings && !second) return settings;
  const [unlisted] = fleet.problems;
  if (unlisted) throw new UsageError(`${unlisted.project}: ${unlisted.problem}`);
  const choices = listOf(clusters.map(clusterKey), 10);
  const none = wanted === undefined || settings ? '' : `No cluster is named ${printable(wanted)}. `;
  throw new UsageError(`${none}Say with --cluster which cluster of ${printable(file)} this is. It has ${choices}.`);
}

/** What `act` would do, also for a cluster that is only observed so far. */
export async function planFor(snapshot: Snapshot, nodes: Node[], options: ScanOptions) {
  const names = nodes.map(({ name }) => name);
  const settings = options.config === undefined ? undefined : await settingsIn(options.config, options);
  return previewPlan(snapshot, names, settings);
}
