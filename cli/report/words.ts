// Wording that the formats share.
import { describeSeconds, describeWouldSave } from '../../shared/model/account-words.js';
import type { Totals } from '../../shared/model/account.js';
import { countOf } from '../../shared/model/text.js';
import type { Period } from './period.js';

/** In tables and pages. JSON lists every workload that lost. */
export const LOSERS_SHOWN = 15;

export const dayOf = (time: number): string => new Date(time).toISOString().slice(0, 10);

export const describePeriod = ({ since, until, incidents }: Period): string =>
  `${countOf(incidents.length, 'incident')} from ${dayOf(since)} to ${dayOf(until)}`;

/** Zero dark seconds are left out, since they may only mean that no outage was timed. */
export const describeTotals = ({ outcomes: { lost, saved, restarted, unaffected, unknown }, darkSeconds }: Totals) =>
  `${lost} lost${darkSeconds > 0 ? `, dark for ${describeSeconds(darkSeconds)} in all` : ''}; ${saved} saved, ${restarted} restarted, ${unaffected} unaffected, ${unknown} unknown.`;

export const whatWouldSave = (totals: Totals, incidents: { mode: 'act' | 'observe' }[]): string[] =>
  totals.outcomes.lost > 0
    ? [describeWouldSave(totals, incidents.some(({ mode }) => mode === 'observe') ? 'observe' : 'act')]
    : [];

/** What the figures leave out. */
export function caveatsOf({ totals, workloads }: Period, uncounted: number): string[] {
  const unnamed = workloads.reduce((left, { lost }) => left - lost, totals.outcomes.lost);
  return [
    "A workload counts once for each incident. GKE's own are left out, and so is dark time that was not seen.",
    ...(unnamed > 0
      ? [`The list of workloads lacks ${unnamed} of the losses: only an incident's worst are kept.`]
      : []),
    ...(uncounted > 0 ? [`Not counted: ${countOf(uncounted, 'incident')} from before accounts were kept.`] : []),
  ];
}
