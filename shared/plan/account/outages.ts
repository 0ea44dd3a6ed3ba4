// The follower's times. A sighting may come twice, when one follower hands over to the next, and changes nothing then.
import type { Outage } from '../../model/account.js';
import type { Entry, Ledger, Span } from '../../model/ledger.js';
import type { Sighting } from '../../model/sighting.js';
import { SECOND } from '../../model/time.js';

const MAX_OUTAGES = 10;
const MAX_SPANS = 500;
/** Two followers see the same change within this. */
const SAME_MOMENT = SECOND / 4;

export function recordWatching(ledger: Ledger, span: Span): void {
  const merged: Span[] = [];
  for (const next of [...ledger.watched, span].sort((a, b) => a.from - b.from)) {
    const last = merged.at(-1);
    if (last && next.from <= last.to) last.to = Math.max(last.to, next.to);
    else merged.push({ ...next });
  }
  ledger.watched = merged.slice(-MAX_SPANS);
}

const watchOver = ({ watched }: Ledger, at: number): Span | undefined =>
  watched.find(({ from, to }) => from <= at && at <= to);

/** Forgets a gap that the follower has watched. The part before its nodes were closed needs no watching. */
export function closeGap(ledger: Ledger, { evidence }: Entry): void {
  const { gap } = evidence;
  if (!gap) return;
  const closings = gap.nodes.map((name) => ledger.nodes.get(name)?.closedAt ?? 0);
  const from = closings.length > 0 ? Math.max(gap.from, Math.min(...closings)) : gap.from;
  if (gap.to <= (watchOver(ledger, from)?.to ?? 0)) evidence.gap = undefined;
}

export function recordSighting(entry: Entry, seen: Sighting & { of: 'pod' }, isByDrain: boolean): void {
  const { evidence, outages } = entry;
  const { at, serving, servingBefore } = seen;
  if (evidence.sort === 'work') {
    // No eviction gets past a shut guard. CI systems delete a runner's pod themselves once its work is done.
    if (isByDrain && seen.change === 'taken' && at >= (evidence.keptUntil ?? 0)) evidence.cutShort ??= 'retried';
    return;
  }
  const floors: [Outage['kind'], number][] = [
    ['dark', 1],
    ['no-majority', evidence.majority ?? 0],
  ];
  for (const [kind, needed] of floors) {
    const known = outages.findLast((each) => each.kind === kind && each.from - SAME_MOMENT <= at);
    if (known && known.to === undefined && serving >= needed && at >= known.from) known.to = at;
    // After a drain has cost a quorum its majority, it is also to blame if the last pod fails.
    const isToBlame = isByDrain || outages.some(({ to }) => to === undefined);
    if (isToBlame && servingBefore >= needed && serving < needed && !(known && at < (known.to ?? Infinity)))
      outages.push({ kind, from: at });
  }
  for (const { kind, from, to = from } of outages.splice(0, outages.length - MAX_OUTAGES))
    if (kind === 'dark') evidence.earlierDarkSeconds += (to - from) / SECOND;
}

/** For a workload that was deleted or scaled to zero. An open outage ends if a look saw it, and is otherwise dropped. */
export function endUnwantedOutages(entry: Entry, now: number): void {
  if (entry.evidence.isDown) for (const outage of entry.outages) outage.to ??= Math.max(now, outage.from);
  else entry.outages = entry.outages.filter(({ to }) => to !== undefined);
}

export const wentDown = ({ evidence, outages }: Entry): boolean => evidence.wasDown || outages.length > 0;

/** Null if an outage began or ended unseen. One that lasts counts for as long as it has been watched. */
export function darkSecondsOf(ledger: Ledger, { outages, evidence }: Entry): number | null {
  let sum = evidence.earlierDarkSeconds;
  for (const { from, to } of outages.filter(({ kind }) => kind === 'dark')) {
    const watchedUntil = watchOver(ledger, from)?.to ?? -Infinity;
    if ((to ?? from) > watchedUntil) return null;
    sum += ((to ?? watchedUntil) - from) / SECOND;
  }
  return Math.ceil(sum * 10) / 10;
}
