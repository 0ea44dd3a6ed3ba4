import { v1 } from '@google-cloud/pubsub';
import { retryBriefly, withDeadline } from '../outside/deadline.js';
import { clientOptions, grpcFailure, oneAttempt, startedOnDemand } from './grpc.js';

/** Slack waits 3 s for the answer to a click. */
const DEADLINE = 2500;
/** A connection that has worked answers far sooner, unless it has been dropped. This leaves time for a new one. */
const REUSED_DEADLINE = 1000;

/** Pub/Sub takes up to 1,000 messages in a call, all or none. */
export type PublishMany = (...messages: Record<string, unknown>[]) => Promise<void>;

/** `topic` is a full name, `projects/P/topics/T`. A retry may publish a message twice. */
export function pubsubPublisher(topic: string): PublishMany {
  const options = clientOptions();
  const client = startedOnDemand(() => new v1.PublisherClient({ ...options, projectId: topic.split('/')[1] }));
  let hasWorked = false;

  return (...contents) =>
    withDeadline('Pub/Sub', DEADLINE, (deadline) =>
      retryBriefly(deadline, async () => {
        const messages = contents.map((content) => ({ data: Buffer.from(JSON.stringify(content)) }));
        const isReused = hasWorked;
        const left = () => (isReused ? Math.min(REUSED_DEADLINE, deadline.left()) : deadline.left());
        try {
          const publisher = await client.get();
          deadline.signal.throwIfAborted();
          await publisher.publish({ topic, messages }, oneAttempt({ ...deadline, left }));
          hasWorked = true;
        } catch (error) {
          if (isReused && hasWorked) {
            hasWorked = false;
            await client.close();
          }
          throw grpcFailure(error);
        }
      }),
    );
}
