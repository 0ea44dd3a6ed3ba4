// Live operations open an upgrade incident and carry it from one operation to the next. Signals only fill in what they lack.
import { assumedUpgrade, type Operation } from '../../model/gke.js';
import { addNote, isOpen, type Incident, type Upgrade } from '../../model/incident.js';
import { isActive, isShortLived, isUpgrade } from '../../model/observation.js';
import { CLOCK_SKEW, nodesOfPool } from '../../state/nodes.js';
import { activeActions, exclusionIn, lastOperation, postponedBy } from '../../state/pauses.js';
import type { Facts, PoolUpgrade } from '../../state/state.js';
import { forgetFailures } from '../pause/failed-evictions.js';
import { openIncident } from './new-incident.js';
import { isCreatedSince, newNodesVersion, recordOldNodes, versionsOf } from './old-nodes.js';
import {
  detailsOf,
  isRollback,
  rememberStarts,
  replacesNodes,
  unfinishedIn,
  unseenUpgrades,
  versionOfPool,
} from './operations.js';

export function recordUpgrades(facts: Facts): PoolUpgrade[] {
  const operations = (facts.gke.operations ?? unseenUpgrades(facts)).filter(isUpgrade);
  const active = operations.filter((operation) => isActive(operation) && !isShortLived(facts.gke, operation));
  const missed = operations.filter((operation) => !isActive(operation) && mattersThoughMissed(facts, operation));
  const draining = active.filter((operation) => incidentOf(facts, operation) ?? isWorthAnIncident(facts, operation));
  for (const operation of [...missed.sort((a, b) => a.startedAt - b.startedAt), ...draining]) join(facts, operation);
  for (const operation of draining) setRollbackApart(facts, operation);
  const pools = facts.incidents.filter(isOpen).flatMap((incident) => {
    const { upgrade } = incident;
    if (!upgrade) return [];
    const operation = facts.gke.operations
      ? active.find(({ id }) => upgrade.operations.includes(id))
      : lastSeen(upgrade);
    learnDetails(facts, incident, upgrade, operation);
    const nodes = nodesOfPool(facts, upgrade.pool);
    return [{ incident, upgrade, operation, nodes, oldNodes: recordOldNodes(facts, upgrade, nodes) }];
  });
  const unjoined = active.filter((operation) => !draining.includes(operation));
  rememberStarts(facts, unjoined);
  return pools;
}

const incidentOf = ({ incidents }: Facts, { id }: Operation) =>
  incidents.find(({ upgrade }) => upgrade?.operations.includes(id));

function isWorthAnIncident(facts: Facts, operation: Operation): boolean {
  const earlier = unfinishedIn(facts, operation.pool);
  return (earlier !== undefined && isRestarting(earlier)) || replacesNodes(facts, operation);
}

const isRestarting = (incident: Incident) => activeActions(incident, 'resume-upgrade').length > 0;

/**
 * An operation that no pass saw running matters in two cases. Our restart, which a person cancelled at once, must not
 * be made a second time. And after an upgrade to a newer version, a restart would be a downgrade.
 */
const mattersThoughMissed = (facts: Facts, { pool, startedAt }: Operation) =>
  facts.incidents.some((incident) => {
    const { upgrade } = incident;
    if (upgrade?.pool !== pool || upgrade.phase === 'finished') return false;
    const last = facts.gke.operations?.find(({ id }) => id === lastOperation(upgrade));
    if (startedAt <= (last?.startedAt ?? upgrade.startedAt)) return false;
    return isRestarting(incident) || newNodesVersion(upgrade, nodesOfPool(facts, pool)) !== undefined;
  });

const newUpgrade = ({ pool, startedAt }: Operation): Upgrade => ({
  pool,
  startedAt,
  operations: [],
  phase: 'running',
  nodes: { total: 0, upgraded: 0 },
  isVersionAssumed: false,
  changesVersion: false,
  pausedFor: 0,
  unhealthyAtStart: 'not-read-yet',
  unreadSinceStart: [],
  causes: [],
  accepted: [],
  replicated: [],
  guarded: [],
  failures: [],
  probes: [],
});

function join(facts: Facts, operation: Operation): void {
  if (incidentOf(facts, operation)) return;
  const isPastExclusion = beganPastExclusion(facts, operation);
  const incident =
    continueOrFinish(facts, operation) ??
    openIncident(facts, operation.id, { kind: 'upgrade', upgrade: newUpgrade(operation) });
  const { upgrade } = incident;
  if (!upgrade) return;
  const isOurRestart = isRestarting(incident);
  // GKE calls our restart manual, but it carries on the upgrade that was paused.
  upgrade.startType = isOurRestart ? (upgrade.startType ?? 'automatic') : undefined;
  upgrade.isPastExclusion = isPastExclusion && !isOurRestart;
  upgrade.isVersionAssumed = upgrade.targetVersion !== undefined && !isOurRestart;
  upgrade.operations = [...upgrade.operations.slice(-50), operation.id];
  upgrade.phase = 'running';
  // Only a pause keeps the probes going between two operations.
  if (!upgrade.pause) forgetFailures(upgrade);
  upgrade.drainingSince = undefined;
  upgrade.knownBudgetDelay = undefined;
  incident.summary = undefined;
}

function beganPastExclusion(facts: Facts, { pool, startedAt }: Operation): boolean {
  const { from = Infinity, until = 0 } = exclusionIn(facts) ?? {};
  // A renewal moves the exclusion's start.
  const wasSet = unfinishedIn(facts, pool)?.upgrade?.pause?.exclusion === 'set';
  return until > facts.now && (wasSet || from < startedAt - CLOCK_SKEW);
}

/** A rollback drains other nodes than the upgrade before it, so it ends that incident and has its own. */
function setRollbackApart(facts: Facts, operation: Operation): void {
  const earlier = incidentOf(facts, operation);
  if (!earlier?.upgrade || earlier.upgrade.isRollback || !facts.coverage.hasNodes) return;
  const { upgrade } = earlier;
  if (!isRollback(facts, operation, upgrade.isVersionAssumed ? upgrade : undefined)) return;
  const [, ...older] = versionsOf(nodesOfPool(facts, operation.pool));
  const rollback: Upgrade = {
    ...newUpgrade(operation),
    operations: [operation.id],
    isRollback: true,
    startType: 'manual',
    targetVersion: older.at(-1),
  };
  const operations = upgrade.operations.slice(0, -1);
  const ended: Partial<Upgrade> = { phase: 'finished', operations, isPastExclusion: false };
  const isAlone = operations.length === 0;
  Object.assign(upgrade, isAlone ? rollback : ended);
  const incident = isAlone ? earlier : openIncident(facts, operation.id, { kind: 'upgrade', upgrade: rollback });
  const text = `A rollback of ${operation.pool} drains its upgraded nodes. It may not wait for budgets, and drainguard does not pause it.`;
  addNote(incident, facts.now, { level: 'info', text });
}

/** Returns the pool's unfinished upgrade if this operation carries it on, and otherwise marks that upgrade finished. */
function continueOrFinish(facts: Facts, { id, pool }: Operation): Incident | undefined {
  const { targetVersion } = detailsOf(facts, id);
  const incident = unfinishedIn(facts, pool);
  if (!incident?.upgrade) return undefined;
  const { upgrade } = incident;
  const isSuperseded = upgrade.targetVersion && targetVersion && upgrade.targetVersion !== targetVersion;
  if (!isSuperseded && !upgrade.isRollback) return incident;
  upgrade.phase = 'finished';
  // A pause says the same as it ends.
  if (!upgrade.isRollback && !upgrade.pause)
    addNote(incident, facts.now, { level: 'info', text: `An upgrade to ${targetVersion} has taken its place.` });
  return undefined;
}

/** The entries that describe an operation may arrive after it has been seen, and even after it has been cancelled. */
function learnDetails(facts: Facts, incident: Incident, upgrade: Upgrade, operation: Operation | undefined): void {
  const details = detailsOf(facts, lastOperation(upgrade));
  upgrade.startType ??= details.startType;
  upgrade.supportEndsAt ??= details.supportEndsAt;
  if (upgrade.isRollback || (upgrade.targetVersion !== undefined && !upgrade.isVersionAssumed)) return;
  const nodes = nodesOfPool(facts, upgrade.pool);
  const isConfirmed =
    operation &&
    nodes.some((node) => node.version === upgrade.targetVersion && isCreatedSince(node, operation.startedAt));
  const version =
    details.targetVersion ??
    newNodesVersion(upgrade, nodes) ??
    (isConfirmed ? upgrade.targetVersion : operation && versionOfPool(facts, upgrade.pool));
  if (version === undefined) return;
  if (upgrade.targetVersion !== undefined && upgrade.targetVersion !== version) {
    const text = `The upgrade now goes to ${version}, in place of ${upgrade.targetVersion}.`;
    addNote(incident, facts.now, { level: 'info', text });
    // Accepted risks and the time spent in pauses count for one version only.
    Object.assign(upgrade, { accepted: [], pausedFor: 0 } satisfies Partial<Upgrade>);
  }
  if (upgrade.targetVersion === undefined) upgrade.pausedFor += postponedBy(facts, upgrade.pool, version);
  Object.assign(upgrade, { targetVersion: version, isVersionAssumed: false } satisfies Partial<Upgrade>);
}

/** While GKE cannot be read, an upgrade that was running is taken to run on. */
const lastSeen = (upgrade: Upgrade): Operation | undefined =>
  upgrade.phase === 'running' ? assumedUpgrade(lastOperation(upgrade), upgrade.pool, upgrade.startedAt) : undefined;
