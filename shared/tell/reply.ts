import type { Incident, Note } from '../model/incident.js';
import { nameOf } from '../model/objects.js';
import { countOf, listOf } from '../model/text.js';
import type { ChatMessage } from '../ports/chat.js';
import { section, smallPrint } from './blocks.js';
import { titleOf } from './headline.js';
import { date, literal } from './markup.js';
import { openApprovals } from './view.js';

const MAX_NOTES = 15;
const LEVELS: Record<Note['level'], { rank: number; prefix: string }> = {
  page: { rank: 0, prefix: '🔴 ' },
  ask: { rank: 1, prefix: '🟠 ' },
  info: { rank: 2, prefix: '' },
};

export const needsAttention = ({ level }: Note): boolean => level !== 'info';

/** A question is shown with its buttons, so its note is dropped. One line announces those that an edit has added. */
export function worthPosting(incident: Incident, notes: Note[], isFirst: boolean): Note[] {
  const questions = notes.filter(({ level, approval }) => level === 'ask' && approval !== undefined);
  const asked = new Set(questions.map(({ approval }) => approval));
  const subjects = openApprovals(incident).flatMap(({ id, subject }) => (asked.has(id) ? nameOf(subject) : []));
  const last = questions.at(-1);
  const text = `${countOf(subjects.length, 'new question')}, about ${listOf([...new Set(subjects)])}. Decide in the incident's message.`;
  const call = last && subjects.length > 0 && !isFirst ? [{ ...last, text }] : [];
  return [...notes.filter((note) => !questions.includes(note)), ...call];
}

/** One reply for many notes. Where not all fit, pages and requests stay, then the newest. */
export function renderReply(incident: Incident, notes: Note[]): ChatMessage {
  const kept = notes
    .toSorted((a, b) => LEVELS[a.level].rank - LEVELS[b.level].rank || b.number - a.number)
    .slice(0, MAX_NOTES);
  const text = `${titleOf(incident)}. ${literal(kept[0]?.text ?? '', 300)}`;
  const blocks = kept
    .toSorted((a, b) => a.number - b.number)
    .map((note) => section(`${LEVELS[note.level].prefix}${date(note.at)}: ${literal(note.text, 600)}`));
  if (notes.length > kept.length)
    blocks.push(smallPrint(`${countOf(notes.length - kept.length, 'more note')} not shown`));
  // A reply that is shown in the channel is read apart from its message.
  if (notes.some(needsAttention)) blocks.unshift(smallPrint(titleOf(incident)));
  return { text, blocks };
}
