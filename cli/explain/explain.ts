import { listOf } from '../../shared/model/text.js';
import { findFiles } from '../files.js';
import { printNote, styles, written } from '../output/terminal.js';
import { describeProblems, explanationOf, type Explanation } from './explanation.js';
import { readLogs } from './input/read-logs.js';
import { renderJson } from './output/json.js';
import { renderPage } from './output/page.js';
import { renderTable } from './output/table.js';

const RENDERERS = {
  table: (explanation: Explanation) => renderTable(explanation, styles),
  json: renderJson,
  html: (explanation: Explanation) => [renderPage(explanation)],
};

const EXTENSIONS = ['.json', '.jsonl', '.ndjson', '.yaml', '.yml', '.log'];
const PROGRESS_EVERY = 20_000;
const WRITE_SIZE = 65_536;

/** Returns whether all of the input could be read. */
export async function explain(paths: string[], format: keyof typeof RENDERERS): Promise<boolean> {
  const { files, passedOver } = await findFiles(paths, EXTENSIONS);
  if (passedOver.length > 0) printNote(`Not read, as the name is not that of a log export: ${listOf(passedOver)}.`);

  let shown = 0;
  const logs = await readLogs(files, (entries) => {
    if (!process.stderr.isTTY || entries - shown < PROGRESS_EVERY) return;
    shown = entries;
    process.stderr.write(`Read ${entries.toLocaleString('en')} entries…\r`);
  });
  if (shown > 0) process.stderr.clearLine(0);

  if (logs.entries === 0 && logs.problemCount === 0)
    printNote('The input is empty: the export failed, or matched nothing.');

  const explanation = explanationOf(logs);
  for (const batch of batches(RENDERERS[format](explanation))) if (!(await written(process.stdout, batch))) break;
  describeProblems(explanation).forEach(printNote);
  return explanation.problemCount === 0;
}

function* batches(parts: Iterable<string>): Generator<string> {
  let batch = '';
  for (const part of parts) {
    batch += part;
    if (batch.length < WRITE_SIZE) continue;
    yield batch;
    batch = '';
  }
  yield batch;
}
