import { cutAt, yamlTokens, type YamlToken } from './cut.js';
import { readJson } from './json-document.js';
import type { Piece, Reading } from './located.js';
import { MAX_YAML_LENGTH, readYaml } from './yaml-document.js';

/** JSON Lines, or the output of several commands in one file. No parser can tell where a broken value ends. */
const NEXT_JSON_VALUE = /(?<=^[}\]]?)[{[]/gm;

function cutYaml(piece: Piece, opensPiece: (token: YamlToken) => boolean): Generator<Piece> {
  const offsets: number[] = [];
  for (const token of yamlTokens(piece.text)) if (opensPiece(token)) offsets.push(token.lineStart);
  return cutAt(piece, offsets);
}

const readManifest = (piece: Piece) => readYaml(piece, (key) => key === 'kind');

/** A long list from kubectl, whose items start in the first column, is read an item at a time. */
function* readLongList(document: Piece): Generator<Reading> {
  const pieces = [...cutYaml(document, ({ column }) => column === 0)];
  const isItem = ({ text }: Piece) => text.startsWith('- ');
  function* items() {
    for (const piece of pieces) if (isItem(piece)) yield* readManifest(piece);
  }
  const text = pieces.map((piece) => (isItem(piece) ? '' : piece.text.replace(/^items:$/m, 'items: []'))).join('');
  for (const list of readManifest({ text, line: document.line })) {
    if ('problem' in list) yield* [list, ...items()];
    else yield { ...list, items };
  }
}

function* readValues(document: Piece): Generator<Reading> {
  const offsets = Array.from(document.text.matchAll(NEXT_JSON_VALUE), ({ index }) => index);
  for (const piece of cutAt(document, offsets)) yield* readJson(piece) ?? readManifest(piece);
}

function* readDocument(document: Piece): Generator<Reading> {
  if (/^\s*(\[|\{\s*")/.test(document.text)) {
    yield* readJson(document) ?? readValues(document);
  } else if (document.text.length > MAX_YAML_LENGTH && /^items:\n- /m.test(document.text)) {
    yield* readLongList(document);
  } else yield* readManifest(document);
}

/** Each document is parsed alone, so that a broken one cannot take others with it. */
export function* readDocuments(file: string): Generator<Reading> {
  // Files joined with `cat` keep their byte order marks. A directive would be cut off from its document.
  // Looking for a fixed string first is many times as quick, on a large file that has none.
  let text = file.includes('\r') ? file.replace(/\r\n?/g, '\n') : file;
  if (text.includes('\uFEFF')) text = text.replace(/^\uFEFF/gm, '');
  if (text.includes('%YAML ')) text = text.replace(/^%YAML .*/gm, '');
  const whole = { text, line: 1 };
  for (const document of text.includes('\n---') ? cutYaml(whole, ({ type }) => type === 'doc-start') : [whole]) {
    yield* readDocument({ ...document, text: document.text.replace(/^---[ \t]*(?=\n)/, '') });
  }
}
