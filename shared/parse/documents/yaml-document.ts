import { Composer, isMap, isNode, isScalar, isSeq, Lexer, LineCounter, Parser, visit } from 'yaml';
import type { CST, Document, Node } from 'yaml';
import { messageOf } from '../../model/failure.js';
import { MAX_DEPTH, membersOf, DocumentError, TOO_DEEP, type Located, type Piece, type Reading } from './located.js';

/** The parser needs about a hundred times a document's size in memory. No Kubernetes object is half this large. */
const MAX_MEBIBYTES = 4;
export const MAX_YAML_LENGTH = MAX_MEBIBYTES * 2 ** 20;
const MAX_TOKENS = 1_000_000;
const MAX_VALUES_PER_CHARACTER = 100;

const TOO_LARGE = `this document is not valid JSON, and is over the limit of ${MAX_MEBIBYTES} MiB for YAML`;
// A function, since the first use of a locale takes ten milliseconds.
const tooManyTokens = () =>
  `this document is over the limit of ${MAX_TOKENS.toLocaleString('en')} YAML tokens; split it, or use JSON`;
const INVALID = 'not valid YAML or JSON';

// Charts often repeat a key, and Kubernetes takes the last. The library's search for repeats is also quadratic.
const OPTIONS = { merge: true, uniqueKeys: false, resolveKnownTags: false, logLevel: 'error' } as const;

/** The first half of `parseAllDocuments`, which by itself has no limits and would run out of memory or stack. */
function* tokenize(text: string, lines: LineCounter): Generator<CST.Token> {
  if (text.length > MAX_YAML_LENGTH) throw new DocumentError(TOO_LARGE);
  const lexemes: string[] = [];
  let count = 0;
  let open = 0;
  for (const lexeme of new Lexer().lex(text)) {
    lexemes.push(lexeme);
    if (lexeme === '[' || lexeme === '{') open++;
    else if (lexeme === ']' || lexeme === '}') open--;
    if (open > MAX_DEPTH + 2) throw new DocumentError(TOO_DEEP);
    // Spaces and the lexer's own marks, which are control characters, cost little.
    if ((lexeme >= '!' || lexeme === '\n') && ++count > MAX_TOKENS) throw new DocumentError(tooManyTokens());
  }
  const parser = new Parser(lines.addNewLine);
  for (const lexeme of lexemes) {
    for (const token of parser.next(lexeme)) {
      yield token;
      if (token.type === 'error') return;
    }
    if (parser.stack.length > MAX_DEPTH + 2) throw new DocumentError(TOO_DEEP);
  }
  yield* parser.end();
}

/**
 * Puts each anchor's value in the place of its aliases, for which the library would search the document every time.
 * `visit` goes on into the value that it is given, so a bomb runs into `maxValues`.
 */
function expandAliases(document: Document, maxValues: number): void {
  const anchors = new Map<string, Node>();
  let count = 0;
  visit(document, {
    Value(_, node, path) {
      if (++count > maxValues)
        throw new DocumentError('this document has too many YAML aliases, or they expand too far');
      // The path holds a map and a pair for each level.
      if (path.length > 2 * MAX_DEPTH + 1) throw new DocumentError(TOO_DEEP);
      if (node.anchor) anchors.set(node.anchor, node);
      node.anchor = undefined;
    },
    Alias(_, { source, range }, path) {
      const value = anchors.get(source);
      if (value && !path.includes(value)) return value;
      throw new DocumentError(
        value ? 'a YAML alias is inside its own anchor' : 'a YAML alias has no anchor',
        range?.[0],
      );
    },
  });
}

/** Two objects joined without `---` would otherwise read as the last one alone. */
function refuseRepeats(node: unknown, isUnique: (key: unknown) => boolean): void {
  const seen = new Set<unknown>();
  for (const { key } of isMap(node) ? node.items : []) {
    if (!isScalar(key) || !isUnique(key.value)) continue;
    if (seen.has(key.value)) throw new DocumentError('a key is repeated: is a "---" missing?', key.range?.[0]);
    seen.add(key.value);
  }
}

/** `isUnique` says which keys an outermost object may have only once. */
export function* readYaml({ text, line }: Piece, isUnique: (key: unknown) => boolean): Generator<Reading> {
  const lines = new LineCounter();
  lines.addNewLine(0);
  const lineAt = (offset = 0) => line + lines.linePos(offset).line - 1;
  const locate = (value: unknown, node: unknown): Located => ({
    value,
    line: lineAt(isNode(node) ? node.range?.[0] : 0),
    items() {
      const nodes = isMap(node) ? node.get('items') : node;
      return membersOf(value).map((member, at) => locate(member, isSeq(nodes) ? nodes.items[at] : node));
    },
  });
  const problemOf = (error: unknown): Reading => {
    const { message, offset, detail } =
      error instanceof DocumentError ? error : new DocumentError(INVALID, 0, messageOf(error));
    // Text pasted from a web page brings these, and they look like spaces.
    const hint = message === INVALID && text.includes('\u00a0') ? ' (it holds a no-break space)' : '';
    return { line: lineAt(offset), problem: message + hint, detail };
  };

  function read(document: Document): Reading {
    const { errors, contents } = document;
    try {
      if (errors[0]) throw new DocumentError(INVALID, errors[0].pos[0], errors[0].message);
      for (const node of isSeq(contents) ? contents.items : [contents]) refuseRepeats(node, isUnique);
      if (text.includes('*')) expandAliases(document, Math.min(MAX_TOKENS, MAX_VALUES_PER_CHARACTER * text.length));
      return locate(document.toJS(), contents);
    } catch (error) {
      return problemOf(error);
    }
  }

  try {
    for (const document of new Composer(OPTIONS).compose(tokenize(text, lines))) yield read(document);
  } catch (error) {
    yield problemOf(error);
  }
}
