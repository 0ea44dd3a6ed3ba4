import { z } from 'zod';
import { totals } from './account.js';
import { action, approval, outcome, type Action } from './action.js';
import { disruptionKind } from './disruption.js';
import { probeResult } from './eviction.js';
import { finding, objectRef } from './finding.js';
import { clip } from './text.js';
import { MINUTE } from './time.js';

/** A reason to pause an upgrade. */
const cause = z.object({
  /** The same for as long as the risk is the same, so that a person can accept it once. */
  key: z.string(),
  type: z.enum([
    'evictions-fail',
    'pod-forced',
    'fails-on-new-nodes',
    'budget-never-opens',
    'volume-on-node',
    'drain-blocked',
    'goes-dark',
  ]),
  subject: objectRef,
  text: z.string(),
  /** False where a pause is only offered. */
  automatic: z.boolean(),
  since: z.number(),
  /** Set on a cause that may be brief. It justifies a cancel only if it is still seen at this time. */
  provenAt: z.number().optional(),
});
export type Cause = z.infer<typeof cause>;

const pauseFields = z.object({
  /** The id of the action whose cancel began it, or last began it again. */
  action: z.string(),
  since: z.number(),
  until: z.number(),
  /** How far renewals may take it. */
  limit: z.number(),
  causes: z.array(cause),
  /** `pending` while the cluster is too busy to take it. */
  exclusion: z.enum(['pending', 'set', 'refused', 'vanished']),
});

/** `nextPause` makes every transition. */
const pause = z.discriminatedUnion('state', [
  pauseFields.extend({ state: z.literal('holding') }),
  /** No cause has been seen since `clearSince`. */
  pauseFields.extend({ state: z.literal('clearing'), clearSince: z.number() }),
  /** It is over once the exclusion has gone. */
  pauseFields.extend({ state: z.literal('lifting'), ending: outcome, clearSince: z.number().optional() }),
]);
export type Pause = z.infer<typeof pause>;

const upgrade = z.object({
  pool: z.string(),
  targetVersion: z.string().optional(),
  /** Set while the last operation is only assumed to go to `targetVersion`, as the one before it did. */
  isVersionAssumed: z.boolean(),
  startType: z.enum(['automatic', 'manual']).optional(),
  /** It drains the upgraded nodes, and `targetVersion` is the one that they go back to. */
  isRollback: z.boolean().optional(),
  /** Its last operation began although an exclusion of ours stood, which only a person or GKE's own override can do. */
  isPastExclusion: z.boolean().optional(),
  /** No exclusion may reach this time, and GKE upgrades the pool regardless from then on. */
  supportEndsAt: z.number().optional(),
  /** Oldest first. */
  operations: z.array(z.string()),
  startedAt: z.number(),
  /** `waiting`: old nodes remain, no operation runs and drainguard holds no pause, so GKE goes on when it likes. */
  phase: z.enum(['running', 'paused', 'waiting', 'finished']),
  nodes: z.object({ total: z.number(), upgraded: z.number() }),
  /** Whether a node has been seen behind the target version. Other updates show their progress by nodes' age. */
  changesVersion: z.boolean(),
  /** What argues for a pause when the whole cluster was last read, whether or not there is one. */
  causes: z.array(cause),
  pause: pause.optional(),
  /** Time spent in earlier pauses, which counts toward the limit. */
  pausedFor: z.number(),
  /** Keys of the causes that a person has accepted. */
  accepted: z.array(z.string()),
  /** Keys of the workloads that were short of Ready pods before it began. */
  unhealthyAtStart: z.union([z.array(z.string()), z.literal('not-read-yet')]),
  /** The namespaces that `unhealthyAtStart` does not cover yet, because they could not be read. */
  unreadSinceStart: z.array(z.string()).default([]),
  /** Keys of the workloads whose operator has been seen to run several pods, and declares no number that can be read. */
  replicated: z.array(z.string()),
  /** The workloads that a guard saved. Only `report` reads it, and its JSON must keep the field. */
  guarded: z.array(
    z.object({
      key: z.string(),
      nodes: z.array(z.string()),
      isStanding: z.boolean(),
      drained: z.enum(['guarded', 'unguarded']).optional(),
    }),
  ),
  /** When a blue-green upgrade was first seen in its draining phase. */
  drainingSince: z.number().optional(),
  /** How much of the operation's wait for budgets is accounted for by the blocked drains that are known. */
  knownBudgetDelay: z.number().optional(),
  /** For each namespace, the latest eviction that failed in the drain, until a dry run there passes again. */
  failures: z.array(
    z.object({
      namespace: z.string(),
      text: z.string(),
      at: z.number(),
      /** When the first of this run of failures that named a webhook happened. */
      since: z.number().optional(),
      isLasting: z.boolean().optional(),
    }),
  ),
  /** The latest dry run in each namespace. */
  probes: z.array(
    z.object({
      namespace: z.string(),
      claimedAt: z.number(),
      running: z.boolean().optional(),
      result: probeResult.optional(),
    }),
  ),
});
export type Upgrade = z.infer<typeof upgrade>;

/** A node whose drain is being held up. */
const blockedDrain = z.object({
  node: z.string(),
  since: z.number(),
  /** When GKE will delete the pods regardless. The autoscaler gives up instead. */
  forcedAt: z.number().optional(),
  /** `namespace/name` of the pods whose eviction was refused. */
  refused: z.array(z.string()),
});
export type BlockedDrain = z.infer<typeof blockedDrain>;

/** A workload that a drain would hurt as things stand. */
const risk = z.object({
  subject: objectRef,
  /** `dark`: no pod would serve. `gap`: its load balancer may lag behind the new pod. `forced`: its budget will be overridden. */
  harm: z.enum(['dark', 'gap', 'forced']),
  node: z.string(),
  podUids: z.array(z.string()),
  /** When its newest pod was created. Set only where the next one would show when these were taken. */
  newestPodAt: z.number().optional(),
  /** With why drainguard cannot help, if it cannot. */
  text: z.string(),
  /** Compared entry by entry: the greater matters more. */
  importance: z.array(z.number()).optional(),
  /** Its pods have gone with no drain to be seen, and the next pass settles why. */
  isUnexplained: z.boolean().optional(),
});
export type Risk = z.infer<typeof risk>;

export const mostImportantFirst = (
  { importance: a = [] }: Pick<Risk, 'importance'>,
  { importance: b = [] }: Pick<Risk, 'importance'>,
): number => (a.length > b.length ? a : b).map((_, at) => (b[at] ?? 0) - (a[at] ?? 0)).find((gap) => gap !== 0) ?? 0;

/** Harm that was done. */
const loss = z.object({
  subject: objectRef,
  harm: risk.shape.harm,
  pods: z.array(z.string()),
  text: z.string(),
  at: z.number(),
  /** Set when the eviction failed rather than waited out its budget. */
  evictionFailed: z.boolean().optional(),
  /** Set once it no longer argues for a pause. */
  cleared: z.boolean().optional(),
});
export type Loss = z.infer<typeof loss>;

/** A node that the autoscaler could not remove. */
const stuckNode = z.object({
  node: z.string(),
  pod: objectRef.optional(),
  reason: z.string(),
  text: z.string(),
  at: z.number(),
});
export type StuckNode = z.infer<typeof stuckNode>;

const note = z.object({
  /** Counts up from 1, and keeps counting when old notes are dropped. */
  number: z.number(),
  at: z.number(),
  /** `page` must wake a person, `ask` needs a decision, and `info` is history. */
  level: z.enum(['page', 'ask', 'info']),
  text: z.string(),
  /** Decides the channel. Absent for what concerns the whole cluster. */
  namespace: z.string().optional(),
  /** The id of the question that it puts. */
  approval: z.string().optional(),
  /** Keeps the same thing from being said twice. */
  key: z.string().optional(),
});
export type Note = z.infer<typeof note>;

const common = z.object({
  id: z.string(),
  cluster: z.object({ project: z.string(), location: z.string(), name: z.string() }),
  mode: z.enum(['act', 'observe']),
  /** Whether the stop switch was on at the last pass. */
  stopped: z.boolean(),
  openedAt: z.number(),
  closedAt: z.number().optional(),
  upgrade: z.never().optional(),
  notice: z.never().optional(),
  /** The ways in which nodes went outside an upgrade. */
  disruptions: z.array(disruptionKind).optional(),
  /** Set while it says that GKE's API cannot be read. */
  isBlind: z.boolean().optional(),
  /** Worst first. */
  findings: z.array(finding),
  risks: z.array(risk),
  losses: z.array(loss),
  blockedDrains: z.array(blockedDrain),
  stuckNodes: z.array(stuckNode),
  actions: z.array(action),
  approvals: z.array(approval),
  notes: z.array(note),
  /** Written once the last drain has ended. What was not saved is in `losses`. */
  summary: z.object({ saved: z.array(objectRef), unhealthy: z.array(objectRef) }).optional(),
  /** Of its account, which is stored beside it. Absent until a node has gone. */
  totals: totals.optional(),
  /** How many entries each list has shed to keep the document within its size. */
  omitted: z.object({ findings: z.number(), risks: z.number(), losses: z.number(), actions: z.number() }),
});

const notice = z.object({
  pool: z.string(),
  operation: z.string().optional(),
  targetVersion: z.string().optional(),
  startsAt: z.number().optional(),
  /** Some of the workloads that the upgrade would harm whatever drainguard did. */
  unsavable: z.array(objectRef).optional(),
});

export const incident = z.discriminatedUnion('kind', [
  common.extend({ kind: z.literal('upgrade'), upgrade }),
  /** One day of the nodes that go outside an upgrade. */
  common.extend({ kind: z.literal('scale-down') }),
  common.extend({ kind: z.literal('forecast'), notice }),
  common.extend({ kind: z.literal('pool-deletion'), notice }),
]);
export type Incident = z.infer<typeof incident>;

export const isOpen = ({ closedAt }: Incident): boolean => closedAt === undefined;

/** The follower's last sightings, and the end of an outage, can come after an incident has closed. */
export const isAccounting = ({ kind, closedAt = Infinity }: Incident, now: number): boolean =>
  (kind === 'upgrade' || kind === 'scale-down') && now < closedAt + 20 * MINUTE;

export type NewNote = Omit<Note, 'number' | 'at'>;

/** Adds a line to an incident's history, unless one with the same key is there. */
export function addNote({ notes, mode }: Incident, at: number, note: NewNote): void {
  if (note.key !== undefined && notes.some(({ key }) => key === note.key)) return;
  // A trial that changes nothing must wake nobody.
  const level = mode === 'observe' && note.level === 'page' ? 'info' : note.level;
  notes.push({ ...note, level, at, text: clip(note.text, 700), number: (notes.at(-1)?.number ?? 0) + 1 });
}

export function findAction(incidents: Incident[], id: string): { incident: Incident; action: Action } | undefined {
  for (const incident of incidents) {
    const action = incident.actions.find((other) => other.id === id);
    if (action) return { incident, action };
  }
  return undefined;
}

export function removeAction(incident: Incident, action: Action): void {
  incident.actions = incident.actions.filter((other) => other !== action);
}
