/** Replaces a range of a file's normalised text. */
export interface Splice {
  start: number;
  end: number;
  text: string;
}

export const insertAt = (at: number, text: string): Splice => ({ start: at, end: at, text });

/** CR, and a byte order mark at the start of any line, as `cat` leaves them. `EF BB BF` is that mark read as Latin-1. */
const IRREGULAR = /\r\n?|^\uFEFF|^\xEF\xBB\xBF/gm;

const regular = (found: string) => (found.startsWith('\r') ? '\n' : '');

/** As a parser wants it: every line ends in LF, and none starts with a byte order mark. */
export const normalise = (raw: string): string => raw.replace(IRREGULAR, regular);

export const lineEndOf = (raw: string): string => /\r\n?|\n/.exec(raw)?.[0] ?? '\n';

/** Changes only the ranges given. A new line ends as the one before it does. Insertions at one place keep their order. */
export function applySplices(raw: string, splices: Splice[]): string {
  const irregulars = [...raw.matchAll(IRREGULAR)].values();
  let [next, shift] = [irregulars.next().value, 0];
  function rawOffset(offset: number): number {
    for (; next && next.index < offset + shift; next = irregulars.next().value)
      shift += next[0].length - regular(next[0]).length;
    return offset + shift;
  }

  let lineEnd = lineEndOf(raw);
  let [result, copied] = ['', 0];
  for (const { start, end, text } of splices.toSorted((a, b) => a.start - b.start || a.end - b.end)) {
    const kept = raw.slice(copied, rawOffset(start));
    lineEnd = kept.match(/\r\n?|\n/g)?.at(-1) ?? lineEnd;
    result += kept + text.replaceAll('\n', lineEnd);
    copied = rawOffset(end);
  }
  return result + raw.slice(copied);
}
