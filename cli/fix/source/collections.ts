// Adding to and removing from a map or a sequence, in block or flow style.
import { isMap, isScalar, type Pair, type YAMLMap, type YAMLSeq } from 'yaml';
import {
  blockLines,
  columnOf,
  endOf,
  flowText,
  indentBefore,
  lineEnd,
  lineStart,
  startOf,
  type Style,
} from './layout.js';
import { insertAt, type Splice } from './splice.js';

export interface Page {
  text: string;
  style: Style;
}

export const keyText = ({ key }: Pair): string => (isScalar(key) ? (key.source ?? '') : '');

/** `write` is given the indentation, if the items stand on lines of their own. */
function appendInFlow(text: string, node: YAMLMap | YAMLSeq, write: (indent?: string) => string[]): Splice[] {
  const last = node.items.at(-1);
  if (last === undefined) return [insertAt(startOf(node) + 1, write().join(', '))];
  const end = endOf(text, last);
  const indent = indentBefore(text, startOf(last));
  const rest = /^\s*(,)?\s*(#.*)?$/.exec(text.slice(end, lineEnd(text, end)));
  if (indent === undefined || !rest) return [insertAt(end, `, ${write().join(', ')}`)];
  const lines = `\n${indent}${write(indent).join(`,\n${indent}`)}`;
  return rest[1]
    ? [insertAt(lineEnd(text, end), `${lines},`)]
    : [insertAt(end, ','), insertAt(lineEnd(text, end), lines)];
}

const appendInBlock = ({ text, style }: Page, node: YAMLMap | YAMLSeq, value: unknown) =>
  insertAt(
    lineEnd(text, endOf(text, node)),
    blockLines(value, columnOf(text, startOf(isMap(node) ? node.items[0] : node)), style),
  );

export const appendItems = (page: Page, seq: YAMLSeq, items: unknown[]): Splice[] =>
  seq.flow
    ? appendInFlow(page.text, seq, (indent) => items.map((item) => flowText(item, page.style, indent)))
    : [appendInBlock(page, seq, items)];

/** Where to insert above a key without parting it from the comments over it. */
function above(text: string, at: number): number {
  const comment = `${' '.repeat(columnOf(text, at))}#`;
  let end = lineStart(text, at) - 1;
  while (end > 0 && text.startsWith(comment, lineStart(text, end))) end = lineStart(text, end) - 1;
  return end;
}

/** In block style, new pairs go at the top of the map, so that they do not land after a long pod template. */
export function addPairs(page: Page, map: YAMLMap, entries: [string, unknown][]): Splice[] {
  const { text, style } = page;
  if (map.flow) {
    return appendInFlow(text, map, (indent) =>
      entries.map(([key, value]) => `${flowText(key, style)}: ${flowText(value, style, indent)}`),
    );
  }
  // Go's parser lets a merge key override the keys before it.
  const next = map.items[map.items.findLastIndex((pair) => keyText(pair) === '<<') + 1];
  const at = startOf(next);
  const value = Object.fromEntries(entries);
  if (!next || !indentBefore(text, at)) return [appendInBlock(page, map, value)];
  return [insertAt(above(text, at), blockLines(value, columnOf(text, at), style))];
}

const remove = (start: number, end: number): Splice => ({ start, end, text: '' });

function removePair(text: string, pair: Pair): Splice {
  const [start, end] = [startOf(pair), endOf(text, pair)];
  const rest = text.slice(end, lineEnd(text, end));
  const spacing = /^\s*,?\s*/.exec(rest)?.[0] ?? '';
  const hasLinesToItself = indentBefore(text, start) && spacing === rest;
  return remove(hasLinesToItself ? lineStart(text, start) - 1 : start, end + spacing.length);
}

/** At least one pair must stay. A comment beside a pair stays too. */
export function removePairs(text: string, map: YAMLMap, gone: Pair[]): Splice[] {
  const pairs = gone.map((pair) => removePair(text, pair));
  const lastKept = map.items.findLastIndex((pair) => !gone.includes(pair));
  const commas = map.items
    .filter((_, at) => at > lastKept || gone.some((pair) => pair === map.items[at - 1]))
    .flatMap(({ srcToken }) => srcToken?.start.find(({ type }) => type === 'comma')?.offset ?? [])
    .filter((offset) => !pairs.some(({ start, end }) => start <= offset && offset < end));
  return [...pairs, ...commas.map((offset) => remove(offset, offset + 1))];
}
