import { visit } from 'jsonc-parser';
import { isRecord } from '../../model/is-record.js';
import { MAX_DEPTH, membersOf, DocumentError, TOO_DEEP, type Located, type Piece, type Reading } from './located.js';
import { MAX_YAML_LENGTH } from './yaml-document.js';

const CUT_SHORT = 'this JSON ends too soon, so it was cut short';
const BROKEN = 'this is not valid JSON, so the rest of the document was not read';

const locate = (value: unknown, line: number): Located => ({
  value,
  line,
  items: () => membersOf(value).map((member) => locate(member, line)),
});

/** `outline` has `[INDEX]` in the place of each member. They are parsed in turn, so that a dump is never held parsed. */
function locateList(outline: unknown, line: number, members: Piece[]): Located {
  function* items() {
    for (const item of membersOf(outline)) {
      const member = Array.isArray(item) ? members[Number(item[0])] : undefined;
      yield member ? locate(JSON.parse(member.text), member.line) : locate(item, line);
    }
  }
  return { value: outline, line, items };
}

/** Undefined if it is not one JSON value, and may be several, or YAML. Far quicker and smaller than YAML's parser. */
export function readJson({ text, line }: Piece): Reading[] | undefined {
  const start = text.search(/\S/);
  const first = line + text.slice(0, start).split('\n').length - 1;
  const isArray = text[start] === '[';
  const members: Piece[] = [];
  let [outline, copied, depth, isInItems, faultLine] = ['', 0, 0, false, line];
  let opened = { offset: 0, line: first };
  const isAtMember = () => (isArray ? depth === 1 : isInItems && depth === 2);

  function begin(offset: number, _length: number, row: number): void {
    if (depth === 1 && text[offset] === '{') isInItems = false;
    if (isAtMember()) opened = { offset, line: line + row };
    if (++depth > MAX_DEPTH) throw new DocumentError(TOO_DEEP);
  }
  function end(offset: number): void {
    depth--;
    if (!isAtMember()) return;
    outline += `${text.slice(copied, opened.offset)}[${members.length}]`;
    copied = offset + 1;
    members.push({ text: text.slice(opened.offset, copied), line: opened.line });
  }
  function onObjectProperty(name: string): void {
    if (depth === 1) isInItems = name === 'items';
  }
  function onError(_code: number, offset: number, length: number, row: number): never {
    faultLine += row;
    // A comma before the last bracket is also a fault at the very end.
    const isAtEnd = offset + length >= text.trimEnd().length && !/^[}\]]/.test(text.charAt(offset));
    throw isAtEnd && depth > 0 ? new DocumentError(CUT_SHORT) : new SyntaxError('not JSON');
  }

  try {
    const brackets = { onObjectBegin: begin, onArrayBegin: begin, onObjectEnd: end, onArrayEnd: end };
    visit(text, { ...brackets, onObjectProperty, onError }, { disallowComments: true });
    return [locateList(JSON.parse(outline + text.slice(copied)), first, members)];
  } catch (error) {
    if (error instanceof DocumentError) return [{ line: first, problem: error.message }];
  }
  const mayBeJsonLines = opened.line === first && text.trim().includes('\n');
  if (text.length <= MAX_YAML_LENGTH || depth === 0 || mayBeJsonLines) return undefined;
  const fault = { line: faultLine, problem: BROKEN };
  if (members.length === 0) return [fault];
  // The items before the fault are kept. kubectl writes the list's kind after them.
  const before: unknown = JSON.parse(outline + (isArray ? ']' : ']}'));
  return [locateList(isRecord(before) ? { kind: 'List', ...before } : before, first, members), fault];
}
