// A subscription of one's own, to see what a topic gets without taking it from anyone.
import { v1 } from '@google-cloud/pubsub';
import { grpc } from 'google-gax';
import { isRecord } from '../../shared/model/is-record.js';
import { SECOND } from '../../shared/model/time.js';
import { withDeadline } from '../outside/deadline.js';
import { clientOptions, grpcFailure, oneAttempt, startedOnDemand } from './grpc.js';

const DEADLINE = 30 * SECOND;
/** A pull waits for a message, but for no longer than this. */
const PULL_TIME = 3 * SECOND;

export interface Tap {
  /** The text of each message that has come since the last call. */
  pull: () => Promise<string[]>;
  close: () => Promise<void>;
}

export async function openTap(topic: string, name: string): Promise<Tap> {
  const projectId = topic.split('/')[1];
  const subscription = `projects/${projectId}/subscriptions/${name}`;
  const client = startedOnDemand(() => new v1.SubscriberClient({ ...clientOptions(), projectId }));
  const call = <T>(use: (subscriber: v1.SubscriberClient, options: ReturnType<typeof oneAttempt>) => Promise<T>) =>
    withDeadline('Pub/Sub', DEADLINE, async (deadline) => {
      try {
        return await use(await client.get(), oneAttempt(deadline));
      } catch (error) {
        throw grpcFailure(error);
      }
    });

  // The shortest times that Pub/Sub allows, so that a subscription left behind keeps little and soon expires.
  const shortLived = { messageRetentionDuration: { seconds: 600 }, expirationPolicy: { ttl: { seconds: 86_400 } } };
  try {
    await call((subscriber, options) =>
      subscriber.createSubscription({ name: subscription, topic, ...shortLived }, options),
    );
  } catch (error) {
    await client.close();
    throw error;
  }

  return {
    pull: () =>
      call(async (subscriber, options) => {
        const answer = await subscriber
          .pull({ subscription, maxMessages: 1000 }, { ...options, timeout: PULL_TIME })
          .catch((error: unknown) => {
            if (!isRecord(error) || error.code !== grpc.status.DEADLINE_EXCEEDED) throw error;
          });
        const received = answer?.[0].receivedMessages ?? [];
        const ackIds = received.flatMap(({ ackId }) => ackId ?? []);
        if (ackIds.length > 0) await subscriber.acknowledge({ subscription, ackIds }, options);
        return received.map(({ message }) => Buffer.from(message?.data ?? '').toString());
      }),
    async close() {
      await call((subscriber, options) => subscriber.deleteSubscription({ subscription }, options)).finally(() =>
        client.close(),
      );
    },
  };
}
