// What became of each workload that had a pod on a node that went. Slack, `report` and the logs all draw on it.
import { z } from 'zod';
import { Multimap } from './multimap.js';
import { keyOf } from './objects.js';
import { isManagedNamespace } from './well-known.js';

/** Worst first. */
export const OUTCOMES = ['lost', 'unknown', 'restarted', 'saved', 'unaffected'] as const;
/** Most hopeful first. */
export const WOULD_SAVE = ['by-itself', 'with-preset', 'with-approval', 'never'] as const;
const PRIORITIES = ['critical', 'normal', 'low'] as const;

export const reason = z.object({
  code: z.enum([
    // Why it went down.
    'observe-mode',
    'not-approved',
    'not-served',
    'recreate',
    'no-surge',
    'volume',
    'no-room',
    'budget',
    'kind',
    'cannot-move',
    'runs-once',
    'cap',
    'turned-off',
    'stopped',
    'ignored',
    'gke-managed',
    'too-late',
    'action-failed',
    // Why it did not.
    'moved',
    'guarded',
    'held',
    'stayed-up',
    // Why that is not known.
    'not-watched',
    'in-progress',
    'local-traffic',
  ]),
  /** One sentence, which may quote the cluster. */
  text: z.string(),
});
export type Reason = z.infer<typeof reason>;

/** `dark`: no pod was Ready. `to` is absent while it lasts, or if its end was not seen. */
const outage = z.object({ kind: z.enum(['dark', 'no-majority']), from: z.number(), to: z.number().optional() });
export type Outage = z.infer<typeof outage>;

export const accountedWorkload = z.object({
  kind: z.string(),
  namespace: z.string(),
  name: z.string(),
  priority: z.enum(PRIORITIES),
  /** The value of `teamLabel` on the workload, or else on its namespace. */
  team: z.string().optional(),
  /** Its pods do one piece of work and end. */
  runsOnce: z.literal(true).optional(),
  outcome: z.enum(OUTCOMES),
  /** With no Ready pod, so far. Null if it was not timed. */
  darkSeconds: z.number().nullable(),
  reason,
  /** Null unless it was lost. */
  wouldSave: z.enum(WOULD_SAVE).nullable(),
  /** Oldest first. */
  outages: z.array(outage),
});
export type AccountedWorkload = z.infer<typeof accountedWorkload>;

export const drainedNode = z.object({
  name: z.string(),
  drainingAt: z.number(),
  /** When it was removed, or its drain was given up. */
  endedAt: z.number().optional(),
});
type DrainedNode = z.infer<typeof drainedNode>;

export interface Account {
  /** Worst first. */
  workloads: AccountedWorkload[];
  /** In the order of their drains. */
  nodes: DrainedNode[];
}

/** These are listed apart, and count toward no total. */
export const isGkesOwn = ({ namespace }: { namespace: string }): boolean => isManagedNamespace(namespace);

export const worstFirst = (a: AccountedWorkload, b: AccountedWorkload): number =>
  OUTCOMES.indexOf(a.outcome) - OUTCOMES.indexOf(b.outcome) ||
  PRIORITIES.indexOf(a.priority) - PRIORITIES.indexOf(b.priority) ||
  (b.darkSeconds ?? 0) - (a.darkSeconds ?? 0) ||
  keyOf(a).localeCompare(keyOf(b));

export const totals = z.object({
  outcomes: z.record(z.enum(OUTCOMES), z.number()),
  /** These two are of the lost workloads. */
  darkSeconds: z.number(),
  wouldSave: z.record(z.enum(WOULD_SAVE), z.number()),
});
export type Totals = z.infer<typeof totals>;

export function totalsOf(workloads: AccountedWorkload[]): Totals {
  const sum: Totals = {
    outcomes: { lost: 0, unknown: 0, restarted: 0, saved: 0, unaffected: 0 },
    darkSeconds: 0,
    wouldSave: { 'by-itself': 0, 'with-preset': 0, 'with-approval': 0, never: 0 },
  };
  for (const { outcome, darkSeconds, wouldSave } of workloads.filter((each) => !isGkesOwn(each))) {
    sum.outcomes[outcome] += 1;
    if (outcome === 'lost') sum.darkSeconds += darkSeconds ?? 0;
    if (wouldSave) sum.wouldSave[wouldSave] += 1;
  }
  return { ...sum, darkSeconds: Math.round(sum.darkSeconds * 10) / 10 };
}

/** What outlives an incident. It leaves out GKE's own workloads. */
export const accountSummary = z.object({
  incident: z.string(),
  kind: z.string(),
  cluster: z.object({ project: z.string(), location: z.string(), name: z.string() }),
  mode: z.enum(['act', 'observe']),
  openedAt: z.number(),
  closedAt: z.number().optional(),
  totals,
  /** They add up to `totals`. Beyond `MAX_GROUPS`, the last has the rest, under an empty namespace. */
  groups: z.array(z.object({ namespace: z.string(), team: z.string().optional(), totals })),
  /** The worst `MAX_LOST`. */
  lost: z.array(accountedWorkload.omit({ outages: true })),
});
export type AccountSummary = z.infer<typeof accountSummary>;

const MAX_GROUPS = 1500;
const MAX_LOST = 200;

type Heading = Pick<AccountSummary, 'kind' | 'cluster' | 'mode' | 'openedAt' | 'closedAt'> & { id: string };

export function summaryOf(incident: Heading, { workloads }: Account): AccountSummary {
  const { id, kind, cluster, mode, openedAt, closedAt } = incident;
  const counted = workloads.filter((each) => !isGkesOwn(each));
  const groups = [...Multimap.of(counted, ({ namespace, team = '' }) => `${namespace} ${team}`)].map(([, of]) => of);
  const rest = groups.splice(MAX_GROUPS).flat();
  return {
    incident: id,
    kind,
    cluster,
    mode,
    openedAt,
    closedAt,
    totals: totalsOf(counted),
    groups: [
      ...groups.map((of) => ({ namespace: of[0]?.namespace ?? '', team: of[0]?.team, totals: totalsOf(of) })),
      ...(rest.length > 0 ? [{ namespace: '', totals: totalsOf(rest) }] : []),
    ],
    lost: counted
      .filter(({ outcome }) => outcome === 'lost')
      .slice(0, MAX_LOST)
      .map((each) => accountSummary.shape.lost.element.parse(each)),
  };
}
