import { SEVERITIES, type Finding } from '../model/finding.js';
import type { Incident } from '../model/incident.js';
import { list, type List } from './lists.js';
import { literal, named } from './markup.js';
import { countDecisions } from './view.js';

/** More would push the losses out of the thread, and `scan` has them all. */
const MAX_SHOWN = 10;

const findingLine = ({ code, severity, object, message, fix }: Finding) =>
  `${named(object)} \`${code}\` (${severity}): ${literal(message)}${fix ? ` _Fix:_ ${literal(fix, 300)}` : ''}`;

/** A list of their own, so that no number of other findings can push them out. */
export const uncheckedList = ({ findings }: Incident): List[] =>
  list({
    title: 'Not checked, so not known to be safe',
    items: findings.filter(({ code }) => code === 'not-checked'),
    line: ({ message, fix }) => `${literal(message)} ${literal(fix, 300)}`,
    onTop: 1,
  });

export function findingList(incident: Incident): List[] {
  const { findings, omitted, kind, closedAt } = incident;
  const items = findings
    .filter(({ code }) => code !== 'not-checked')
    .toSorted((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity));
  // What is merely worth knowing does not lengthen a quiet message.
  if (omitted.findings === 0 && items.every(({ severity }) => severity === 'info')) return [];
  const critical = items.filter(({ severity }) => severity === 'critical').length;
  // Advice for the morning must not bury a decision for tonight. A forecast is read in the morning.
  const isBusy = countDecisions(incident) > 0 || closedAt !== undefined;
  const onTop = kind === 'forecast' ? 3 : isBusy ? 0 : Math.min(critical, 2);
  const brief = ({ object, code, severity }: Finding) => `${named(object)} \`${code}\` (${severity})`;
  const shown = items.slice(0, MAX_SHOWN);
  const shed = omitted.findings + items.length - shown.length;
  return list({ title: 'Findings', items: shown, line: findingLine, brief, onTop, shed });
}
