import { findCluster, loadConfig, withStore } from '../../infra/runtime/local.js';
import { clusterKey, type ClusterRef } from '../../shared/model/cluster.js';
import { UsageError } from '../../shared/model/failure.js';
import { keyOf } from '../../shared/model/objects.js';
import type { Store } from '../../shared/ports/store.js';
import { forgetAlways, loadAlways } from '../../shared/records/always.js';
import { printLine } from '../output/terminal.js';

export interface AlwaysOptions {
  config: string;
  cluster?: string;
  forget?: string;
}

export async function always(options: AlwaysOptions): Promise<void> {
  await withStore(await loadConfig(options.config), (store, fleet) => {
    const clusters = options.cluster === undefined ? fleet.clusters : [findCluster(fleet, options.cluster)];
    return options.forget === undefined ? list(store, clusters) : forget(store, clusters, options.forget);
  });
}

async function list(store: Store, clusters: ClusterRef[]): Promise<void> {
  const lines = [];
  for (const cluster of clusters) {
    for (const { subject, by, at } of await loadAlways(store, cluster))
      lines.push(`${clusterKey(cluster)}  ${keyOf(subject)}  ${by}  ${new Date(at).toISOString()}`);
  }
  for (const line of lines.length > 0 ? lines : ['Always was clicked for no workload.']) printLine(line);
}

async function forget(store: Store, clusters: ClusterRef[], name: string): Promise<void> {
  const changed = [];
  for (const cluster of clusters) if (await forgetAlways(store, cluster, name)) changed.push(clusterKey(cluster));
  if (changed.length === 0) throw new UsageError(`Always was not clicked for ${name}. Give it as NAMESPACE/NAME.`);
  printLine(`drainguard will ask again before it moves ${name} in ${changed.join(', ')}.`);
}
