// The accounts of many incidents, added up.
import { OUTCOMES, totalsOf, WOULD_SAVE, type AccountSummary, type Totals } from '../../shared/model/account.js';
import { clusterKey } from '../../shared/model/cluster.js';
import { Multimap } from '../../shared/model/multimap.js';
import { keyOf } from '../../shared/model/objects.js';
import { DAY } from '../../shared/model/time.js';
import type { Grouping } from './options.js';
import { lastingFix } from './lasting-fix.js';

export type Period = ReturnType<typeof periodOf>;

const toTenths = (seconds: number) => Math.round(seconds * 10) / 10;

function sumOf(parts: { totals: Totals }[]): Totals {
  const sum = totalsOf([]);
  for (const { totals } of parts) {
    for (const outcome of OUTCOMES) sum.outcomes[outcome] += totals.outcomes[outcome];
    for (const verdict of WOULD_SAVE) sum.wouldSave[verdict] += totals.wouldSave[verdict];
    sum.darkSeconds += totals.darkSeconds;
  }
  return { ...sum, darkSeconds: toTenths(sum.darkSeconds) };
}

function groupsOf(summaries: AccountSummary[], by: Grouping) {
  const parts = summaries.flatMap(({ incident, cluster, groups }) =>
    groups.map(({ namespace, team = '(no team)', totals }) => {
      const names = { team, namespace, cluster: clusterKey(cluster) };
      return { name: namespace || by === 'cluster' ? names[by] : '(others)', incident, totals };
    }),
  );
  return [...Multimap.of(parts, ({ name }) => name)]
    .map(([name, own]) => ({ name, incidents: new Set(own.map(({ incident }) => incident)).size, ...sumOf(own) }))
    .sort((a, b) => b.outcomes.lost - a.outcomes.lost || b.darkSeconds - a.darkSeconds || a.name.localeCompare(b.name));
}

/** Each gives the start, in UTC, of the stretch that holds a time. */
const STEPS = {
  day: (time: number) => time - (time % DAY),
  week: (time: number) => time - (time % DAY) - ((new Date(time).getUTCDay() + 6) % 7) * DAY,
  month: (time: number) => new Date(time - (time % DAY)).setUTCDate(1),
};

function trendOf(summaries: AccountSummary[], since: number, until: number) {
  // Summaries are kept for 400 days, so a longer period would only add empty months.
  const start = Math.max(since, Math.min(until - 400 * DAY, ...summaries.slice(0, 1).map(({ openedAt }) => openedAt)));
  const days = (until - start) / DAY;
  const step: keyof typeof STEPS = days <= 15 ? 'day' : days <= 120 ? 'week' : 'month';
  const within = (time: number) => STEPS[step](Math.min(Math.max(time, start), until));
  const byStart = Multimap.of(summaries, ({ openedAt }) => within(openedAt));
  const starts = new Set(Array.from({ length: Math.ceil(days) + 1 }, (_, day) => within(start + day * DAY)));
  const trend = [...starts].map((from) => ({ from, incidents: byStart.all(from).length, ...sumOf(byStart.all(from)) }));
  return { step, trend };
}

/** The workloads that lost, worst first, each with the reason for its latest loss. */
function losersOf(summaries: AccountSummary[]) {
  const losses = summaries.flatMap(({ cluster, lost }) =>
    lost.map((workload) => ({ cluster: clusterKey(cluster), ...workload })),
  );
  return [...Multimap.of(losses, (loss) => `${loss.cluster} ${keyOf(loss)}`).values()]
    .flatMap((own) =>
      own.slice(-1).map(({ cluster, kind, namespace, name, team, priority, runsOnce, reason, wouldSave }) => ({
        ...{ cluster, kind, namespace, name, team, priority },
        lost: own.length,
        darkSeconds: toTenths(own.reduce((sum, { darkSeconds }) => sum + (darkSeconds ?? 0), 0)),
        reason,
        wouldSave,
        fix: lastingFix({ runsOnce, reason, wouldSave }),
      })),
    )
    .sort((a, b) => b.lost - a.lost || b.darkSeconds - a.darkSeconds || keyOf(a).localeCompare(keyOf(b)));
}

/** An incident counts, whole, if it was open at any time in the period. */
export function periodOf(all: AccountSummary[], { since, until, by }: { since: number; until: number; by: Grouping }) {
  const summaries = all.filter(({ closedAt = until }) => closedAt >= since).sort((a, b) => a.openedAt - b.openedAt);
  return {
    since,
    until,
    by,
    totals: sumOf(summaries),
    groups: groupsOf(summaries, by),
    ...trendOf(summaries, since, until),
    workloads: losersOf(summaries),
    incidents: summaries.toReversed().map(({ incident, kind, cluster, mode, openedAt, closedAt, totals }) => ({
      ...{ id: incident, kind, cluster: clusterKey(cluster), mode, openedAt, closedAt },
      ...totals,
    })),
  };
}
