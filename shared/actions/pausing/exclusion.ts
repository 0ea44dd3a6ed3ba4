// One exclusion serves every paused or postponed pool, and goes with the last of them.
import type { Change, GkeChange } from '../../model/change.js';
import { PAUSE_EXCLUSION, type Exclusion } from '../../model/gke.js';
import type { FollowUp } from '../../model/plan.js';
import { SECOND } from '../../model/time.js';
import { exclusionIn, isHolding, standingPostponements } from '../../state/pauses.js';
import type { State } from '../../state/state.js';

export const UNEXCLUDE: GkeChange = {
  call: 'unexclude',
  name: 'unexclude',
  text: `remove the maintenance exclusion ${PAUSE_EXCLUSION}`,
};

const holdingPauses = ({ upgrades }: State) => upgrades.map(({ upgrade }) => upgrade.pause).filter(isHolding);

/** When each of those that need the exclusion would have it end. */
export const claimsOnExclusion = (state: State): number[] =>
  [...holdingPauses(state), ...standingPostponements(state)].map(({ until = 0 }) => until);

export const exclude = (state: State, until: number): Change => ({
  call: 'exclude',
  name: 'exclude',
  text: `set the maintenance exclusion ${PAUSE_EXCLUSION}`,
  from: state.now,
  until: Math.max(until, ...claimsOnExclusion(state)),
});

export function keepExclusion(state: State): FollowUp[] {
  if (!state.gke.cluster) return [];
  const [pause] = state.upgrades.flatMap(({ upgrade }) => upgrade.pause ?? []);
  const exclusion = exclusionIn(state);
  if (exclusion && claimsOnExclusion(state).length === 0 && (pause ?? isSpent(state, exclusion)))
    return [{ actionId: pause?.action ?? '', change: UNEXCLUDE }];
  const pending = holdingPauses(state).find((each) => each.exclusion === 'pending');
  return pending ? [{ actionId: pending.action, change: exclude(state, pending.until) }] : [];
}

/** It has expired, or has outlived what it was set for. One that a lost store cannot account for runs its course. */
const isSpent = ({ now, incidents }: State, { until = Infinity }: Exclusion) =>
  until <= now ||
  incidents
    .flatMap(({ actions }) => actions)
    .filter(({ name, state }) => (name === 'pause-upgrade' && state === 'done') || name === 'postpone-upgrade')
    .some(({ until: end = 0 }) => end >= until - SECOND);
