// One pass: observe, plan and write.
import type { ClusterConfig } from '../config/config.js';
import { sendForFollower } from '../follow/post.js';
import { isUnderWay } from '../model/action.js';
import type { Arrival } from '../model/arrival.js';
import { clusterKey } from '../model/cluster.js';
import { unsettledNamespaces } from '../model/ledger.js';
import { keyOf } from '../model/objects.js';
import type { ProbeTask } from '../model/plan.js';
import { isOutage } from '../model/snapshot.js';
import { MINUTE, SECOND } from '../model/time.js';
import type { Occasion } from '../observe/focus.js';
import { observe } from '../observe/observe.js';
import { replayedCluster, replayedGke } from '../observe/replay.js';
import { plan } from '../plan/plan.js';
import type { Connection, Services } from '../ports/services.js';
import { loadAlways } from '../records/always.js';
import { readStop } from '../records/switches.js';
import { write } from '../write/write.js';
import { recordHealth } from './health.js';
import type { Lease } from './lease.js';
import type { LiveAccounts } from './live-accounts.js';
import type { LiveIncidents } from './live-incidents.js';
import { recordSilence } from './silence.js';

export interface Session {
  services: Services;
  config: ClusterConfig;
  lease: Lease;
  /** No write is begun after this. */
  deadline: number;
  /** What is due only because time has passed waits for another sweep. */
  isLight: boolean;
  connection: Connection;
  live: LiveIncidents;
  accounts: LiveAccounts;
}

interface Scope {
  isSweep: boolean;
  /** Marks are not searched for. */
  isGlance: boolean;
  /** Until then, a drain that begins may put off the read of the whole cluster. */
  givesWayUntil?: number;
  /** The last read was dropped for a drain. */
  hasGivenWay?: boolean;
  /** Drains have put it off for long enough, and get no more head starts. */
  isOverdue?: boolean;
}

interface PassResult {
  hasChanged: boolean;
  isProcessed: boolean;
  wasWhole: boolean;
  probes: ProbeTask[];
}

/** How often a cluster with nothing under way is searched for marks, which a write that timed out may yet have left. */
const MARK_SEARCH_INTERVAL = 10 * MINUTE;
/** Short enough for a large cluster's guards still to stand within GKE's 90 s lead. */
const MAX_PUT_OFF = 30 * SECOND;
/** A read that begins again must still end before the deadline for writes. */
const TIME_TO_READ = 30 * SECOND;

function occasionOf(
  { services, config, lease: { state }, live, accounts, isLight }: Session,
  { isSweep, isGlance, hasGivenWay, isOverdue }: Scope,
  arrivals: Arrival[],
): Occasion {
  const now = services.clock();
  const incidents = live.records.map(({ value }) => value);
  const searchMarks =
    !isGlance &&
    (state.cleanAt === undefined ||
      (!isLight && now - state.cleanAt >= MARK_SEARCH_INTERVAL) ||
      incidents.some(({ actions }) => actions.some(isUnderWay)));
  const unsettled = isSweep ? unsettledNamespaces(accounts.ledgers) : [];
  const knownDrains = isOverdue || config.snapshot !== undefined ? undefined : (state.inDrain ?? []);
  return { now, isSweep, arrivals, incidents, searchMarks, unsettled, knownDrains, hasGivenWay };
}

export async function runPass(session: Session, scope: Scope, waiting: Arrival[]): Promise<PassResult> {
  const { services, config, connection, lease, live, accounts, deadline } = session;
  const { clock, store, log } = services;
  if (waiting.some(({ type }) => type === 'late-write')) lease.state.cleanAt = undefined;
  const occasion = occasionOf(session, scope, waiting);
  const isReplay = config.snapshot !== undefined && services.config.endpoints?.gke === undefined;
  const readers = isReplay
    ? { cluster: replayedCluster(connection.cluster, occasion), gke: replayedGke(occasion) }
    : connection;
  const isStopped = async () => (await readStop(store, config)) !== undefined;

  const { givesWayUntil = Math.min(occasion.now + MAX_PUT_OFF, deadline - TIME_TO_READ) } = scope;
  const mayGiveWay = () => clock() < givesWayUntil;
  const again = (after: Pick<Scope, 'hasGivenWay' | 'isOverdue'>) =>
    runPass(session, { isSweep: true, isGlance: scope.isGlance, givesWayUntil, ...after }, waiting);

  const [observation, stopped] = await Promise.all([observe(readers, occasion, mayGiveWay), isStopped()]);
  if (!observation) return again({ hasGivenWay: true });
  const { snapshot, gke, isHeadStart } = observation;
  // Each arrival is judged once, and some need the whole cluster. A head start leaves them to the pass that follows it.
  const arrivals = isHeadStart ? [] : waiting;
  // An idle sweep reads no pods, and need not pay for this.
  const always = snapshot.pods.length > 0 ? await loadAlways(store, config) : [];
  const cluster = clusterKey(config);
  recordHealth(log, cluster, lease.state, observation);
  recordSilence(log, cluster, lease.state, observation, arrivals);
  const planned = plan({
    ...observation,
    config,
    stopped,
    always: new Set(always.map(({ subject }) => keyOf(subject))),
    arrivals,
    incidents: occasion.incidents,
    forecasts: lease.state.forecasts ?? {},
    following: lease.state.following,
    memory: lease.state.memory,
    ledgers: accounts.ledgers,
  });
  lease.state.following = connection.watch && planned.following;
  // It gets ready while the first writes are made. After a head start, its list of all pods would hold up the guards' own.
  const sending = !isHeadStart && lease.state.following && sendForFollower(services, config);
  if (planned.rulings.length > 0) lease.state.cleanAt = undefined;
  const save = () => live.save(planned.incidents);
  const hasChanged = await write(planned, {
    cluster,
    connection,
    clock,
    log,
    deadline,
    isHeadStart,
    isStopped,
    save,
    keepLease: () => lease.keep(),
  }).finally(() => sending);
  lease.state.forecasts = planned.forecasts;
  lease.state.memory = planned.memory;
  await accounts.save(planned.incidents, planned.ledgers);

  if (isHeadStart) return again({ isOverdue: !mayGiveWay() });
  const isProcessed = !snapshot.unreadable.some(isOutage) && gke.operations !== undefined;
  return { hasChanged, isProcessed, wasWhole: snapshot.namespacesRead === 'all', probes: planned.probes };
}
