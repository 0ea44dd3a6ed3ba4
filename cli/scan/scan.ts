import { assess } from '../../shared/assess/assess.js';
import { forecast, worstFirst } from '../../shared/assess/forecast.js';
import { isAtLeast } from '../../shared/assess/severity.js';
import { survey as surveyOf } from '../../shared/assess/survey.js';
import { UsageError } from '../../shared/model/failure.js';
import { countOf } from '../../shared/model/text.js';
import { styles } from '../output/terminal.js';
import { openGate, type Gate } from './gate/gate.js';
import type { ScanOptions } from './options.js';
import { renderJson } from './output/json.js';
import { renderPage } from './output/page.js';
import { renderSarif } from './output/sarif.js';
import { renderTable } from './output/table.js';
import { printProblems } from './output/words.js';
import { probeNamespaces } from './probe.js';
import { withProgress, type Progress } from './progress.js';
import { readFiles } from './read-files.js';
import type { Input, Report } from './report.js';
import { chosenNodes, findingsAbout, workloadsOn } from './scope.js';

const RENDERERS: Record<ScanOptions['output'], (report: Report) => Iterable<string>> = {
  table: (report) => [renderTable(report, styles, process.stdout.columns)],
  json: renderJson,
  sarif: (report) => [renderSarif(report)],
  html: (report) => [renderPage(report)],
};

async function read(options: ScanOptions, progress: Progress) {
  if (options.filename) return readFiles(options.filename, options.namespace, progress);
  const { readLive } = await import('./read-live.js');
  return readLive(options, progress);
}

export async function buildReport(options: ScanOptions, seen: Input, gate: Gate, progress: Progress): Promise<Report> {
  const { snapshot, reader, ...input } = seen;
  const survey = surveyOf(snapshot);
  const nodes = chosenNodes(survey, options);
  const narrowed = (options.node ?? options.nodePool) && nodes;
  const workloads = (narrowed ? workloadsOn(survey, narrowed) : survey.workloads).filter(({ ref }) =>
    gate.inScope(ref),
  );
  const probes = options.probe && reader ? await probeNamespaces(reader, survey, workloads, progress) : [];

  progress.show(`Assessing ${countOf(workloads.length, 'workload')}`);
  const findings = assess(survey, { probes, inScope: gate.inScope });
  const canMap =
    options.output === 'html' &&
    snapshot.origin === 'cluster' &&
    survey.couldRead('pods') &&
    survey.couldRead('budgets');
  return {
    ...input,
    notes: [...input.notes, ...gate.notesOn(findings)],
    takenAt: snapshot.takenAt,
    complete: input.problems.length === 0 && findings.every(({ code }) => code !== 'not-checked'),
    workloads,
    ...gate.sift(narrowed ? findingsAbout(survey, narrowed, findings) : findings),
    forecasts: (nodes ?? (canMap ? snapshot.nodes : [])).map((node) => forecast(survey, node, probes)).sort(worstFirst),
    plan: options.plan && (await (await import('./plan.js')).planFor(snapshot, nodes ?? [], options)),
  };
}

/** Prints the result, and returns the exit status. */
export async function scan(options: ScanOptions): Promise<number> {
  if (options.cluster !== undefined && options.config === undefined)
    throw new UsageError('--cluster names a cluster of --config. To choose what is scanned, use --context.');
  const gate = await openGate(options);
  const input = await withProgress((progress) => read(options, progress));
  // Said first, since a broken document may be why a node is then not found.
  const problems = [...input.problems, ...gate.problemsIn(input.snapshot)];
  printProblems(problems);

  const report = await withProgress((progress) => buildReport(options, { ...input, problems }, gate, progress));
  for (const part of RENDERERS[options.output](report)) process.stdout.write(part);

  return statusOf(report, options);
}

export function statusOf(report: Pick<Report, 'complete' | 'findings'>, { failOn }: ScanOptions): number {
  if (!report.complete) return 2;
  return failOn !== 'never' && report.findings.some(({ severity }) => isAtLeast(severity, failOn)) ? 1 : 0;
}
