// A cluster has one post, a stored lock that lets one follower watch it for a term.
import { randomUUID } from 'node:crypto';
import { clusterKey, type ClusterRef } from '../model/cluster.js';
import { messageOf } from '../model/failure.js';
import { SECOND } from '../model/time.js';
import type { Services } from '../ports/services.js';
import { loadPost, replacePost, type Post } from '../records/followers.js';

/** How long a follower that has died, or never came, keeps others away. */
const TERM = 30 * SECOND;

/** Sends for a follower, unless there is one. It never throws: the next pass tries again. */
export async function sendForFollower({ store, clock, log, summon }: Services, cluster: ClusterRef): Promise<void> {
  if (!summon) return;
  try {
    const post = await loadPost(store, cluster);
    if (post.value.until > clock()) return;
    if (await replacePost(store, post, { state: 'wanted', until: clock() + TERM })) await summon(clusterKey(cluster));
  } catch (error) {
    log.warn({ event: 'not-following', cluster: clusterKey(cluster) }, `No follower was sent: ${messageOf(error)}`);
  }
}

/** One invocation's hold on the post. */
export class PostHolder {
  readonly #id = randomUUID();

  constructor(
    private readonly services: Services,
    private readonly cluster: ClusterRef,
  ) {}

  async isOnOffer(): Promise<boolean> {
    return this.#isFree((await this.#load()).value);
  }

  async take(): Promise<boolean> {
    // The last follower may renew its term between our read and our write. It does so only every ten seconds.
    for (let tries = 0; tries < 2; tries++) {
      const post = await this.#load();
      if (!this.#isFree(post.value)) return false;
      if (await replacePost(this.services.store, post, this.#term('following', TERM))) return true;
    }
    return false;
  }

  /** Renews the term when that is due. False once another has taken over. */
  async keep(state: 'following' | 'wanted'): Promise<boolean> {
    const post = await this.#load();
    if (post.value.holder !== this.#id) return false;
    if (post.value.state === state && post.value.until - this.services.clock() > (TERM * 2) / 3) return true;
    return replacePost(this.services.store, post, this.#term(state, TERM));
  }

  /** No follower is sent for during `rest`. */
  async leave(rest: number): Promise<void> {
    const post = await this.#load();
    if (post.value.holder === this.#id || this.#isFree(post.value))
      await replacePost(this.services.store, post, this.#term('resting', rest));
  }

  #load() {
    return loadPost(this.services.store, this.cluster);
  }

  #isFree({ state, until }: Post): boolean {
    return state === 'wanted' || until <= this.services.clock();
  }

  #term(state: Post['state'], length: number): Post {
    return { state, holder: this.#id, until: this.services.clock() + length };
  }
}
