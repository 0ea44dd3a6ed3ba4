/** A value, with the line on which it starts. */
export interface Located {
  value: unknown;
  line: number;
  /** The members of an array, or of an object's `items`. */
  items(): Iterable<Reading>;
}

/** `problem` never quotes the text, which may hold a secret. `detail` may. */
export type Reading = Located | { line: number; problem: string; detail?: string };

/** A stretch of a file. */
export interface Piece {
  text: string;
  line: number;
}

/** Ends a library's walk through a document. `offset` is where in the text. */
export class DocumentError extends Error {
  constructor(
    message: string,
    readonly offset = 0,
    readonly detail?: string,
  ) {
    super(message);
  }
}

export const MAX_DEPTH = 100;
export const TOO_DEEP = `this document is nested deeper than the limit of ${MAX_DEPTH} levels`;

export function membersOf(value: unknown): unknown[] {
  const members = typeof value === 'object' && value !== null && 'items' in value ? value.items : value;
  return Array.isArray(members) ? members : [];
}
