import { countOf } from '../../shared/model/text.js';
import { HOUR } from '../../shared/model/time.js';
import { exportCommand } from './export-command.js';
import type { Logs, Problem } from './input/read-logs.js';
import { UNDATED, type Occurrences } from './timeline/facts.js';
import { storiesOf, type Story } from './timeline/timeline.js';

/** What every output form shows. */
export interface Explanation extends Omit<Logs, 'factTimes'> {
  occurrences: Occurrences[];
  stories: Story[];
  exportCommand: string;
}

/** Widens the export command's times, in case only the middle of a drain was exported. */
const MARGIN = 3 * HOUR;

export function explanationOf({ factTimes, ...read }: Logs): Explanation {
  const occurrences = factTimes.occurrences();
  const stories = storiesOf(occurrences);
  const sole = (key: 'project' | 'cluster') =>
    stories.every((story) => story[key] === stories[0]?.[key]) ? stories[0]?.[key] : undefined;

  let [from, to] = [Infinity, -Infinity];
  for (const { first, last } of stories) {
    if (last !== UNDATED) [from, to] = [Math.min(from, first - MARGIN), Math.max(to, last + MARGIN)];
  }
  const scope = { project: sole('project'), cluster: sole('cluster'), period: from < to ? { from, to } : undefined };
  return { ...read, occurrences, stories, exportCommand: exportCommand(scope) };
}

export const NOTHING_FOUND = 'These logs show no node upgrade, drain or scale-down.';
export const EXPORT_HINT = 'This exports everything that the timeline can use:';

export function describeReading({ entries, ignored }: Explanation): string {
  const read = `Read ${entries.toLocaleString('en')} ${entries === 1 ? 'entry' : 'entries'}`;
  return ignored === 0 ? `${read}.` : `${read}; ${ignored.toLocaleString('en')} said nothing about a drain.`;
}

export const describeIncomplete = ({ problemCount }: Explanation): string =>
  `Incomplete: ${countOf(problemCount, 'part')} of the input could not be read.`;

export function describeProblems({ problems, problemCount }: Explanation): string[] {
  const describe = ({ file, line, message }: Problem) => `${file}${line === undefined ? '' : `:${line}`}: ${message}.`;
  const more = problemCount - problems.length;
  return [...problems.map(describe), ...(more > 0 ? [`And ${more.toLocaleString('en')} more.`] : [])];
}
