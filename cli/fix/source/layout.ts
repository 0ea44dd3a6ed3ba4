// Where things are in a file's text, and how its author lays them out.
import { isCollection, isMap, isNode, isPair, isSeq, stringify, visit, type Node } from 'yaml';

export const lineStart = (text: string, at: number): number => (at === 0 ? 0 : text.lastIndexOf('\n', at - 1) + 1);

export function lineEnd(text: string, at: number): number {
  const end = text.indexOf('\n', at);
  return end < 0 ? text.length : end;
}

export const columnOf = (text: string, at: number): number => at - lineStart(text, at);

/** What is before it on its line, if that is only indentation. */
export const indentBefore = (text: string, at: number): string | undefined =>
  /^[ \t]*$/.exec(text.slice(lineStart(text, at), at))?.[0];

export function startOf(node: unknown): number {
  if (isPair(node)) return startOf(node.key);
  return (isNode(node) && node.range?.[0]) || 0;
}

/** The end of its last value, before any comment or line break that the parser counts in. */
export function endOf(text: string, node: unknown): number {
  if (isPair(node)) {
    const end = endOf(text, node.value);
    const colon = node.srcToken?.sep?.find(({ type }) => type === 'map-value-ind');
    if (end > startOf(node.value)) return end;
    return colon ? colon.offset + 1 : endOf(text, node.key);
  }
  if (isCollection(node) && !node.flow) return endOf(text, node.items.at(-1));
  const end = (isNode(node) && node.range?.[1]) || 0;
  return text[end - 1] === '\n' ? end - 1 : end;
}

export interface Style {
  /** One level of indentation. */
  step: string;
  indentSeq: boolean;
  json: boolean;
}

export function styleOf(text: string, root: Node | null): Style {
  const seen: Partial<Style> = {};
  visit(root, {
    Pair(_, { key, value }) {
      const outer = indentBefore(text, startOf(key));
      if (outer === undefined || !isCollection(value)) return undefined;
      const inner = indentBefore(text, startOf(value.flow ? value.items[0] : value));
      if (inner === undefined || value.items.length === 0) return undefined;
      if (isMap(value) && inner.length > outer.length) seen.step ??= inner.slice(outer.length);
      if (isSeq(value) && !value.flow) seen.indentSeq ??= inner.length > outer.length;
      return seen.step === undefined || seen.indentSeq === undefined ? undefined : visit.BREAK;
    },
  });
  const json = /^[{[][\s{[]*"/.test(text.slice(startOf(root)));
  return { step: '  ', indentSeq: true, ...seen, json };
}

// Kubernetes reads YAML 1.1, where a bare `on` or `0123` is no string.
const FLOW = {
  compat: 'yaml-1.1',
  lineWidth: 0,
  aliasDuplicateObjects: false,
  collectionStyle: 'flow',
  doubleQuotedAsJSON: true,
} as const;

export const isNested = (value: unknown): value is object =>
  typeof value === 'object' && value !== null && Object.keys(value).length > 0;

/** On one line, except that JSON is spread over lines if `indent` is given. */
export function flowText(value: unknown, { json, step }: Style, indent?: string): string {
  if (json) return JSON.stringify(value, null, indent === undefined ? '' : step).replaceAll('\n', `\n${indent ?? ''}`);
  // Written as an item, so that it is quoted as a flow collection needs.
  return stringify([value], FLOW).trim().slice(1, -1).trim();
}

/** Not the library's `stringify`, which can align a list's dashes with their key only if it indents by two spaces. */
function linesOf(value: unknown, style: Style): string[] {
  if (!isNested(value)) return [flowText(value, style)];
  if (Array.isArray(value))
    return value.flatMap((item) => linesOf(item, style).map((line, at) => (at ? '  ' : '- ') + line));
  return Object.entries(value).flatMap(([key, inner]) => {
    if (!isNested(inner)) return `${flowText(key, style)}: ${flowText(inner, style)}`;
    const indent = Array.isArray(inner) && !style.indentSeq ? '' : style.step;
    return [`${flowText(key, style)}:`, ...linesOf(inner, style).map((line) => indent + line)];
  });
}

/** Each line starts with its line break, so that they can follow a last line that has none. */
export const blockLines = (value: unknown, column: number, style: Style): string =>
  linesOf(value, style)
    .map((line) => `\n${' '.repeat(column)}${line}`)
    .join('');
