import type { Styles } from '../../output/terminal.js';
import { describeIncomplete, describeReading, EXPORT_HINT, NOTHING_FOUND, type Explanation } from '../explanation.js';
import type { Severity } from '../timeline/sentences.js';
import type { Story } from '../timeline/timeline.js';
import { clockOf, dayOf, settingOf } from './clock.js';

/** The marks carry the meaning where there is no colour. */
const MARKS: Record<Severity, string> = { critical: '✗', warning: '!', info: '·', good: '✓' };

export function* renderTable(explanation: Explanation, styles: Styles): Generator<string> {
  for (const story of explanation.stories) yield* renderStory(story, styles);
  if (explanation.stories.length === 0) yield `${NOTHING_FOUND}\n\n`;
  if (explanation.problemCount > 0) yield `${styles.red(describeIncomplete(explanation))}\n`;
  yield `${describeReading(explanation)} ${EXPORT_HINT}\n\n${styles.dim(explanation.exportCommand)}\n`;
}

function* renderStory(story: Story, styles: Styles): Generator<string> {
  const paint = { critical: styles.red, warning: styles.yellow, info: String, good: styles.green };
  yield `${styles.bold(story.title)}\n${styles.dim(settingOf(story).join(' · '))}\n`;
  if (story.summary) yield `${paint[story.severity](story.summary)}\n`;
  yield '\n';

  let shownDay = '';
  for (const { first, severity, text } of story.lines) {
    const day = dayOf(first);
    const when = `${(day === shownDay ? '' : day).padEnd(10)} ${clockOf(first).padEnd(8)}`;
    shownDay = day;
    yield `  ${styles.dim(when)}  ${paint[severity](`${MARKS[severity]} ${text}`)}\n`;
  }
  if (story.next !== undefined) yield `\n  Would it happen again? ${styles.bold(story.next)}\n`;
  if (story.lines.length > 0) yield '\n';
}
