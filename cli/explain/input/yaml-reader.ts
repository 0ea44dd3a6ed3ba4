import { cutAt, yamlTokens } from '../../../shared/parse/documents/cut.js';
import type { Piece } from '../../../shared/parse/documents/located.js';
import { MAX_YAML_LENGTH, readYaml } from '../../../shared/parse/documents/yaml-document.js';
import type { DocumentSink, LineReader } from './sink.js';

const BATCH_LENGTH = 65_536;

/** The offsets of the documents, and of the items of a document that is a list. */
function* entryStarts(text: string): Generator<number> {
  let isBetweenDocuments = true;
  let listColumn: number | undefined;
  for (const { type, lineStart, column } of yamlTokens(text)) {
    const isMarker = type === 'doc-start' || type === 'doc-end' || type === 'directive-line';
    if (isMarker || isBetweenDocuments || (type === 'seq-item-ind' && column === listColumn)) {
      listColumn = type === 'seq-item-ind' ? column : undefined;
      yield lineStart;
    }
    // Later items may refer to an anchor, so from there on the list stays in one piece.
    if (type === 'anchor') listColumn = undefined;
    isBetweenDocuments = isMarker;
  }
}

/** gcloud's YAML, a document an entry, or one long list. Each entry is parsed alone, so a broken one costs only itself. */
export function yamlReader(sink: DocumentSink): LineReader {
  let held: Piece = { text: '', line: 1 };
  let batchLength = BATCH_LENGTH;
  /** The line of what is left of an entry that was refused as too large. */
  let refusedLine = 0;

  function parse({ text, line }: Piece): void {
    if (line === refusedLine || text.startsWith('%')) return;
    for (const reading of readYaml({ text: text.slice(0, -1), line }, () => true)) {
      if ('problem' in reading) sink.broken(reading.problem, reading.line);
      else if (reading.value !== null) sink.document(reading.value, reading.line);
    }
  }

  function parseAllButLast(): void {
    const entries = [...cutAt(held, entryStarts(held.text))];
    held = entries.pop() ?? held;
    entries.forEach(parse);
  }

  function read(text: string, line: number): void {
    held.text += `${text}\n`;
    if (held.text.length < batchLength) return;
    parseAllButLast();
    if (held.text.length > MAX_YAML_LENGTH + 1) {
      parse(held);
      // Its first character is enough to tell where it ends.
      held = { text: `${held.text.slice(0, held.text.search(/\S/) + 1)}\n`, line };
      refusedLine = line;
    }
    batchLength = BATCH_LENGTH + 2 * held.text.length;
  }

  function end(): void {
    parseAllButLast();
    parse(held);
  }

  return { read, end };
}
