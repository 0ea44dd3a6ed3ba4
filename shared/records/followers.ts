// Who follows a cluster. It is apart from the lease, since a follower only wakes the writer.
import { z } from 'zod';
import { clusterKey, type ClusterRef } from '../model/cluster.js';
import type { Store } from '../ports/store.js';
import { loadOr, save, type RecordType, type Versioned } from './record.js';

const schema = z.object({
  /** `wanted`: a follower has been sent for, and the first to come takes over. `resting`: the last one failed. */
  state: z.enum(['wanted', 'following', 'resting']),
  holder: z.string().optional(),
  /** After this, the post is vacant. */
  until: z.number(),
});
export type Post = z.infer<typeof schema>;

const FOLLOWERS: RecordType<Post> = { collection: 'clusters', schema, isExpendable: true };

export const loadPost = (store: Store, cluster: ClusterRef): Promise<Versioned<Post>> =>
  loadOr(store, FOLLOWERS, `follower ${clusterKey(cluster)}`, { state: 'resting', until: 0 });

/** False if someone else has written it since it was read. */
export const replacePost = async (store: Store, read: Versioned<Post>, value: Post): Promise<boolean> =>
  (await save(store, FOLLOWERS, { ...read, value })) !== undefined;
