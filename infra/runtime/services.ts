import type { Config } from '../../shared/config/config.js';
import type { Logger, Services } from '../../shared/ports/services.js';
import { logChat } from '../slack/log-chat.js';
import { openChat } from './chat.js';
import { connector, connectors } from './connect.js';
import { createLogger } from './logger.js';
import { missingWrites } from './missing-writes.js';
import { publisherOnDemand } from './publisher.js';
import { openStore } from './stores.js';

/** Wires the adapters. `given` replaces any of them, as the demo does with the log. */
export async function openServices(
  config: Config,
  botToken: string | undefined,
  given: Partial<Services> = {},
): Promise<Services> {
  const [store, chat] = await Promise.all([
    given.store ?? openStore(config),
    given.chat ?? openChat(config, { token: botToken }),
  ]);
  const clients = connectors(config);
  const connect = connector(config, clients);
  return {
    config,
    clock: Date.now,
    log: given.log ?? createLogger(),
    connect,
    listClusters: clients.listClusters,
    missingWrites: async (settings) => missingWrites((await connect(settings)).cluster, settings),
    publishBatches: batchPublisher(config),
    ...given,
    store,
    chat,
  };
}

function batchPublisher({ sweepsTopic }: Config): Services['publishBatches'] {
  if (sweepsTopic === undefined) return undefined;
  const publish = publisherOnDemand(sweepsTopic);
  return (batches) => publish(...batches.map((sweepBatch) => ({ sweepBatch })));
}

/** A deployed function has no terminal, so its messages go to the log. */
export const openServicesWithoutSlack = (config: Config, log: Logger): Promise<Services> =>
  openServices(config, undefined, { log, chat: logChat(log) });
