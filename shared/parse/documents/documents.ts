import { readJson } from './json-document.js';
import type { Piece, Reading } from './located.js';
import { MAX_YAML_LENGTH, readYaml } from './yaml-document.js';

/** Not `parseAllDocuments`: there, a quote that is never closed takes in every later document. */
const DOCUMENT_START = /^(?=---(?:\s|$))/m;
/** JSON Lines, or the output of several commands in one file. */
const NEXT_JSON_VALUE = /(?<=^[}\]]?)(?=[{[])/m;

function* split({ text, line }: Piece, boundary: RegExp): Generator<Piece> {
  for (const part of text.split(boundary)) {
    yield { text: part, line };
    for (let at = part.indexOf('\n'); at >= 0; at = part.indexOf('\n', at + 1)) line++;
  }
}

const readManifest = (piece: Piece) => readYaml(piece, (key) => key === 'kind');

/** A long list from kubectl, whose items start in the first column, is read an item at a time. */
function* readLongList(document: Piece): Generator<Reading> {
  const pieces = [...split(document, /^(?=[^\s#])/m)];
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
  for (const piece of split(document, NEXT_JSON_VALUE)) yield* readJson(piece) ?? readManifest(piece);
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
  for (const document of text.includes('\n---') ? split({ text, line: 1 }, DOCUMENT_START) : [{ text, line: 1 }]) {
    yield* readDocument({ ...document, text: document.text.replace(/^---[ \t]*(?=\n)/, '') });
  }
}
