import { isMap, isSeq, parseAllDocuments, visit, type Document, type Node, type YAMLSeq } from 'yaml';
import { messageOf } from '../../../shared/model/failure.js';
import { isRecord } from '../../../shared/model/is-record.js';
import { Refusal } from '../refusal.js';
import { styleOf } from './layout.js';
import type { Context } from './rewrite.js';

/** A document, or an item of a list, with its place in the text. */
export interface Definition {
  /** For a list, without its `items`: each of those is a definition of its own. */
  value: unknown;
  node: Node | null;
  /** The root of its document. */
  root: Node | null;
  /** The lists around it and their `items`, outermost first. */
  ancestors: unknown[];
  /** The list that it is in, if that may hold any kind. */
  list?: YAMLSeq | undefined;
  /** A list of one kind leaves the kind out of its items. */
  listedKind?: string | undefined;
  /** JSON values follow one another with no `---`. */
  inJsonFile: boolean;
  /** Where `context.text` starts in the file. */
  offset: number;
  context: Context;
}

const OPTIONS = {
  merge: true,
  uniqueKeys: false,
  resolveKnownTags: false,
  keepSourceTokens: true,
  prettyErrors: false,
  logLevel: 'silent',
} as const;
const MAX_ALIASES = 10_000;

/** JSON Lines, or the output of several commands in one file, which is not one YAML stream. */
const NEXT_JSON_VALUE = /^(?=[{[])(?<=[}\]]\s*)/m;

function sharedNodes(document: Document): Set<unknown> {
  const anchored = new Map<string, Node>();
  const shared = new Set<unknown>();
  visit(document, {
    Alias: (_, { source }) => void shared.add(anchored.get(source)),
    Value(_, node) {
      if (node.anchor) anchored.set(node.anchor, node);
    },
  });
  return shared;
}

function withItems(definition: Definition): Definition[] {
  const { value, node, ancestors } = definition;
  const { kind = '', items: inside, ...rest } = isRecord(value) ? value : { items: value };
  const seq = isMap(node) ? node.get('items') : node;
  const isList = typeof kind === 'string' && /^$|List$/.test(kind);
  if (!isList || !isSeq(seq) || !Array.isArray(inside)) return [definition];
  const listedKind = kind.replace(/List$/, '');
  const items = seq.items.flatMap((item, at) =>
    withItems({
      ...definition,
      value: inside[at],
      node: isMap(item) || isSeq(item) ? item : null,
      ancestors: [...ancestors, node, seq],
      list: listedKind ? undefined : seq,
      listedKind,
    }),
  );
  return [{ ...definition, value: { kind, ...rest } }, ...items];
}

function valueOf(document: Document): unknown {
  try {
    const [error] = document.errors;
    if (error) throw error;
    return document.toJS({ maxAliasCount: MAX_ALIASES });
  } catch (error) {
    throw new Refusal(`its YAML or JSON cannot be edited (${messageOf(error)})`);
  }
}

/** Takes normalised text. */
export function definitionsIn(file: string): Definition[] {
  const inJsonFile = /^\s*[{[][\s{[]*"/.test(file) && !/^---/m.test(file);
  let end = 0;
  return file.split(NEXT_JSON_VALUE).flatMap((text) => {
    const offset = end;
    end += text.length;
    return [...parseAllDocuments(text, OPTIONS)].flatMap((document) => {
      const root = document.contents;
      const value = valueOf(document);
      const context = { text, style: styleOf(text, root), shared: sharedNodes(document) };
      return withItems({ value, node: root, root, ancestors: [], inJsonFile, offset, context });
    });
  });
}
