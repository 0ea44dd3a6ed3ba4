import wrapAnsi from 'wrap-ansi';
import type { Finding } from '../../../shared/model/finding.js';
import { Multimap } from '../../../shared/model/multimap.js';
import { keyOf, nameOf } from '../../../shared/model/objects.js';
import { listOf, printable } from '../../../shared/model/text.js';
import { asLines, type Styles } from '../../output/terminal.js';
import type { Report } from '../report.js';
import { groupAlike } from './groups.js';
import {
  describeScope,
  explained,
  INCOMPLETE,
  NOTHING_PLANNED,
  OUTCOME_LABELS,
  placeOf,
  tally,
  titleOf,
} from './words.js';

const MARGIN = 10;
const WIDEST = 120;
const MAX_FIRST_STEPS = 3;

const paint = (styles: Styles) => ({
  critical: styles.red,
  warning: styles.yellow,
  info: styles.cyan,
  good: styles.green,
});

/** Without a terminal's width, a sentence stays on one line, where grep can find it. */
function paragraph(text: string, indent: number, columns: number | undefined): string {
  const sentence = printable(text);
  const wrapped = columns ? wrapAnsi(sentence, Math.max(30, Math.min(columns, WIDEST) - indent)) : sentence;
  return wrapped.replace(/^/gm, ' '.repeat(indent));
}

/** The worst kinds of finding, each with the objects that have it. A short table needs no such lead. */
function* firstStepLines({ findings }: Report, styles: Styles, columns?: number): Generator<string> {
  const pressing = findings.filter(({ severity }) => severity !== 'info');
  if (findings.length <= MAX_FIRST_STEPS || pressing.length === 0) return;
  yield styles.bold('Do first');
  const kinds = [...Multimap.of(pressing, ({ severity, code }) => `${severity} ${code}`).values()];
  for (const [at, members] of kinds.slice(0, MAX_FIRST_STEPS).entries()) {
    const [first] = members;
    if (!first) continue;
    yield `${at + 1}. ${paint(styles)[first.severity](titleOf(first.code))} ${styles.dim(`(${first.code})`)}`;
    const objects = listOf(members.map(({ object }) => keyOf(object)));
    const whose = members.every(({ fix }) => fix === first.fix) ? '' : `For ${nameOf(first.object)}: `;
    yield paragraph(`${objects}. ${whose}${first.fix}`, 3, columns);
  }
  yield '';
}

function objectAndPlace(finding: Finding, styles: Styles): string {
  const place = printable(placeOf(finding));
  return `${printable(keyOf(finding.object))}${place && `  ${styles.dim(place)}`}`;
}

function* findingLines({ findings }: Report, styles: Styles, columns?: number): Generator<string> {
  if (findings.length === 0) return;
  const codeWidth = findings.reduce((widest, { code }) => Math.max(widest, code.length), 0) + 2;
  yield styles.dim(`${'SEVERITY'.padEnd(MARGIN)}${'FINDING'.padEnd(codeWidth)}OBJECT`);
  const groups = groupAlike(findings);
  for (const [at, { first, members }] of groups.entries()) {
    const label =
      paint(styles)[first.severity](first.severity.padEnd(MARGIN)) + styles.bold(first.code.padEnd(codeWidth));
    yield members.map((finding) => label + objectAndPlace(finding, styles)).join('\n');
    yield paragraph(first.message, MARGIN, columns);
    const next = groups[at + 1]?.first;
    if (next?.fix === first.fix && next.severity === first.severity) continue;
    yield paragraph(`Fix: ${first.fix}`, MARGIN, columns).replace('Fix:', styles.green('Fix:'));
    yield '';
  }
}

function* forecastLines({ forecasts }: Report, styles: Styles, columns?: number): Generator<string> {
  if (forecasts.length === 0) return;
  yield styles.bold('If each node were drained now, without drainguard');
  for (const forecast of forecasts) {
    const { text, tone } = OUTCOME_LABELS[forecast.outcome];
    yield `${paint(styles)[tone](text.padEnd(14))}${printable(forecast.node)}`;
    for (const { object, reason = '' } of explained(forecast))
      yield paragraph(`${keyOf(object)}: ${reason}.`, 16, columns);
  }
  yield '';
}

function* planLines({ plan }: Report, styles: Styles, columns?: number): Generator<string> {
  if (!plan) return;
  yield styles.bold('What drainguard would do');
  for (const { action, subject, text } of plan) {
    yield `${styles.cyan(action.padEnd(15))} ${printable(keyOf(subject))}`;
    yield paragraph(text, 16, columns);
  }
  if (plan.length === 0) yield NOTHING_PLANNED;
  yield '';
}

function* summaryLines(report: Report, styles: Styles, columns?: number): Generator<string> {
  const counts = tally(report.findings).map(({ severity, text }) => paint(styles)[severity](text));
  const accepted = report.accepted > 0 ? `; ${report.accepted} accepted` : '';
  yield `${styles.bold(printable(describeScope(report)))}: ${counts.join(', ') || 'no findings'}${accepted}.`;
  if (!report.complete) yield styles.red(INCOMPLETE);
  const patches = report.findings.some(({ patch }) => patch)
    ? ['To edit manifests, use drainguard fix. For fixes as patches, use -o json or -o html.']
    : [];
  for (const note of [...report.notes, ...patches]) yield styles.dim(paragraph(note, 0, columns));
}

const SECTIONS = [firstStepLines, findingLines, forecastLines, planLines, summaryLines];

export const renderTable = (report: Report, styles: Styles, columns?: number): string =>
  asLines(SECTIONS.flatMap((section) => [...section(report, styles, columns)]));
