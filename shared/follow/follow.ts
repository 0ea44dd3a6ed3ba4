// While nodes are going, watches a cluster's nodes and pods and wakes passes. It writes nothing to the cluster.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ClusterConfig } from '../config/config.js';
import { clusterKey } from '../model/cluster.js';
import { failedWith, messageOf } from '../model/failure.js';
import type { Objects } from '../model/objects.js';
import type { Seen } from '../model/sighting.js';
import { MINUTE, SECOND } from '../model/time.js';
import type { Watch, Watched } from '../ports/cluster.js';
import type { Services } from '../ports/services.js';
import { loadClusterState } from '../records/cluster-state.js';
import { enqueue } from '../records/inbox.js';
import { Backlog } from './backlog.js';
import { PostHolder, sendForFollower } from './post.js';
import { View, type News } from './view.js';

/** It sends for a successor, and goes on until that one watches too. A request may last 300 s, its last pass included. */
const HAND_OVER_AFTER = 200 * SECOND;
const STOP_AFTER = 240 * SECOND;
/** How often it reads its post, and what the last pass left for it, whoever ran that. */
const CHECK_EVERY = SECOND;
/** Looking at the backlog costs nothing. */
const TICK = 20;
/** What is still in the inbox after this goes with the next report, or the sweep. */
const LEASE = { retry: 100, patience: 15 * SECOND };
const REST_AFTER = { failure: 5 * SECOND, refusal: 10 * MINUTE };

export interface Following {
  services: Services;
  cluster: ClusterConfig;
  /** Runs a pass on what is in the inbox. False if another holds the lease. It never throws. */
  wake: (options: { isQuiet: boolean }) => Promise<boolean>;
  /** The process is shutting down. */
  stop?: AbortSignal | undefined;
}

/** Never throws. After a failure, the log and the sweep carry on alone until a pass sends for another follower. */
export async function follow(following: Following): Promise<void> {
  const { services, cluster, stop } = following;
  const holder = new PostHolder(services, cluster);
  const ending = new AbortController();
  const end = () => ending.abort();
  stop?.addEventListener('abort', end);
  let rest = 0;
  try {
    const { watch } = await services.connect(cluster);
    if (!watch || stop?.aborted || !(await holder.isOnOffer())) return;
    await watchAndWake(following, holder, watch, ending);
  } catch (error) {
    rest = failedWith(error, 'forbidden') ? REST_AFTER.refusal : REST_AFTER.failure;
    if (!stop?.aborted)
      services.log.warn(
        { event: 'not-following', cluster: clusterKey(cluster) },
        `Could not watch the cluster, so only the log and the sweep wake it: ${messageOf(error)}`,
      );
  } finally {
    stop?.removeEventListener('abort', end);
    end();
  }
  try {
    await holder.leave(stop?.aborted ? 0 : rest);
    // Nodes may have begun to go again while the post was still taken.
    const { following: isWanted } = (await loadClusterState(services.store, cluster)).value;
    if (isWanted && !stop?.aborted) await sendForFollower(services, cluster);
  } catch {
    // The term runs out by itself.
  }
}

async function watchAndWake(following: Following, holder: PostHolder, watch: Watch, ending: AbortController) {
  const { services, cluster, wake, stop } = following;
  const { clock, store, log, summon } = services;
  const { signal } = ending;
  const begunAt = clock();
  const view = new View();
  const backlog = new Backlog();

  const open = <R extends Watched>(resource: R, see: (object: Objects[R], isGone: boolean, at: number) => News) =>
    watch(resource, {
      signal,
      onListed: (object) => see(object, false, clock()),
      onChange: (object, isGone) => backlog.add(see(object, isGone, clock())),
      onHeard: () => backlog.heard(resource, clock()),
      onFailure: (error) => ending.abort(error),
    });
  await Promise.all([open('nodes', view.node.bind(view)), open('pods', view.pod.bind(view))]);
  view.listed();
  const since = clock();
  backlog.heard('nodes', since);
  backlog.heard('pods', since);
  if (!(await holder.take())) return;
  log.info({ event: 'following', cluster: clusterKey(cluster) }, 'Watching nodes and pods');

  async function report(): Promise<void> {
    const seen: Seen = { type: 'seen', since, ...backlog.take(clock()) };
    // Slack limits how often a message may change, so it is left to a look at the whole that is still to come.
    const isQuiet = backlog.isWholeToCome;
    await enqueue(store, { cluster, id: `seen ${randomUUID()}`, arrival: seen, now: clock() });
    const giveUpAt = performance.now() + LEASE.patience;
    let triedAt = clock();
    while (!(await wake({ isQuiet })) && !stop?.aborted && performance.now() < giveUpAt) {
      await sleep(LEASE.retry);
      triedAt = clock();
    }
    backlog.rest(seen, clock(), clock() - triedAt);
  }

  let dueAt = Infinity;
  let metUpTo = 0;
  let hasSentForNext = false;
  let relievedAt = 0;
  /** Returns whether to go on. */
  async function check(): Promise<boolean> {
    const age = clock() - begunAt;
    const isOld = age >= HAND_OVER_AFTER;
    const [isOurs, { value: state }] = await Promise.all([
      holder.keep(isOld ? 'wanted' : 'following'),
      loadClusterState(store, cluster),
    ]);
    if (!isOurs) relievedAt = clock();
    // `following` is stored when a pass gives up the lease, so while one is held its absence says nothing.
    if (!isOurs || !(state.following ?? state.lease)) return false;
    const next = state.following?.dueAt ?? Infinity;
    dueAt = next > metUpTo ? next : Infinity;
    if (isOld && !hasSentForNext) await summon?.(clusterKey(cluster));
    hasSentForNext ||= isOld;
    return age < STOP_AFTER;
  }

  // A pass can outlast the term, so the checks do not wait for one.
  let pass: Promise<void> | undefined;
  let checkAt = 0;
  async function runPass(): Promise<void> {
    try {
      await report();
      [pass, checkAt] = [undefined, 0];
    } catch (error) {
      ending.abort(error);
    }
  }

  async function tick(): Promise<boolean> {
    if (performance.now() >= checkAt) {
      checkAt = performance.now() + CHECK_EVERY;
      if (!(await check())) return false;
    }
    if (clock() >= dueAt) {
      [metUpTo, dueAt] = [dueAt, Infinity];
      backlog.add({ urgency: 'soon' });
    }
    if (clock() >= backlog.dueAt) pass ??= runPass();
    return true;
  }

  // Something may have happened since the pass that sent for us.
  backlog.add({ urgency: 'now' });
  try {
    while (!signal.aborted && (await tick())) await sleep(TICK);
    // Its last report must reach to where its successor's first begins.
    while (!signal.aborted && backlog.heardUpTo < relievedAt) await sleep(TICK);
  } finally {
    await pass;
  }
  if (stop?.aborted) return;
  signal.throwIfAborted();
  ending.abort();
  backlog.close();
  do await report();
  while (backlog.hasSightings);
}
