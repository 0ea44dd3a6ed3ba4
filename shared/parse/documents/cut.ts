import { CST, Lexer } from 'yaml';
import type { Piece } from './located.js';

/** A quote that is never closed would take in the rest of the text. Once closed, the lexer ends it with its block. */
const CLOSING_QUOTES = `\n...\n"'`;

/** Cuts at each of the offsets, which must rise. */
export function* cutAt({ text, line }: Piece, offsets: Iterable<number>): Generator<Piece> {
  let start = 0;
  for (const offset of offsets) {
    if (offset === start) continue;
    const part = text.slice(start, offset);
    yield { text: part, line };
    for (let at = part.indexOf('\n'); at >= 0; at = part.indexOf('\n', at + 1)) line++;
    start = offset;
  }
  yield { text: text.slice(start), line };
}

export interface YamlToken {
  type: CST.TokenType | null;
  /** The offset of its line. */
  lineStart: number;
  column: number;
}

/** All but spaces and comments. Only the lexer runs, since the parser would hold a document of any size. */
export function* yamlTokens(text: string): Generator<YamlToken> {
  let offset = 0;
  let lineStart = 0;
  let isBeforeScalar = false;
  for (const lexeme of new Lexer().lex(text + CLOSING_QUOTES)) {
    if (offset >= text.length) return;
    const type: YamlToken['type'] = isBeforeScalar ? 'scalar' : CST.tokenType(lexeme);
    isBeforeScalar = !isBeforeScalar && type === 'scalar';
    // These are the lexer's own marks, and are not in the text.
    if (isBeforeScalar || type === 'doc-mode' || type === 'flow-error-end') continue;
    if (text[offset - 1] === '\n') lineStart = offset;
    if (/^[^ \t\n#]/.test(lexeme)) yield { type, lineStart, column: offset - lineStart };
    offset += lexeme.length;
  }
}
