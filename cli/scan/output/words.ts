// Wording that the formats share.
import type { Forecast, Outcome } from '../../../shared/assess/forecast.js';
import { RULES } from '../../../shared/assess/rules/index.js';
import { SEVERITIES, type Finding, type Manager, type Severity } from '../../../shared/model/finding.js';
import { nameOf, type ObjectRef } from '../../../shared/model/objects.js';
import { countOf, printable } from '../../../shared/model/text.js';
import type { Problem } from '../../../shared/parse/manifests.js';
import { printNote } from '../../output/terminal.js';
import type { Report } from '../report.js';

export const OUTCOME_LABELS: Record<Outcome, { text: string; tone: Severity | 'good' }> = {
  forced: { text: 'forced', tone: 'critical' },
  dark: { text: 'goes dark', tone: 'critical' },
  blocked: { text: 'blocked', tone: 'warning' },
  clean: { text: 'drains clean', tone: 'good' },
};

export const INCOMPLETE = 'The scan is incomplete: some of the input could not be read.';
export const NOTHING_PLANNED = 'Nothing.';

export const describeProblem = ({ file, line, message }: Problem): string => printable(`${file}:${line}: ${message}`);

const MAX_PROBLEMS_SHOWN = 50;

export function printProblems(problems: Problem[]): void {
  for (const problem of problems.slice(0, MAX_PROBLEMS_SHOWN)) printNote(describeProblem(problem));
  if (problems.length > MAX_PROBLEMS_SHOWN) printNote(`and ${problems.length - MAX_PROBLEMS_SHOWN} more`);
}

export const titleOf = (code: string): string => RULES.find((rule) => rule.code === code)?.title ?? code;

const MANAGERS: Record<Manager['tool'], string> = {
  'config-sync': 'Config Sync file',
  'argo-cd': 'Argo CD application',
  'flux-helm-release': 'Flux HelmRelease',
  'flux-kustomization': 'Flux Kustomization',
  helm: 'Helm release',
};

export const describeManager = (manager: Manager): string =>
  `${MANAGERS[manager.tool]} ${nameOf(manager)}${manager.repository ? ` of ${manager.repository}` : ''}`;

/** Where it was read and, if a tool applies it, where its fix belongs. */
export const placeOf = ({ source, managedBy }: Finding): string =>
  [source && `${source.file}:${source.line}`, managedBy && `fix in ${describeManager(managedBy)}`]
    .filter(Boolean)
    .join(', ');

/** A made-up path for a live object, where a format demands a file. */
export const pathInCluster = ({ kind, namespace, name }: ObjectRef): string =>
  ['cluster', namespace, kind, name].filter(Boolean).join('/');

export const explained = ({ workloads }: Forecast) => workloads.filter(({ reason }) => reason !== undefined);

export const tally = (findings: Finding[]): { severity: Severity; text: string }[] =>
  SEVERITIES.flatMap((severity) => {
    const count = findings.filter((finding) => finding.severity === severity).length;
    return count === 0
      ? []
      : [{ severity, text: severity === 'warning' ? countOf(count, severity) : `${count} ${severity}` }];
  });

export const describeScope = ({ workloads, description }: Report): string =>
  `${countOf(workloads.length, 'workload')} in ${description}`;
