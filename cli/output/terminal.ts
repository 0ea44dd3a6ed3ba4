import picocolors from 'picocolors';
import { printable } from '../../shared/model/text.js';

export type Styles = ReturnType<typeof picocolors.createColors>;

/** Colours for a terminal, and plain text for a pipe, a file or anyone who set NO_COLOR. */
export const stylesFor = (stream: { isTTY?: boolean }, environment = process.env): Styles =>
  picocolors.createColors(stream.isTTY === true && !environment.NO_COLOR && environment.TERM !== 'dumb');

/** For standard output. */
export const styles = stylesFor(process.stdout);

/** Resolves once the text has left the process: with false if it could not, as when the reader has gone. */
export const written = (stream: NodeJS.WriteStream, text: string): Promise<boolean> =>
  new Promise((resolve) => stream.write(text, (error) => resolve(!error)));

export const asLines = (lines: string[]): string => lines.map((line) => `${line}\n`).join('');

/** One line of standard output. It may quote outside text, so it can have no colour. */
export const printLine = (line: string): void => void process.stdout.write(`${printable(line)}\n`);

/** The same, on standard error. */
export const printNote = (line: string): void => void process.stderr.write(`${printable(line)}\n`);
