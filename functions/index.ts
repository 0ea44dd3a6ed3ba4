// The deployed functions. One bundle serves all three, and each loads only what it uses.
import { http, type HttpFunction } from '@google-cloud/functions-framework';
import { createLogger } from '../infra/runtime/logger.js';
import { openPublisher, publisherOnDemand } from '../infra/runtime/publisher.js';
import { UsageError } from '../shared/model/failure.js';
import type { Services } from '../shared/ports/services.js';

const log = createLogger();

function setting(name: string): string {
  const value = process.env[name]?.trim();
  if (!value) throw new UsageError(`${name} is not set.`);
  return value;
}

/** An instance has CPU only during a request, so a follower needs one of its own, which the topic's push gives it. */
function summonThrough(topic: string): Services['summon'] {
  const publish = publisherOnDemand(topic);
  return (cluster) => publish({ follow: cluster });
}

async function openResponder({ takesClicks }: { takesClicks: boolean }) {
  const [{ parseDeployedConfig }, { openServices, openServicesWithoutSlack }, { responder }] = await Promise.all([
    import('../shared/config/config.js'),
    import('../infra/runtime/services.js'),
    import('../shared/reconcile/responder.js'),
  ]);
  const config = parseDeployedConfig(setting('DRAINGUARD_CONFIG'), 'DRAINGUARD_CONFIG');
  const signingSecret = config.slack && takesClicks ? setting('SLACK_SIGNING_SECRET') : '';
  const services = await (config.slack
    ? openServices(config, setting('SLACK_BOT_TOKEN'), { log })
    : openServicesWithoutSlack(config, log));
  const topic = process.env.DRAINGUARD_FOLLOW_TOPIC?.trim();
  return responder({ ...services, summon: topic ? summonThrough(topic) : undefined }, signingSecret);
}

function register(name: string, open: () => Promise<HttpFunction>): void {
  // Opened at start-up, so that a bad configuration fails the deployment and not the first incident.
  let handler = process.env.FUNCTION_TARGET === name ? open() : undefined;
  http(name, async (request, response): Promise<unknown> => (await (handler ??= open()))(request, response));
}

register('respond', async () => {
  const { respondHandler } = await import('./respond.js');
  return respondHandler(await openResponder({ takesClicks: true }), log);
});

register('sweep', async () => {
  const { sweepHandler } = await import('./sweep.js');
  return sweepHandler(await openResponder({ takesClicks: false }), log);
});

register('slack', async () => {
  const { slackHandler } = await import('./slack.js');
  const publish = await openPublisher(setting('DRAINGUARD_DECISIONS_TOPIC'));
  return slackHandler({ signingSecret: setting('SLACK_SIGNING_SECRET'), publish, clock: Date.now, log });
});
