// Notices a drain of which the log said nothing: the sink is broken, or GKE's entries are not what we assume.
import { signalsIn, type Arrival } from '../model/arrival.js';
import type { Observation } from '../model/observation.js';
import type { Signal } from '../model/signal.js';
import { describeTime, DAY, MINUTE } from '../model/time.js';
import { isInDrain } from '../observe/focus.js';
import type { Logger } from '../ports/services.js';
import type { ClusterState } from '../records/cluster-state.js';

/** Far more than the log's lag. */
const OVERDUE = 10 * MINUTE;
/** A log that has told of a drain this lately works, even if one entry is lost. */
const TRUSTED_FOR = 30 * MINUTE;
const MAX_NODES = 100;

const LOGS: ReadonlySet<Signal['source']> = new Set(['kubernetes-audit', 'event', 'autoscaler']);

export function recordSilence(
  log: Logger,
  cluster: string,
  state: ClusterState,
  { snapshot }: Observation,
  arrivals: Arrival[],
): void {
  const now = snapshot.takenAt;
  if (signalsIn(arrivals).some(({ kind, source }) => kind === 'node-draining' && LOGS.has(source))) {
    state.drainLoggedAt = now;
    state.unloggedDrain = state.silence = undefined;
  }
  if (!snapshot.unreadable.some(({ resource }) => resource === 'nodes')) {
    const inDrain = snapshot.nodes
      .filter(isInDrain)
      .map(({ name }) => name)
      .slice(0, MAX_NODES);
    // At the first look, a drain may be older than the sink.
    const node = inDrain.find((name) => state.inDrain?.includes(name) === false);
    state.inDrain = inDrain;
    if (node && now - (state.drainLoggedAt ?? -Infinity) > TRUSTED_FOR) state.unloggedDrain ??= { node, at: now };
  }

  const drain = state.unloggedDrain;
  if (!drain || now - drain.at < OVERDUE) return;
  state.unloggedDrain = undefined;
  if (drain.at - (state.silence?.at ?? -Infinity) < DAY) return;
  state.silence = drain;
  log.error(
    { event: 'log-silent', cluster, node: drain.node },
    `${drain.node} was being drained at ${describeTime(drain.at)}, and no log entry has said so`,
  );
}
