// Writes as data: the pure steps describe them, and only `write` makes them.
import type { FailureReason } from './failure.js';
import { hasMark, MARKED_LABEL, writeMark, type Stamp } from './marks.js';
import type { Budget, Meta, Node, Pod } from './objects.js';

type Body = Record<string, unknown>;
export type Fields = Record<string, string | null>;

/** A budget that the same action creates has no uid yet. */
export type BudgetRef = Pick<Budget, 'kind' | 'namespace' | 'name'> & { uid?: string };

interface Described {
  /** For the log, such as `release`. */
  name: string;
  /** A clause, such as "release pod shop/cart-1". */
  text: string;
  /** The action goes on without this change if it fails in one of these ways. */
  tolerates?: FailureReason[];
  /** Replaces this change and the later ones if it is refused. `older-policy`: by an earlier release's admission policy. */
  ifRefused?: { by: 'older-policy' | 'anything'; changes: Change[] };
}

export type ClusterChange = Described &
  (
    | { call: 'patch-pod'; object: Pod; patch: Body; dryRun?: boolean }
    | { call: 'patch-node'; object: Node; patch: Body }
    | { call: 'evict'; object: Pod }
    | { call: 'create-budget'; object: BudgetRef; body: Body }
    | { call: 'patch-budget-status'; object: BudgetRef; patch: Body }
    | { call: 'delete-budget'; object: BudgetRef }
  );

export type GkeChange = Described &
  (
    | { call: 'cancel'; operation: string }
    | { call: 'exclude'; from: number; until: number }
    | { call: 'unexclude' }
    | { call: 'restart'; pool: string; version: string }
  );

export type Change = ClusterChange | GkeChange;

/** A merge patch that writes a change and its mark together. Null removes a mark, a label or an annotation. */
export function markedPatch(
  object: Meta,
  marks: Record<string, Stamp | null>,
  { annotations, labels }: { annotations?: Fields; labels?: Fields } = {},
): Body {
  const written = Object.fromEntries(Object.entries(marks).map(([key, mark]) => [key, mark && writeMark(mark)]));
  const staysMarked = hasMark({ uid: object.uid, annotations: { ...object.annotations, ...written } });
  return {
    metadata: {
      resourceVersion: object.resourceVersion,
      labels: { ...labels, [MARKED_LABEL]: staysMarked ? 'true' : null },
      annotations: { ...annotations, ...written },
    },
  };
}

/** Gives an annotation its old value back, unless someone has changed it since drainguard set it. */
export const restored = (object: Meta, key: string, set: string, was: string | null): Fields =>
  object.annotations[key] === set ? { [key]: was } : {};
