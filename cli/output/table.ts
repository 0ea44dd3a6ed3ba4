import { printable } from '../../shared/model/text.js';

/** Aligned columns with no borders, so that a row is one line for `grep`. The last column may be long. */
export function table(head: string[], rows: (string | number | undefined)[][]): string {
  const lines = [head, ...rows].map((row) => row.map((cell) => printable(String(cell ?? '-'))));
  const widths = head.map((_, column) => lines.reduce((most, line) => Math.max(most, line[column]?.length ?? 0), 0));
  const align = (line: string[]) => line.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join('  ');
  return lines.map((line) => `${align(line).trimEnd()}\n`).join('');
}
