// The three functions behind one loopback port, on the same HTTP stack as when they are deployed.
import { randomUUID } from 'node:crypto';
import { once, setMaxListeners } from 'node:events';
import { http, type HttpFunction } from '@google-cloud/functions-framework';
import { getTestServer } from '@google-cloud/functions-framework/testing';
import { openPublisher } from '../infra/runtime/publisher.js';
import { messageOf } from '../shared/model/failure.js';
import type { Publish, Services } from '../shared/ports/services.js';
import { responder, type Responder } from '../shared/reconcile/responder.js';
import { respondHandler } from './respond.js';
import { slackHandler } from './slack.js';
import { sweepHandler } from './sweep.js';

export interface LocalServer {
  url: string;
  /** Waits for the work in hand. */
  close: () => Promise<void>;
}

export async function startLocalServer(
  services: Services,
  signingSecret: string,
  port: number,
  { follows = true } = {},
): Promise<LocalServer> {
  const { config, clock, log } = services;
  const inHand = new Set<Promise<void>>();
  const closing = new AbortController();
  // Each follower listens to it.
  setMaxListeners(0, closing.signal);
  const publishHere = handOver((body) => worker.receive(body), services, inHand);
  const summon = follows ? (cluster: string) => publishHere({ follow: cluster }) : undefined;
  const worker: Responder = responder({ ...services, summon }, signingSecret, closing.signal);
  const publish = config.decisionsTopic ? await openPublisher(config.decisionsTopic) : publishHere;
  const routes = new Map<string, HttpFunction>([
    ['/healthz', (_request, response) => response.type('text').send('ok')],
    ['/events', respondHandler(worker, log)],
    ['/slack', slackHandler({ signingSecret, publish, clock, log })],
    ['/sweep', sweepHandler(worker, log)],
  ]);
  // The framework keeps one registry a process, and exports no other way to choose the address.
  const name = `drainguard-${randomUUID()}`;
  http(name, (request, response): unknown =>
    (routes.get(request.path) ?? (() => response.sendStatus(404)))(request, response),
  );
  const server = getTestServer(name).listen(port, '127.0.0.1');
  await once(server, 'listening');
  const address = server.address();
  return {
    url: `http://127.0.0.1:${typeof address === 'object' && address ? address.port : port}`,
    async close() {
      closing.abort();
      const closed = once(server.close(), 'close');
      // A connection that is busy now would otherwise be kept alive after its answer.
      const closer = setInterval(() => server.closeIdleConnections(), 50);
      await closed;
      clearInterval(closer);
      await Promise.all(inHand);
    },
  };
}

/** Stands in for a topic: the sender gets its answer at once, and the work goes on. */
function handOver(receive: Responder['receive'], { log }: Services, inHand: Set<Promise<void>>): Publish {
  return (message) => {
    const work = receive({ message: { data: Buffer.from(JSON.stringify(message)).toString('base64') } })
      .catch((error: unknown) =>
        log.error({ event: 'not-stored' }, `Could not store a request from Slack: ${messageOf(error)}`),
      )
      .finally(() => inHand.delete(work));
    inHand.add(work);
    return Promise.resolve();
  };
}
