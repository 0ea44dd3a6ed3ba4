import { describeSeconds } from '../../shared/model/account-words.js';
import { OUTCOMES, WOULD_SAVE, type Totals } from '../../shared/model/account.js';
import { keyOf } from '../../shared/model/objects.js';
import { asLines } from '../output/terminal.js';
import { csv } from './csv.js';
import type { Period } from './period.js';
import { table } from '../output/table.js';
import { dayOf, describePeriod, describeTotals, LOSERS_SHOWN, whatWouldSave } from './words.js';

const HEAD = ['INCIDENTS', 'LOST', 'DARK', 'SAVED', 'RESTARTED', 'UNAFFECTED', 'UNKNOWN'];

function cells({ incidents, outcomes, darkSeconds }: Totals & { incidents: number }) {
  const { lost, saved, restarted, unaffected, unknown } = outcomes;
  return [incidents, lost, describeSeconds(darkSeconds), saved, restarted, unaffected, unknown];
}

export function periodTables(period: Period, notes: string[]): string {
  const { by, totals, groups, step, trend, workloads, incidents } = period;
  if (incidents.length === 0) return asLines([`${describePeriod(period)}.`, ...notes]);
  const losers = table(
    ['WORKLOAD', 'CLUSTER', 'TEAM', 'LOST', 'DARK', 'REASON', 'LASTING FIX'],
    workloads
      .slice(0, LOSERS_SHOWN)
      .map((each) => [
        keyOf(each),
        each.cluster,
        each.team,
        each.lost,
        describeSeconds(each.darkSeconds),
        each.reason.code,
        each.fix,
      ]),
  );
  return [
    asLines([`${describePeriod(period)}: ${describeTotals(totals)}`, ...whatWouldSave(totals, incidents)]),
    table(
      [by.toUpperCase(), ...HEAD],
      groups.map((each) => [each.name, ...cells(each)]),
    ),
    table(
      [step.toUpperCase(), ...HEAD],
      trend.map((each) => [dayOf(each.from), ...cells(each)]),
    ),
    ...(workloads.length > 0 ? [`The workloads that lose most\n${losers}`] : []),
    asLines(notes),
  ].join('\n');
}

const wouldSaveColumn = (verdict: string) => `would_save_${verdict.replace('-', '_')}`;

export const periodCsv = ({ by, groups }: Period): string =>
  csv(
    [by, 'incidents', ...OUTCOMES, 'dark_seconds', ...WOULD_SAVE.map(wouldSaveColumn)],
    groups.map(({ name, incidents, outcomes, darkSeconds, wouldSave }) => [
      name,
      incidents,
      ...OUTCOMES.map((outcome) => outcomes[outcome]),
      darkSeconds,
      ...WOULD_SAVE.map((verdict) => wouldSave[verdict]),
    ]),
  );
