import { dirname, relative, sep } from 'node:path';
import { FILE_HEADERS_ONLY, createTwoFilesPatch } from 'diff';
import { printable } from '../../shared/model/text.js';
import { isWithin } from '../files.js';
import type { Styles } from '../output/terminal.js';
import type { File, Tree } from './files.js';

/** Where to run `git apply`, which takes no path that leads upwards: here, or else the folder that holds all paths given. */
export function baseOf({ roots, files }: Tree): string {
  const folders = roots.map((root) => (files.some(({ path }) => path === root) ? dirname(root) : root));
  const holdsAll = (base: string) => folders.every((folder) => isWithin(base, folder));
  if (holdsAll(process.cwd())) return process.cwd();
  let base = folders[0] ?? sep;
  while (!holdsAll(base) && base !== dirname(base)) base = dirname(base);
  return base;
}

/** A diff of bytes, so that it applies in any encoding. A `diff --git` line would make git skip it in a subfolder. */
export function diffOf(files: File[], base: string): Buffer {
  const patches = files.map(({ path, bytes, text, encode }) => {
    const name = relative(base, path).replaceAll(sep, '/');
    const [before, after] = [bytes?.toString('latin1') ?? '', encode(text).toString('latin1')];
    return createTwoFilesPatch(bytes ? `a/${name}` : '/dev/null', `b/${name}`, before, after, undefined, undefined, {
      context: 3,
      headerOptions: FILE_HEADERS_ONLY,
    });
  });
  return Buffer.from(patches.join(''), 'latin1');
}

/** Coloured, and without control characters, by which a file could steer the terminal. */
export function forTerminal(diff: Buffer, styles: Styles): string {
  const paint: Partial<Record<string, (line: string) => string>> = {
    '+': styles.green,
    '-': styles.red,
    '@': styles.cyan,
  };
  const lines = diff.toString().replaceAll('\0', '').split('\n').map(printable);
  return lines.map((line) => paint[line.charAt(0)]?.(line) ?? line).join('\n');
}
