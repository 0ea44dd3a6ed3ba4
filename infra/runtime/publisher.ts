import { cached } from '../outside/cached.js';
import type { PublishMany } from '../pubsub/publisher.js';

export async function openPublisher(topic: string): Promise<PublishMany> {
  const { pubsubPublisher } = await import('../pubsub/publisher.js');
  return pubsubPublisher(topic);
}

/** For a function whose requests mostly publish nothing, and so need not wait for the client to load. */
export function publisherOnDemand(topic: string): PublishMany {
  const publisher = cached(() => openPublisher(topic));
  return async (...messages) => (await publisher.get())(...messages);
}
