import { visit, type JSONVisitor } from 'jsonc-parser';
import { MAX_DEPTH, membersOf, DocumentError, TOO_DEEP, type Located, type Piece, type Reading } from './located.js';
import { MAX_YAML_LENGTH } from './yaml-document.js';

const CUT_SHORT = 'this JSON ends too soon, so it was cut short';
/** Up to the next bracket outside a string. The bound keeps the engine's stack small. */
const BETWEEN_BRACKETS = /(?:[^"[\]{}]+|"[^"\\]*(?:\\.[^"\\]*)*"){0,1000}/y;

/** Cuts the objects out of the outermost list, and leaves `[INDEX]` in the place of each. Throws if brackets do not pair. */
function cutOutMembers({ text, line }: Piece): { first: number; rest: string; members: Piece[] } {
  let lineEnd = text.indexOf('\n');
  function lineAt(offset: number): number {
    for (; lineEnd >= 0 && lineEnd < offset; line++) lineEnd = text.indexOf('\n', lineEnd + 1);
    return line;
  }
  const start = text.search(/\S/);
  const first = lineAt(start);
  const listDepth = text[start] === '[' ? 1 : 2;
  const members: Piece[] = [];
  let [rest, copied, opened, depth, isList, at] = ['', 0, 0, 0, listDepth === 1, start];
  do {
    const from = (BETWEEN_BRACKETS.lastIndex = at);
    BETWEEN_BRACKETS.test(text);
    at = BETWEEN_BRACKETS.lastIndex;
    const mark = text[at];
    if (mark === '{' || mark === '[') {
      if (++depth === 2 && listDepth === 2) isList = mark === '[' && /"items"\s*:\s*$/.test(text.slice(from, at));
      if (depth === listDepth + 1) opened = at;
      at++;
    } else if (mark === '}' || mark === ']') {
      at++;
      if (--depth !== listDepth || !isList) continue;
      rest += `${text.slice(copied, opened)}[${members.length}]`;
      members.push({ text: text.slice(opened, at), line: lineAt(opened) });
      copied = at;
    } else if (at === from) throw new SyntaxError('unpaired');
    if (depth > MAX_DEPTH) throw new SyntaxError('too deep');
  } while (depth > 0);
  return { first, rest: rest + text.slice(copied), members };
}

const locate = (value: unknown, line: number): Located => ({
  value,
  line,
  items: () => membersOf(value).map((member) => locate(member, line)),
});

function readMember({ text, line }: Piece): Reading {
  try {
    return locate(JSON.parse(text), line);
  } catch {
    return { line, problem: 'this item is not valid JSON' };
  }
}

/** A dump is parsed an item at a time, so that each is garbage before the next is made. */
function readValue(piece: Piece): Located {
  const { first, rest, members } = cutOutMembers(piece);
  const value: unknown = JSON.parse(rest);
  // A short text that is not JSON is tried as YAML next, so its items are parsed now, to throw here.
  const parsed =
    piece.text.length > MAX_YAML_LENGTH ? [] : members.map(({ text, line }) => locate(JSON.parse(text), line));
  function* items() {
    for (const item of membersOf(value)) {
      const at = Array.isArray(item) ? Number(item[0]) : -1;
      const member = members[at];
      yield parsed[at] ?? (member ? readMember(member) : locate(item, first));
    }
  }
  return { value, line: first, items };
}

/** A fault that makes it useless to try the text as YAML: it is cut short, or too deep. */
function faultIn(text: string): string | undefined {
  let depth = 0;
  const begin = () => {
    if (++depth > MAX_DEPTH) throw new DocumentError(TOO_DEEP);
  };
  const end = () => depth--;
  const onError: JSONVisitor['onError'] = (_code, offset, length) => {
    // A comma before the last bracket is also a fault at the very end.
    const isAtEnd = offset + length >= text.trimEnd().length && !/^[}\]]/.test(text.charAt(offset));
    throw isAtEnd && depth > 0 ? new DocumentError(CUT_SHORT) : new SyntaxError('not JSON');
  };
  const visitor = { onObjectBegin: begin, onArrayBegin: begin, onObjectEnd: end, onArrayEnd: end, onError };
  try {
    visit(text, visitor, { disallowComments: true });
    return undefined;
  } catch (error) {
    return error instanceof DocumentError ? error.message : undefined;
  }
}

/** Undefined if it is not JSON, and may be YAML. Far quicker and smaller than YAML's parser, which matters for a dump. */
export function readJson(piece: Piece): Reading | undefined {
  try {
    return readValue(piece);
  } catch {
    const { text, line } = piece;
    const problem = faultIn(text);
    return problem ? { line: line + text.slice(0, text.search(/\S/)).split('\n').length - 1, problem } : undefined;
  }
}
