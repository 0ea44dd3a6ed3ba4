// An account with the evidence behind it, as passes keep it while nodes go.
import { z } from 'zod';
import { accountedWorkload, drainedNode, reason, WOULD_SAVE, worstFirst, type Account } from './account.js';

export const span = z.object({ from: z.number(), to: z.number() });
export type Span = z.infer<typeof span>;

/** A node that is going, or has gone. */
export const ledgerNode = drainedNode.partial({ drainingAt: true }).extend({
  /** When the follower saw it close. Any other time is only that of the pass that noticed. */
  closedAt: z.number().optional(),
  /** Its drain has been seen to take a pod, or to be refused one. */
  isEvicting: z.boolean().optional(),
});
export type LedgerNode = z.infer<typeof ledgerNode>;

const prospect = z.object({ reason, wouldSave: z.enum(WOULD_SAVE) });
/** Why a drain would take a workload down, and what would prevent it. */
export type Prospect = z.infer<typeof prospect>;

const help = z.enum(['moved', 'guarded', 'held']);
export type Help = z.infer<typeof help>;

const evidence = z.object({
  /** Until one of its nodes drains, it is not in the account. */
  hasMetDrain: z.boolean(),
  /** The nodes that were going, and held its pods at the last look. */
  nodes: z.array(z.string()),
  /** `end-of-drain`: it has a pod on a node in drain. `drain`: on a node that is going. */
  awaits: z.enum(['nothing', 'end-of-drain', 'drain']),
  /** `missed`: it is served, budgeted or critical. `work`: it runs once, or nothing would replace it. */
  sort: z.enum(['missed', 'unmissed', 'work']),
  /** How many pods a quorum needs. */
  majority: z.number().optional(),
  /** Since this time, every look has found the same pods serving. */
  lookedAt: z.number(),
  /** The ends of their uids. */
  pods: z.array(z.string()),
  /** A budget kept one of them from being evicted. */
  isPaced: z.boolean(),
  /** Too few served at the last look, because of a drain. */
  isDown: z.boolean(),
  /** `isDown` held at some look. What only the follower saw is in `outages`. */
  wasDown: z.boolean(),
  /** Its traffic is node-local, and a look found all its Ready pods on nodes in drain. */
  wasOffBalancer: z.boolean().optional(),
  /** Of work: a drain stopped it, and whether it gets another try. */
  cutShort: z.enum(['for-good', 'retried']).optional(),
  /** Of work: it gets no other try. Stored, since a Job may be deleted as soon as it fails. */
  isLastTry: z.boolean().optional(),
  /** Until then, guards let no eviction take the pods of the last look. */
  keptUntil: z.number().optional(),
  /** A time that nothing watched, in which the drains of these nodes may have taken it down. */
  gap: span.extend({ nodes: z.array(z.string()) }).optional(),
  /** The nodes whose drain would have taken it down, and what drainguard did about each. */
  threats: z.array(z.object({ node: z.string(), help: help.optional() })),
  prospect: prospect.optional(),
  /** Of the outages that there is no room to list. */
  earlierDarkSeconds: z.number(),
  /** What the log has been told. */
  logged: accountedWorkload.pick({ outcome: true, darkSeconds: true }).optional(),
});
export type Evidence = z.infer<typeof evidence>;

export const entry = accountedWorkload.extend({ evidence });
export type Entry = z.infer<typeof entry>;

export interface Ledger {
  /** By `keyOf`. */
  entries: Map<string, Entry>;
  nodes: Map<string, LedgerNode>;
  /** When a follower was watching, oldest first. */
  watched: Span[];
}

/** By incident id. */
export type Ledgers = ReadonlyMap<string, Ledger>;

export const emptyLedger = (): Ledger => ({ entries: new Map(), nodes: new Map(), watched: [] });

export const listedIn = ({ entries }: Ledger): Entry[] =>
  [...entries.values()].filter(({ evidence }) => evidence.hasMetDrain);

/** Those with a workload that has not been seen since its drain, or was down then. */
export const unsettledNamespaces = (ledgers: Ledgers): string[] =>
  [...ledgers.values()]
    .flatMap(listedIn)
    .flatMap(({ namespace, evidence }) => (evidence.isDown || evidence.awaits === 'end-of-drain' ? namespace : []));

export function accountIn(ledger: Ledger): Account {
  const nodes = [...ledger.nodes.values()].flatMap(({ name, drainingAt, endedAt }) =>
    drainingAt === undefined ? [] : [{ name, drainingAt, endedAt }],
  );
  return {
    workloads: listedIn(ledger)
      .map((each) => accountedWorkload.parse(each))
      .sort(worstFirst),
    nodes: nodes.sort((a, b) => a.drainingAt - b.drainingAt),
  };
}
