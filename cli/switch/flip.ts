import { findCluster, loadConfig, withStore } from '../../infra/runtime/local.js';
import { clusterKey, type ClusterRef } from '../../shared/model/cluster.js';
import type { Store } from '../../shared/ports/store.js';
import { setStop } from '../../shared/records/switches.js';
import { printLine } from '../output/terminal.js';

export async function stopOrStart(configPath: string, wanted: string | undefined, stopped: boolean): Promise<void> {
  const config = await loadConfig(configPath);
  // Without patterns, a misspelt name can be refused before the store is opened.
  if (wanted !== undefined && config.patterns.length === 0) findCluster(config, wanted);
  await withStore(config, (store, fleet) =>
    flip(store, wanted === undefined ? undefined : findCluster(fleet, wanted), stopped),
  );
}

export async function flip(store: Store, cluster: ClusterRef | undefined, stopped: boolean): Promise<void> {
  await setStop(store, cluster, {
    stopped,
    by: `${process.env.USER ?? 'someone'} on the command line`,
    at: Date.now(),
  });
  const where = cluster ? clusterKey(cluster) : 'every cluster';
  printLine(stopped ? `Stopped for ${where}: no new actions. Clean-up goes on.` : `Started for ${where}.`);
}
