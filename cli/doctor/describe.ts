import type { Check, Section } from '../../infra/runtime/doctor/check.js';
import { countOf, printable } from '../../shared/model/text.js';
import { styles } from '../output/terminal.js';

const BADGES = { ok: styles.green('ok  '), warn: styles.yellow('warn'), fail: styles.red('FAIL') };

const WHOSE_RIGHTS =
  "The GKE API and the store were read with the Google credentials of this shell, even with --as. A recent sweep shows that the functions' credentials work too.";

export const countWith = (status: Check['status'], sections: Section[]): number =>
  sections.flatMap(({ checks }) => checks).filter((check) => check.status === status).length;

const took = (milliseconds: number | undefined) =>
  milliseconds === undefined ? '' : styles.dim(` (${(milliseconds / 1000).toFixed(1)} s)`);

export const describeCheck = ({ name, status, detail, fix, milliseconds }: Check): string[] => [
  `  ${BADGES[status]}  ${name}: ${printable(detail)}${took(milliseconds)}`,
  ...(fix ? [`        Fix: ${printable(fix)}`] : []),
];

export function describeSections(sections: Section[]): string {
  const lines = sections.flatMap(({ title, checks }) => [styles.bold(title), ...checks.flatMap(describeCheck), '']);
  const total = `${countWith('ok', sections)} passed, ${countOf(countWith('warn', sections), 'warning')}, ${countWith('fail', sections)} failed.`;
  return `${[...lines, styles.dim(WHOSE_RIGHTS), total].join('\n')}\n`;
}
