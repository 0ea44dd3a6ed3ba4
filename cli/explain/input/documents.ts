import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { PassThrough } from 'node:stream';
import { UsageError } from '../../../shared/model/failure.js';
import { jsonReader } from './json-reader.js';
import type { DocumentSink, LineReader } from './sink.js';
import { yamlReader } from './yaml-reader.js';

const MAX_LINE_MEBIBYTES = 256;

function readerFor(head: string, sink: DocumentSink): LineReader {
  if (head.slice(0, 1024).includes('\0')) {
    throw new UsageError(
      'this is not text in UTF-8, or in UTF-16 with a byte order mark; unpack it if it is compressed',
    );
  }
  // JSON may come after a warning that gcloud printed, or after half a line.
  const first = /^(---|[[{])/m.exec(head.trimStart())?.[0];
  return first === '[' || first === '{' ? jsonReader(sink) : yamlReader(sink);
}

/** JSON or YAML, whichever the first piece holds. Unlike the reader of manifests, it never holds the whole file. */
export async function streamDocuments(pieces: AsyncIterable<string>, sink: DocumentSink): Promise<void> {
  let reader: LineReader | undefined;
  let line = 0;
  let lineLength = 0;
  // Taking the lines a piece at a time is much faster than awaiting each.
  const input = new PassThrough({ objectMode: true });
  const lines: string[] = [];
  const splitter = createInterface({ input, crlfDelay: Infinity }).on('line', (text) => lines.push(text));
  const readLines = () => lines.splice(0).forEach((text) => reader?.read(text, ++line));

  for await (const piece of pieces) {
    reader ??= readerFor(piece, sink);
    lineLength = piece.includes('\n') ? 0 : lineLength + piece.length;
    if (lineLength > MAX_LINE_MEBIBYTES * 2 ** 20) {
      throw new UsageError(`a line is longer than the limit of ${MAX_LINE_MEBIBYTES} MiB; split it with jq -c '.[]'`);
    }
    // Joined files keep their byte order marks, and newer Nodes would end a line at a separator inside a string.
    input.write(piece.replace(/[\uFEFF\u2028\u2029]/g, ''));
    readLines();
  }
  input.end();
  await once(splitter, 'close');
  readLines();
  reader?.end(line);
}
