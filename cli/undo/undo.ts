import { connectors } from '../../infra/runtime/connect.js';
import { liveFleet } from '../../infra/runtime/fleet.js';
import { openCluster } from '../../infra/runtime/kubeconfig.js';
import { loadConfig } from '../../infra/runtime/local.js';
import { openServices } from '../../infra/runtime/services.js';
import { clusterKey } from '../../shared/model/cluster.js';
import { messageOf, UsageError } from '../../shared/model/failure.js';
import type { Services } from '../../shared/ports/services.js';
import { undoMarks, undoPause, type UndoOptions } from '../../shared/reconcile/undo.js';
import { printLine, printNote } from '../output/terminal.js';
import { flip } from '../switch/flip.js';

export interface UndoFlags {
  kubeconfig?: string;
  context?: string;
  config?: string;
  dryRun: boolean;
}

export async function undo({ kubeconfig, context, config, dryRun }: UndoFlags): Promise<void> {
  if (config !== undefined) {
    const services = await openServices(await loadConfig(config), undefined);
    await undoFleet(services, dryRun).finally(() => services.store.close?.());
  } else if (kubeconfig === undefined) {
    throw new UsageError('Give --kubeconfig for one cluster, or --config for the whole fleet.');
  } else {
    const cluster = await openCluster({ kubeconfig, context });
    await narrate('', dryRun, (options) => undoMarks(cluster, Date.now, options));
  }
}

async function undoFleet(services: Services, dryRun: boolean): Promise<void> {
  if (services.config.store === 'memory') {
    printNote('With "store: memory", a running serve process is not stopped, and may act again.');
  } else if (!dryRun) {
    // A store that is down is no reason to leave the clusters as they are.
    await flip(services.store, undefined, true).catch((error: unknown) =>
      complain(`Could not stop drainguard, so it may act again: ${messageOf(error)}`),
    );
  }
  const fleet = await liveFleet(services.config, services.store);
  for (const { project, problem } of fleet.problems) complain(`${project}: ${problem}`);
  const { gkeFor } = connectors(services.config);
  for (const config of fleet.config.clusters.filter(({ snapshot }) => !snapshot)) {
    await narrate(`${clusterKey(config)}: `, dryRun, async (options) => {
      // A pause is lifted through GKE's API, so a cluster that cannot be opened is no reason to leave it.
      const left = await services
        .connect(config)
        .then(({ cluster }) => undoMarks(cluster, services.clock, options))
        .catch((error: unknown) => [messageOf(error)]);
      return [...left, ...(await undoPause(services, config, gkeFor(config), options))];
    });
  }
}

async function narrate(
  prefix: string,
  dryRun: boolean,
  work: (options: UndoOptions) => Promise<string[]>,
): Promise<void> {
  const changes: string[] = [];
  const report = (change: string) => {
    changes.push(change);
    printLine(`${prefix}${dryRun ? 'Would' : 'Done:'} ${change}`);
  };
  const problems = await work({ dryRun, report }).catch((error: unknown) => [messageOf(error)]);
  for (const problem of problems) complain(prefix + problem);
  if (changes.length === 0 && problems.length === 0) printLine(`${prefix}Nothing to take back.`);
}

function complain(problem: string): void {
  printNote(problem);
  process.exitCode = 2;
}
