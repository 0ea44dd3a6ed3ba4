// Kubernetes' audit log names no pool and no operation, so its entries are put with an upgrade by their time.
import { Multimap } from '../../../shared/model/multimap.js';
import { DAY, HOUR } from '../../../shared/model/time.js';
import { contextsOf, type Context } from './context.js';
import { clusterOf, UNDATED, type Fact } from './facts.js';
import { DRAIN_PATIENCE, type Run } from './runs.js';

export interface Episode {
  /** A `drain` is GKE's, but cannot be tied to one operation. `notes` holds what is part of no drain. */
  type: 'upgrade' | 'pool-deletion' | 'drain' | 'scale-down' | 'notes';
  project: string;
  location: string;
  cluster: string;
  nodePool?: string;
  operation?: string;
  first: number;
  last: number;
  runs: Run[];
}

/** An operation, and the time in which a drain may be its work. */
interface Operation {
  episode: Episode;
  from: number;
  until: number;
  /** A node that was in mid-drain still finishes after a cancel. */
  lingersUntil: number;
}

const MAX_GAP = 2 * HOUR;
const NOTES: Fact['kind'][] = ['upgrade-available', 'upgrade-scheduled', 'budget-created', 'host-maintenance'];
/** Operations that drain nodes, but whose end gives no signal. They start a `drain` episode. */
const OPENS_A_DRAIN: Fact['kind'][] = ['pool-resizing', 'node-repairing'];

export function episodesOf(runs: Run[]): Episode[] {
  return [...Multimap.of(runs, ({ fact }) => clusterOf(fact)).values()]
    .flatMap(episodesOfCluster)
    .sort((a, b) => Number(a.type === 'notes') - Number(b.type === 'notes') || a.first - b.first);
}

function episodesOfCluster(runs: Run[]): Episode[] {
  const episodes: Episode[] = [];
  const open = (type: Episode['type'], { fact: { project, location, cluster }, first, last }: Run) => {
    const episode: Episode = { type, project, location, cluster, first, last, runs: [] };
    episodes.push(episode);
    return episode;
  };
  const latestOfType = new Map<Episode['type'], Episode>();
  const continuing = (type: Episode['type'], run: Run) => {
    const latest = latestOfType.get(type);
    const episode = latest && (type === 'notes' || run.first - latest.last <= MAX_GAP) ? latest : open(type, run);
    latestOfType.set(type, episode);
    return episode;
  };

  const operations = operationsIn(runs, open);
  const contextOf = contextsOf(runs);
  const operationsAt = runningAmong([...operations.values()]);

  const episodeFor = (run: Run): Episode => {
    if (run.first === UNDATED || NOTES.includes(run.fact.kind)) return continuing('notes', run);
    if (OPENS_A_DRAIN.includes(run.fact.kind)) return continuing('drain', run);
    const own = operations.get(operationKey(run.fact) ?? '');
    if (own) return own.episode;
    if (run.fact.by === 'autoscaler') return continuing('scale-down', run);
    const context = contextOf(run);
    if (context.by === undefined) return continuing('notes', run);
    if (context.by === 'autoscaler') return continuing('scale-down', run);
    return soleCause(run.first, context, operationsAt(run.first)) ?? continuing('drain', run);
  };

  for (const run of runs) {
    const episode = episodeFor(run);
    episode.runs.push(run);
    episode.first = Math.min(episode.first, run.first);
    episode.last = Math.max(episode.last, run.last);
  }
  return episodes;
}

function operationKey({ kind, operation, nodePool }: Fact): string | undefined {
  const marksOperation = kind === 'upgrade-started' || kind === 'upgrade-finished' || kind === 'pool-deleting';
  return operation ?? (marksOperation ? `pool ${nodePool ?? ''}` : undefined);
}

function operationsIn(runs: Run[], open: (type: Episode['type'], run: Run) => Episode): Map<string, Operation> {
  const operations = new Map<string, Operation>();
  const latestOfPool = new Map<string | undefined, Operation>();
  for (const run of runs) {
    const { kind, nodePool, result } = run.fact;
    const key = operationKey(run.fact);
    if (key === undefined || run.first === UNDATED || NOTES.includes(kind) || OPENS_A_DRAIN.includes(kind)) continue;

    let operation = operations.get(key);
    if (!operation) {
      const deleting = kind === 'pool-deleting';
      const episode = open(deleting ? 'pool-deletion' : 'upgrade', run);
      episode.operation = run.fact.operation;
      // If the export lacks the start or the end, assume a short operation, so that other drains are not put with it.
      const from = deleting || kind === 'upgrade-started' ? run.first : run.first - MAX_GAP;
      const until = run.last + (deleting ? MAX_GAP : DAY);
      operation = { episode, from, until, lingersUntil: until };
      operations.set(key, operation);

      const earlier = latestOfPool.get(nodePool);
      if (earlier) earlier.until = earlier.lingersUntil = Math.min(earlier.until, run.first);
      if (earlier) operation.from = Math.max(from, earlier.until);
      latestOfPool.set(nodePool, operation);
    }
    operation.episode.nodePool ??= nodePool;
    if (kind === 'upgrade-finished') {
      operation.until = run.last;
      operation.lingersUntil = run.last + (result === 'succeeded' ? 0 : DRAIN_PATIENCE);
    }
  }
  return operations;
}

/** Gives the operations that were running at a time. Times must come in order. */
function runningAmong(operations: Operation[]): (time: number) => Operation[] {
  const coming = operations.toSorted((a, b) => b.from - a.from);
  let running: Operation[] = [];
  return (time) => {
    const begun = coming.splice(coming.findLastIndex(({ from }) => from > time) + 1);
    running = [...running, ...begun].filter(({ lingersUntil }) => time <= lingersUntil);
    return running;
  };
}

/** The operation that did this, if only one can have. */
function soleCause(time: number, { nodePool: pool, node }: Context, operations: Operation[]): Episode | undefined {
  const possible = operations.filter(({ episode: { nodePool } }) => !pool || !nodePool || pool === nodePool);
  const running = possible.filter(({ until }) => time <= until);
  // GKE builds a node's name from its pool's.
  const named = running.filter(
    ({ episode: { nodePool } }) => nodePool !== undefined && node?.includes(`-${nodePool}-`),
  );
  return [named, running, possible].find((choice) => choice.length === 1)?.[0]?.episode;
}
