import { SEVERITIES, type Severity } from '../../../shared/model/finding.js';
import type { NextUpgrade } from '../../../shared/model/next-upgrade.js';
import type { Report } from '../report.js';

export type ClusterResult = { cluster: string; nextUpgrade: NextUpgrade } & (
  { report: Report; failure?: never } | { report?: never; failure: string }
);

export interface FleetResult {
  /** Ranked. */
  clusters: ClusterResult[];
  /** Why some clusters may be missing. */
  problems: { project: string; message: string }[];
  notes: string[];
  complete: boolean;
}

export const countIn = ({ report }: ClusterResult, wanted: Severity): number =>
  report?.findings.filter(({ severity }) => severity === wanted).length ?? 0;

/** Lower is worse. An incomplete scan may hide a critical finding, so it ranks between critical and warning. */
function harmOf(result: ClusterResult): number {
  if (!result.report?.complete && countIn(result, 'critical') === 0) return 0.5;
  const worst = SEVERITIES.findIndex((severity) => severity !== 'info' && countIn(result, severity) > 0);
  return worst < 0 ? SEVERITIES.length : worst;
}

const URGENCY: NextUpgrade['state'][] = ['running', 'due', 'unknown', 'none'];
const dueOf = ({ nextUpgrade }: ClusterResult, now: number) =>
  nextUpgrade.state === 'due' ? Math.max(now, nextUpgrade.from) : 0;

/** By the worst finding, then by whose upgrade comes first, then by how many findings. */
export const ranked = (results: ClusterResult[], now: number): ClusterResult[] =>
  results.toSorted(
    (a, b) =>
      harmOf(a) - harmOf(b) ||
      URGENCY.indexOf(a.nextUpgrade.state) - URGENCY.indexOf(b.nextUpgrade.state) ||
      dueOf(a, now) - dueOf(b, now) ||
      countIn(b, 'critical') - countIn(a, 'critical') ||
      countIn(b, 'warning') - countIn(a, 'warning') ||
      a.cluster.localeCompare(b.cluster),
  );
