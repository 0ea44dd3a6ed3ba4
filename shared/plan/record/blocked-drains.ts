import { isOpen, type BlockedDrain } from '../../model/incident.js';
import { nameOf, type Pod } from '../../model/objects.js';
import { isCordonedByGke } from '../../model/observation.js';
import { HOUR } from '../../model/time.js';
import {
  blockedDrainOf,
  drainsOf,
  isBlueGreen,
  isSilentlyBlocked,
  refusalsOn,
  SILENT_DELAY,
} from '../../state/nodes.js';
import type { Disruption, State } from '../../state/state.js';
import { isHeldBack } from '../../state/workloads.js';

const MAX_NAMED = 20;

/** Keeps the clock of each drain that is being held up. */
export function recordBlockedDrains(state: State): void {
  for (const incident of state.incidents.filter(isOpen))
    incident.blockedDrains = drainsOf(state, incident).flatMap((drain) => blockedDrain(state, drain) ?? []);
  for (const { incident, upgrade, operation } of state.upgrades) {
    // GKE may count this delay by node or by operation, so only a rise shows a drain that is blocked now.
    const delay = operation?.budgetDelay;
    const known = incident.blockedDrains.length > 0 ? Infinity : (upgrade.knownBudgetDelay ?? Infinity);
    if (delay !== undefined) upgrade.knownBudgetDelay = Math.min(known, delay);
  }
}

function blockedDrain(state: State, drain: Disruption): BlockedDrain | undefined {
  const { node, cause, incident, deadline, honoursBudgets } = drain;
  // Host maintenance waits for no budget.
  if (cause === 'maintenance') return undefined;
  const { survey, now } = state;
  const known = blockedDrainOf(incident, node.name);
  const pool = state.upgrades.find((each) => each.incident === incident);
  const began = pool?.operation?.startedAt;
  const isSilent = pool !== undefined && isSilentlyBlocked(pool);
  const refusals = refusalsOn(state, node, began ?? now - HOUR);
  // Log entries can be lost. On a node that is surely in drain, a pod that its budget holds back counts as refused.
  const isSurelyDrained =
    cause === 'scale-down' || !honoursBudgets || isSilent || (isCordonedByGke(node) && !isBlueGreen(state, node.pool));
  const heldBack = survey.podsOn(node.name).filter((pod) => survey.workloadOf(pod) && isHeldBack(survey, pod));
  const refused = [...refusals.map(({ pod }) => pod), ...(isSurelyDrained || known ? heldBack : [])].map(nameOf);
  // Blue-green keeps a drained node through its soak, which may last days.
  const isLeft = (pod: Pod) => !pod.terminating && known?.refused.includes(nameOf(pod));
  const isOver = !known || (isBlueGreen(state, node.pool) && !survey.podsOn(node.name).some(isLeft));
  if (refused.length === 0 && isOver) return undefined;
  const since = Math.min(
    known?.since ?? (isSilent ? now - SILENT_DELAY : now),
    ...refusals.map(({ signal }) => Math.max(began ?? now, signal.time ?? now)),
  );
  const named = [...new Set([...(known?.refused ?? []), ...refused])].slice(-MAX_NAMED);
  return { node: node.name, since, forcedAt: deadline(since), refused: named };
}
