import { Tokenizer, TokenizerError, TokenParser, TokenParserError, TokenType } from '@streamparser/json';
import type { ParsedTokenInfo } from '@streamparser/json';
import { jsonText } from '../../../shared/model/json.js';
import { nestsDeeperThan } from '../../../shared/parse/entries/peek.js';
import { DocumentError, MAX_DEPTH, TOO_DEEP } from '../../../shared/parse/documents/located.js';
import type { DocumentSink, LineReader } from './sink.js';

/** Room for a whole page of the Logging API, which is one object. */
const MAX_MEBIBYTES = 16;
const MAX_LENGTH = MAX_MEBIBYTES * 2 ** 20;
/** The tokenizer copies what it is given, and a line may be a whole export. */
const CHUNK_LENGTH = 65_536;
const TOO_LARGE = `the entry is larger than the limit of ${MAX_MEBIBYTES} MiB`;
const INVALID = 'the entry is not valid JSON';
const NO_ENTRY = 'this is not a log entry in JSON';

const COMMENT_LINE = /^\s*(\/\/|\/\*[^*]*\*\/\s*$)/;
const OPENING = [TokenType.LEFT_BRACE, TokenType.LEFT_BRACKET];

interface OpenEntry {
  line: number;
  offset: number;
  lines: string[];
  depth: number;
}

/** JSON Lines, arrays, and objects one after another. A broken entry costs the lines up to the next one. */
export function jsonReader(sink: DocumentSink): LineReader {
  let held: string[] = [];
  let heldLength = 0;
  let current = { text: '', line: 0 };
  let unwritten = '';
  let openArrays = 0;
  let entry: OpenEntry | undefined;
  let fault: { message: string; line: number; indent: number } | undefined;
  let tokenizer = restart();

  /** The parser sees only entries, so that it keeps no array, and an export that lost its start is still read. */
  function restart(): Tokenizer {
    const parser = new TokenParser({ separator: '' });
    parser.onValue = ({ value, stack }) => {
      if (!entry) return;
      entry.depth = stack.length;
      if (entry.depth > 0) return;
      sink.document(value, entry.line);
      entry = undefined;
    };
    const onToken = (parsed: ParsedTokenInfo) => {
      const { token, offset } = parsed;
      if (token === TokenType.LEFT_BRACE) entry ??= { line: current.line, offset, lines: [current.text], depth: 0 };
      if (entry) {
        if (offset - entry.offset > MAX_LENGTH) throw new DocumentError(TOO_LARGE);
        if (OPENING.includes(token) && ++entry.depth > MAX_DEPTH) throw new DocumentError(TOO_DEEP);
        parser.write(parsed);
      } else if (token === TokenType.RIGHT_BRACKET) openArrays = Math.max(0, openArrays - 1);
      else if (token === TokenType.LEFT_BRACKET && openArrays < MAX_DEPTH) openArrays++;
      else if (token !== TokenType.COMMA) throw new DocumentError(OPENING.includes(token) ? TOO_DEEP : NO_ENTRY);
    };
    return Object.assign(new Tokenizer({ stringBufferSize: 4096 }), { onToken });
  }

  /** A line that was cut short takes in the lines after it, so those are read again. */
  function fail(message: string): void {
    const broken = entry;
    entry = undefined;
    tokenizer = restart();
    if (broken) fault = { message, line: broken.line, indent: broken.lines[0]?.search(/\S/) ?? 0 };
    else sink.broken(message, current.line);
    broken?.lines.slice(1).forEach((text, index) => tokenize(text, broken.line + index + 1));
  }

  function reportFault(lastLine: number): void {
    if (fault)
      sink.broken(fault.message + (lastLine > fault.line ? `; skipped through line ${lastLine}` : ''), fault.line);
    fault = undefined;
  }

  function tokenize(text: string, line: number): void {
    if (fault) {
      const indent = text.search(/\S/);
      if (!/^[[\]]/.test(text) && (text[indent] !== '{' || indent > fault.indent)) return;
      reportFault(line - 1);
    }
    if (!entry && COMMENT_LINE.test(text)) return;
    current = { text, line };
    entry?.lines.push(text);
    // An open entry's newline waits for the next line, so that a string at the end of the file counts as cut short.
    unwritten = entry ? `${unwritten}\n${text}` : text;
    // Each write is costly, and only a brace can end an entry.
    if (entry && !text.includes('}') && unwritten.length < CHUNK_LENGTH) return;
    try {
      for (; unwritten; unwritten = unwritten.slice(CHUNK_LENGTH)) tokenizer.write(unwritten.slice(0, CHUNK_LENGTH));
      if (!entry) tokenizer.write('\n');
    } catch (error) {
      const lost = openArrays > 0 && entry?.line === line ? '; the rest of the line was not read' : '';
      if (error instanceof TokenizerError || error instanceof TokenParserError) fail(entry ? INVALID + lost : NO_ENTRY);
      else if (error instanceof DocumentError) fail(error.message + lost);
      else throw error;
    }
  }

  /** Node's own parser is much quicker, so it is tried first on a line, or on a brace and what is indented under it. */
  function read(text: string, line: number): void {
    const isBetweenEntries = !entry && !fault;
    const [first] = held;
    held.push(text);
    heldLength += text.length;
    const goesOn = first === undefined ? text.trim() === '{' : text.search(/\S/) >= first.length;
    if (isBetweenEntries && goesOn && heldLength < MAX_LENGTH) return;
    const isWhole = isBetweenEntries && heldLength < MAX_LENGTH && /\},?$/.test(text.slice(-2));
    const data = isWhole
      ? jsonText.safeParse(held.join('\n').slice(0, text.endsWith(',') ? -1 : undefined)).data
      : undefined;
    if (data === undefined || nestsDeeperThan(data, MAX_DEPTH)) tokenizeHeld(line);
    else sink.document(data, line - held.length + 1);
    [held, heldLength] = [[], 0];
  }

  const tokenizeHeld = (lastLine: number) =>
    held.forEach((text, at) => tokenize(text, lastLine - held.length + at + 1));

  function end(lastLine: number): void {
    tokenizeHeld(lastLine);
    while (entry) fail(`${INVALID}: it is cut short`);
    if (fault) reportFault(lastLine);
    else if (openArrays > 0) sink.broken('the array is never closed, so the export was cut short', lastLine);
  }

  return { read, end };
}
