// A list begins in the top message, as far as there is room, and goes on in the thread.

/** No message shows more of one list. */
export const LONGEST_LIST = 80;

export interface Line {
  text: string;
  /** For the top message, where the whole is too long. The thread then has the whole. */
  brief?: string | undefined;
}

export interface List {
  title: string;
  /** Worst first. */
  lines: Line[];
  /** Of all its items, including those that `lines` leaves out. */
  count: number;
  /** How many lines the top message may take. */
  onTop: number;
}

interface Source<T> extends Pick<List, 'title' | 'onTop'> {
  items: readonly T[];
  line: (item: T) => string;
  brief?: (item: T) => string;
  /** Items that the incident itself no longer holds. */
  shed?: number;
}

/** One list, or none if there are no items, so that callers can spread it. */
export function list<T>({ title, items, line, brief, onTop, shed = 0 }: Source<T>): List[] {
  const lines = items.slice(0, LONGEST_LIST).map((item) => ({ text: line(item), brief: brief?.(item) }));
  const count = items.length + shed;
  return count === 0 ? [] : [{ title, lines, count, onTop }];
}

export const listLines = (title: string, lines: string[], rest: string | false): string[] => [
  `*${title}*`,
  ...lines.map((line) => `• ${line}`),
  ...(rest ? [`_${rest}_`] : []),
];
