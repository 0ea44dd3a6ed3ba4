import { Multimap } from '../../../shared/model/multimap.js';
import { DAY, MINUTE } from '../../../shared/model/time.js';
import { clusterOf, podOf, stageOf, type Fact, type Occurrences } from './facts.js';

/** One fact, repeated without a break. */
export interface Run {
  fact: Fact;
  first: number;
  last: number;
  count: number;
}

/** The longest silence within one drain: GKE waits for an hour, and then needs a moment to act. */
export const DRAIN_PATIENCE = 65 * MINUTE;

export const removesPod = ({ kind }: Fact): boolean => kind === 'pod-evicted' || kind === 'pod-forced';

const podKey = (fact: Fact) => `${clusterOf(fact)} ${podOf(fact) ?? ''}`;

/** In order of time. A run also ends when its pod goes, because a StatefulSet's next pod has the same name. */
export function runsOf(all: Occurrences[]): Run[] {
  const removals = new Multimap<string, number>();
  for (const { fact, times } of all) {
    if (fact.pod && removesPod(fact)) for (const time of times) removals.add(podKey(fact), time);
  }
  for (const times of removals.values()) times.sort((a, b) => a - b);
  return all
    .flatMap((occurrences) => split(occurrences, removals.all(podKey(occurrences.fact))))
    .sort((a, b) => a.first - b.first || stageOf(a.fact) - stageOf(b.fact));
}

function split({ fact, times }: Occurrences, removals: number[]): Run[] {
  const longestBreak = fact.kind === 'scale-down-blocked' ? DAY : DRAIN_PATIENCE;
  const runs: Run[] = [];
  let nextRemoval = 0;
  for (const time of times) {
    const before = nextRemoval;
    while ((removals[nextRemoval] ?? Infinity) < time) nextRemoval++;
    const run = runs.at(-1);
    if (run && before === nextRemoval && time - run.last <= longestBreak) {
      run.last = time;
      run.count++;
    } else {
      runs.push({ fact, first: time, last: time, count: 1 });
    }
  }
  return runs;
}
