// What fits a phone.
import type { KnownBlock } from '@slack/types';
import type { Line, List } from './lists.js';

/** The top message has at most 200 words. The margin is for times, which Slack spells longer in some languages. */
const WORDS = 185;
const BUTTONS = 6;
/** One long line must not crowd out the rest. */
const LONGEST_LINE = 70;
/** A long name fills the screen as several words do. */
const CHARACTERS_A_WORD = 30;

const wordsIn = (text: string): number =>
  Math.max(text.match(/\S+/g)?.length ?? 0, Math.ceil(text.length / CHARACTERS_A_WORD));

const labelsIn = (blocks: KnownBlock[]): string[] =>
  blocks.flatMap((block) =>
    block.type === 'actions' ? block.elements.map((each) => (each.type === 'button' ? each.text.text : '')) : [],
  );

/** What the top message has taken: each line, with the words in which it has it. */
export class Screen extends Map<Line, string> {
  #words = WORDS;
  #buttons = BUTTONS;

  /** Takes room for all of this, or for none of it. */
  reserve(text: string, buttons: KnownBlock[] = []): boolean {
    const labels = labelsIn(buttons);
    // A terminal puts a button in brackets.
    const words = labels.reduce((sum, label) => sum + wordsIn(label) + 2, wordsIn(text));
    if (words > this.#words || labels.length > this.#buttons) return false;
    this.#words -= words;
    this.#buttons -= labels.length;
    return true;
  }

  /** `around` is what comes with the line, and needs room too. */
  take(line: Line, around = '', buttons: KnownBlock[] = []): boolean {
    const forms = [wordsIn(line.text) <= LONGEST_LINE ? line.text : undefined, line.brief];
    const form = forms.find((text) => text !== undefined && this.reserve(`${around} ${text}`, buttons));
    if (form !== undefined) this.set(line, form);
    return form !== undefined;
  }

  /** The first line of each list, then the second of each, and so on. */
  takeFrom(lists: List[], most = Infinity): void {
    const end = this.size + most;
    for (let at = 0, left = lists; left.length > 0; at++) {
      left = left.filter(({ title, lines, count, onTop }) => {
        const line = lines[at];
        const around = at > 0 ? '•' : `${title} • ${count > 1 ? `${count} more in the thread` : ''}`;
        return line && (this.has(line) || (at < onTop && this.size < end && this.take(line, around)));
      });
    }
  }

  hasWhole(line: Line): boolean {
    return this.get(line) === line.text;
  }
}
