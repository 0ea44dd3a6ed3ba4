import { MAX_YAML_LENGTH, readYaml } from '../../../shared/parse/documents/yaml-document.js';
import type { DocumentSink, LineReader } from './sink.js';

/** gcloud's YAML, a document an entry, or one long list. Each entry is parsed alone, so a broken one costs only itself. */
export function yamlReader(sink: DocumentSink): LineReader {
  let entry = { text: '', line: 0 };
  /** What opens an item, if this document is a list. */
  let itemMark: string | undefined;

  function end(): void {
    for (const reading of readYaml({ ...entry, text: entry.text.slice(0, -1) }, () => true)) {
      if ('problem' in reading) sink.broken(reading.problem, reading.line);
      else if (reading.value !== null) sink.document(reading.value, reading.line);
    }
    entry = { text: '', line: 0 };
  }

  function read(whole: string, line: number): void {
    const marker = /^(---|\.\.\.)(\s|$)/.exec(whole)?.[0];
    const text = whole.slice(marker?.length);
    if (marker !== undefined || (itemMark !== undefined && text.startsWith(itemMark))) end();
    if (entry.text === '') {
      if (/^(\s*(#|$)|%)/.test(text)) return;
      entry.line = line;
      itemMark = /^ *-(?=\s|$)/.exec(text)?.[0];
    }
    // Later items may refer to an anchor, so from there on the list stays in one piece.
    if (/[:-] &\w+(\s|$)/.test(text)) itemMark = undefined;
    if (entry.text.length <= MAX_YAML_LENGTH + 1) entry.text += `${text}\n`;
  }

  return { read, end };
}
