import { createScanner } from 'jsonc-parser';
import { jsonText } from '../../../shared/model/json.js';
import { nestsDeeperThan } from '../../../shared/parse/entries/peek.js';
import { MAX_DEPTH, TOO_DEEP } from '../../../shared/parse/documents/located.js';
import type { DocumentSink, LineReader } from './sink.js';

/** Room for a whole page of the Logging API, which is one object. */
const MAX_MEBIBYTES = 16;
const MAX_LENGTH = MAX_MEBIBYTES * 2 ** 20;
const INVALID = 'the entry is not valid JSON';

interface OpenEntry {
  line: number;
  column: number;
  lines: string[];
  /** Of the entry's text before its last line. */
  length: number;
  depth: number;
  lastToken: string;
}

/** JSON Lines, arrays, and objects one after another. A broken entry costs the lines up to the next one. */
export function jsonReader(sink: DocumentSink): LineReader {
  let openArrays = 0;
  let entry: OpenEntry | undefined;
  let fault: { message: string; line: number; indent: number } | undefined;

  /** A line that was cut short takes in the lines after it, so those are read again. */
  function fail({ line, lines }: OpenEntry, message: string): void {
    entry = undefined;
    fault = { message, line, indent: lines[0]?.search(/\S/) ?? 0 };
    lines.slice(1).forEach((text, index) => read(text, line + index + 1));
  }

  function reportFault(lastLine: number): void {
    if (fault)
      sink.broken(fault.message + (lastLine > fault.line ? `; skipped through line ${lastLine}` : ''), fault.line);
    fault = undefined;
  }

  /** Takes the next token of an entry, which ends at `end` of its last line. Returns what is wrong, if anything. */
  function follow(open: OpenEntry, token: string, end: number): string | undefined {
    if (open.length + end > MAX_LENGTH) return `the entry is larger than the limit of ${MAX_MEBIBYTES} MiB`;
    if ('{['.includes(token) && !':,['.includes(open.lastToken)) return INVALID;
    if ('{['.includes(token) && ++open.depth > MAX_DEPTH) return TOO_DEEP;
    open.lastToken = token;
    if (!'}]'.includes(token) || --open.depth > 0) return undefined;
    const { data } = jsonText.safeParse(open.lines.join('\n').slice(open.column, open.column + open.length + end));
    if (data === undefined) return INVALID;
    entry = undefined;
    sink.document(data, open.line);
    return undefined;
  }

  function scan(text: string, line: number): void {
    const scanner = createScanner(text, true);
    for (scanner.scan(); scanner.getTokenOffset() < text.length; scanner.scan()) {
      const column = scanner.getTokenOffset();
      const token = text.charAt(column);
      if (token === '{') entry ??= { line, column, lines: [text], length: -column, depth: 0, lastToken: ',' };
      const open = entry;
      if (open) {
        const problem = follow(open, token, scanner.getPosition());
        if (problem) {
          const losesMore = openArrays > 0 && text.includes('{', scanner.getPosition());
          fail(open, losesMore ? `${problem}; the rest of the line was not read` : problem);
          return;
        }
      } else if (token === '[' && openArrays < MAX_DEPTH) openArrays++;
      else if (token === ']') openArrays = Math.max(0, openArrays - 1);
      else if (token !== ',') {
        sink.broken(token === '[' ? TOO_DEEP : 'this is not a log entry in JSON', line);
        return;
      }
    }
  }

  /** A fast path for indented JSON, whose lines have a bracket only at their end. False if the line needs the scanner. */
  function skim(open: OpenEntry, text: string): boolean {
    const bracket = text.search(/[[\]{}]/);
    const rest = bracket === -1 ? '' : text.slice(bracket + 1);
    if (open.length >= MAX_LENGTH || (rest !== '' && rest !== ',')) return false;
    open.lastToken = (bracket === -1 ? text : text.slice(0, bracket)).trimEnd().at(-1) ?? open.lastToken;
    const problem = bracket === -1 ? undefined : follow(open, text.charAt(bracket), bracket + 1);
    if (problem) fail(open, problem);
    if (rest === ',') open.lastToken = rest;
    return true;
  }

  function read(text: string, line: number): void {
    if (fault) {
      const indent = text.search(/\S/);
      if (!/^[[\]]/.test(text) && (text[indent] !== '{' || indent > fault.indent)) return;
      reportFault(line - 1);
    }
    if (entry) {
      entry.length += (entry.lines.at(-1)?.length ?? 0) + 1;
      entry.lines.push(text);
    } else if (text.endsWith('}') && text.length < MAX_LENGTH) {
      // In JSON Lines the line is one entry, and needs no scanning.
      const { data } = jsonText.safeParse(text);
      if (data !== undefined && !nestsDeeperThan(data, MAX_DEPTH)) {
        sink.document(data, line);
        return;
      }
    }
    if (!entry || !skim(entry, text)) scan(text, line);
  }

  function end(lastLine: number): void {
    while (entry) fail(entry, `${INVALID}: it is cut short`);
    if (fault) reportFault(lastLine);
    else if (openArrays > 0) sink.broken('the array is never closed, so the export was cut short', lastLine);
  }

  return { read, end };
}
