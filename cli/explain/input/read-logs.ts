import { streamText } from '../../../infra/runtime/read-text.js';
import { UsageError } from '../../../shared/model/failure.js';
import { isRecord } from '../../../shared/model/is-record.js';
import { envelopeOf, originOf } from '../../../shared/parse/entries/envelope.js';
import { instant } from '../../../shared/parse/entries/fields.js';
import { parseGrantedEviction } from '../../../shared/parse/entries/granted-eviction.js';
import { parseEntry } from '../../../shared/parse/entries/index.js';
import { FactTimes, MAX_FACTS } from '../timeline/facts.js';
import { streamDocuments } from './documents.js';
import { unwrap } from './unwrap.js';

const MAX_PROBLEMS = 100;

export interface Problem {
  file: string;
  line?: number;
  message: string;
}

export interface Logs {
  factTimes: FactTimes;
  entries: number;
  /** Entries that say nothing about a drain. */
  ignored: number;
  /** The first of the problems. */
  problems: Problem[];
  problemCount: number;
}

export async function readLogs(files: string[], onProgress: (entries: number) => void): Promise<Logs> {
  const logs: Logs = { factTimes: new FactTimes(), entries: 0, ignored: 0, problems: [], problemCount: 0 };
  for (const path of files) {
    const file = path === '-' ? 'standard input' : path;
    const broken = (message: string, line?: number) => {
      if (++logs.problemCount <= MAX_PROBLEMS) logs.problems.push({ file, line, message });
    };
    const document = (value: unknown, line: number) => {
      for (const item of unwrap(value)) {
        const fault = 'fault' in item ? item.fault : record(logs, item.entry, item.publishedAt);
        if (fault !== undefined) broken(fault, line);
      }
      onProgress(logs.entries);
      if (logs.factTimes.isFull) {
        const limit = MAX_FACTS.toLocaleString('en');
        throw new UsageError(
          `The logs hold more than ${limit} different happenings. Export a shorter time or one cluster.`,
        );
      }
    };
    await streamDocuments(streamText(path), { document, broken }).catch((error: unknown) => {
      if (!(error instanceof UsageError) || logs.factTimes.isFull) throw error;
      broken(error.message.replace(/\.$/, ''));
    });
  }
  return logs;
}

const SOME_CLUSTER = { labels: { project_id: 'a', location: 'a', cluster_name: 'a' } };

/** Adds the entry's facts. Returns why an entry about a drain could not be used, so that no timeline lacks it silently. */
function record(logs: Logs, entry: unknown, publishedAt: number | undefined): string | undefined {
  logs.entries++;
  const signals = parseEntry(entry);
  const granted = signals.length === 0 ? parseGrantedEviction(entry) : undefined;
  const facts = granted ? [granted] : signals;
  for (const fact of facts) logs.factTimes.add(fact, fact.time ?? publishedAt);
  if (!isRecord(entry)) return undefined;

  if (facts.length > 0) {
    const misdated = entry.timestamp !== undefined && !instant.safeParse(entry.timestamp).success;
    return misdated ? 'the timestamp is not a time with its zone, such as 2026-03-01T09:30:00Z' : undefined;
  }
  if (!originOf(envelopeOf(entry)) && parseEntry({ ...entry, resource: SOME_CLUSTER }).length > 0) {
    return 'resource.labels lacks a valid project_id, location or cluster_name';
  }
  logs.ignored++;
  return undefined;
}
