// Brings the stored incidents up to date with an observation, and works out which nodes are going.
import { isUnderWay } from '../../model/action.js';
import { signalsIn } from '../../model/arrival.js';
import { isOpen } from '../../model/incident.js';
import type { Memory } from '../../model/memory.js';
import type { Observation } from '../../model/observation.js';
import { DAY } from '../../model/time.js';
import { readInFull } from '../../state/coverage.js';
import type { Facts, State } from '../../state/state.js';
import { expireApprovals, recordDecision } from '../approvals.js';
import { findDisruptions } from '../disruptions/index.js';
import { forgetFailures } from '../pause/failed-evictions.js';
import { recordProbes } from '../pause/probes.js';
import { recordCancel } from '../pause/record.js';
import { recordActions } from './actions.js';
import { recordBlindness } from './blindness.js';
import { recordBlockedDrains } from './blocked-drains.js';
import { recordForcedPods } from './losses.js';
import { openIncident } from './new-incident.js';
import { recordOtherDisruptions } from './other-disruptions.js';
import { recordRisks } from './risks.js';
import { recordStuckNodes } from './stuck-nodes.js';
import { recordUpgrades } from './upgrades.js';

export type PlanInput = Observation &
  Pick<Facts, 'config' | 'stopped' | 'arrivals' | 'incidents'> &
  Partial<Pick<Facts, 'always'>> & { memory?: Memory | undefined };

export function record(input: PlanInput, isUndo = false): State {
  const { config, stopped, gke, arrivals, snapshot } = input;
  const incidents = structuredClone(input.incidents);
  const now = snapshot.takenAt;
  const facts: Facts = {
    ...readInFull(input),
    now,
    config,
    stopped,
    always: input.always ?? new Set(),
    isUndo,
    gke,
    arrivals,
    signals: signalsIn(arrivals),
    incidents,
    memory: structuredClone(input.memory ?? {}),
  };
  for (const incident of incidents.filter(isOpen)) {
    const { upgrade } = incident;
    // No probe is sent while drainguard is stopped.
    if (incident.stopped && !stopped && upgrade && !upgrade.pause) forgetFailures(upgrade);
    Object.assign(incident, { stopped, mode: config.mode });
  }
  for (const arrival of arrivals) {
    if (arrival.type === 'decision') recordDecision(facts, arrival.decision);
    if (arrival.type === 'probes') recordProbes(facts, arrival);
  }
  expireApprovals(facts);

  const upgrades = recordUpgrades(facts);
  const scaleDown =
    incidents.find((each) => each.kind === 'scale-down' && isOpen(each)) ??
    openIncident(facts, '', { kind: 'scale-down' });
  const located = { ...facts, upgrades, scaleDown };
  const state: State = { ...located, disruptions: findDisruptions(located), admitted: [] };

  // Losses are judged against the last pass's actions, risks and blocked drains, so those are replaced after them.
  recordActions(state);
  recordForcedPods(state);
  recordRisks(state);
  recordBlindness(state);
  if (state.coverage.hasNodes) {
    recordOtherDisruptions(state);
    recordBlockedDrains(state);
    recordStuckNodes(state);
    for (const pool of upgrades) recordCancel(state, pool);
  }
  // One message a day: it closes after a day, once nothing of it is unfinished.
  const isBusy = scaleDown.actions.some(isUnderWay) || scaleDown.blockedDrains.length > 0;
  if (now >= scaleDown.openedAt + DAY && !isBusy) scaleDown.closedAt = now;
  return state;
}
