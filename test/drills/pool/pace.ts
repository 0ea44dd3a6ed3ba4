// Production's times, in seconds. A drill divides them all by one speed.
import { parseConfig } from '../../../shared/config/config.js';

export const PRODUCTION = {
  surgeNode: [90, 120],
  logLag: [5, 30],
  sweep: 60,
  start: [10, 90],
  slowStart: 180,
  stop: 2,
  memberStop: 10,
  /** What is left of a Job's work when its node is cordoned. */
  workLeft: [45, 150],
  balancerLag: 10,
  evictionRetry: 2,
  forcing: 3600,
} as const;

export const USUAL_SPEED = 6;
/** A pass over 150 workloads must fit in the shortest start, and a faster clock does not make it shorter. */
export const LARGE_POOL_SPEED = 4;

/** Turns production's seconds into the drill's milliseconds. */
export const scaledBy = (speed: number) => (seconds: number) => Math.round((seconds * 1000) / speed);

/** In the drill's milliseconds, every wait that this configuration gives drainguard, by default or not. */
export function timingOf(config: object, speed: number) {
  const text = JSON.stringify({
    ...config,
    clusters: [{ project: 'example-project', location: 'us-central1', name: 'prod' }],
  });
  const [{ timing }] = parseConfig(text, 'the drill').clusters;
  return Object.fromEntries(Object.entries(timing).map(([name, ms]) => [name, Math.round(ms / speed)]));
}
