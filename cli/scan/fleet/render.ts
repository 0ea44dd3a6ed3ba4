import { SEVERITIES } from '../../../shared/model/finding.js';
import type { NextUpgrade } from '../../../shared/model/next-upgrade.js';
import { printable } from '../../../shared/model/text.js';
import { describeTime } from '../../../shared/model/time.js';
import { asLines, styles } from '../../output/terminal.js';
import { table } from '../../output/table.js';
import { renderTable } from '../output/table.js';
import { countIn, type ClusterResult, type FleetResult } from './result.js';

function describeUpgrade(next: NextUpgrade): string {
  if (next.state !== 'due') return { running: 'running now', none: 'none due', unknown: 'unknown' }[next.state];
  return next.from <= Date.now() ? 'may start now' : `from ${describeTime(next.from)}`;
}

export function renderFleetTable({ clusters, problems, notes, complete }: FleetResult): string {
  if (clusters.length === 0) return '';
  const counts = (result: ClusterResult) => SEVERITIES.map((severity) => result.report && countIn(result, severity));
  const stateOf = ({ report }: ClusterResult) => (report ? (report.complete ? 'complete' : 'incomplete') : 'failed');
  const ranking = table(
    ['CLUSTER', 'CRITICAL', 'WARNING', 'INFO', 'NEXT UPGRADE', 'SCAN'],
    clusters.map((result) => [result.cluster, ...counts(result), describeUpgrade(result.nextUpgrade), stateOf(result)]),
  );
  // Notes that every cluster has are printed once, at the end.
  const common = clusters
    .find(({ report }) => report)
    ?.report?.notes.filter((note) => clusters.every(({ report }) => report?.notes.includes(note) ?? true));
  const details = clusters.map(({ cluster, report, failure = '' }) => {
    const own = report && { ...report, notes: report.notes.filter((note) => !common?.includes(note)) };
    const body = own ? renderTable(own, styles, process.stdout.columns) : `${styles.red(printable(failure))}\n`;
    return `${styles.bold(`== ${cluster}`)}\n${body}`;
  });
  const ending = [
    ...[...notes, ...(common ?? [])].map((note) => styles.dim(printable(note))),
    ...problems.map(({ project, message }) => styles.red(printable(`${project}: ${message}`))),
    ...(complete ? [] : [styles.red('The scan is incomplete: not every cluster could be read in full.')]),
  ];
  return [ranking, ...details, asLines(ending)].filter(Boolean).join('\n');
}

/** `findings` has the shape of one cluster's scan, so the output can be a baseline. */
export function renderFleetJson({ clusters, problems, notes, complete }: FleetResult): string {
  const findings = clusters.flatMap(
    ({ cluster, report }) => report?.findings.map((each) => ({ cluster, ...each })) ?? [],
  );
  const summaries = clusters.map((result) => {
    const { cluster, nextUpgrade: next, report, failure } = result;
    return {
      cluster,
      nextUpgrade: next.state === 'due' ? { ...next, from: new Date(next.from).toISOString() } : next,
      complete: report?.complete ?? false,
      error: failure,
      counts: report && Object.fromEntries(SEVERITIES.map((severity) => [severity, countIn(result, severity)])),
      accepted: report?.accepted,
      forecasts: report?.forecasts.length ? report.forecasts : undefined,
      plan: report?.plan,
      problems: report?.problems,
      notes: report?.notes,
    };
  });
  const accepted = summaries.reduce((sum, summary) => sum + (summary.accepted ?? 0), 0);
  return `${JSON.stringify({ findings, accepted, clusters: summaries, complete, problems, notes }, undefined, 2)}\n`;
}
