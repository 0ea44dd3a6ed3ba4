import { startLocalServer } from '../../functions/local-server.js';
import { openRoute } from '../../infra/runtime/kubeconfig.js';
import { loadConfig } from '../../infra/runtime/local.js';
import { openServices } from '../../infra/runtime/services.js';
import type { ClusterConfig } from '../../shared/config/config.js';
import { messageOf, UsageError } from '../../shared/model/failure.js';
import { countOf } from '../../shared/model/text.js';
import { printNote } from '../output/terminal.js';

export async function serve(configPath: string, port: number): Promise<void> {
  const config = await loadConfig(configPath);
  const token = process.env.SLACK_BOT_TOKEN?.trim();
  const signingSecret = process.env.SLACK_SIGNING_SECRET?.trim() ?? '';
  const services = await openServices(config, token);
  // A missing kubeconfig or snapshot should fail now, and not in the first incident.
  const refuse =
    ({ position, snapshot }: ClusterConfig) =>
    (error: unknown) => {
      throw new UsageError(
        `${configPath}: clusters[${position}].${snapshot ? 'snapshot' : 'kubeconfig'}: ${messageOf(error)}`,
      );
    };
  for (const cluster of config.clusters) await services.connect(cluster).catch(refuse(cluster));
  for (const pattern of config.patterns) if (pattern.kubeconfig) await openRoute(pattern).catch(refuse(pattern));
  const server = await startLocalServer(services, signingSecret, port).catch((error: unknown) => {
    throw new UsageError(`Cannot listen on port ${port} (${messageOf(error)}). Choose another with --port.`);
  });
  const patterns = config.patterns.length > 0 ? ` and ${countOf(config.patterns.length, 'pattern')}` : '';
  printNote(`drainguard is watching ${countOf(config.clusters.length, 'cluster')}${patterns} at ${server.url}`);
  if (!token || !config.slack)
    printNote(
      `${token ? 'The configuration has no slack section' : 'SLACK_BOT_TOKEN is not set'}, so messages go to the terminal.`,
    );
  else if (!signingSecret) printNote('SLACK_SIGNING_SECRET is not set, so clicks and commands are refused.');

  await new Promise((resolve) => {
    for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, resolve);
  });
  printNote('Finishing the work in hand. Press Ctrl-C again to stop at once.');
  await server.close();
}
