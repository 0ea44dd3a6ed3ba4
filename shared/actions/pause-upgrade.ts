// `pause-upgrade`: cancel the operation, and keep GKE from starting again with a maintenance exclusion.
import { canJudgeCauses, describeCauses, wasCancelled } from '../state/pauses.js';
import { permission } from '../state/permission.js';
import type { PoolUpgrade, State } from '../state/state.js';
import type { ActionModule, Proposal, Remark } from './action.js';
import { awaitsDetails, canBePaused, mayCancelUnasked, stakesOf, whatAPauseSaves } from './pausing/evidence.js';
import { keepExclusion } from './pausing/exclusion.js';
import { aboutUpgrade, nameVictims } from './pausing/proposals.js';

export const pauseUpgrade: ActionModule = {
  name: 'pause-upgrade',
  byDefault: 'auto',
  // It races the next cordon.
  isUrgent: true,
  acceptsRisks: 'rejected',
  wording: {
    verb: 'pause the upgrade of',
    doing: 'Pausing the upgrade of',
    done: 'Paused the upgrade of',
    asked: 'Asked GKE to stop the upgrade of',
    button: 'Pause upgrade',
    refusal: 'Let it go on',
  },
  rights: { calls: ['cancel', 'exclude', 'unexclude'] },
  forUpgrade: propose,
  finish: keepExclusion,
};

function propose(state: State, pool: PoolUpgrade): (Proposal | Remark)[] {
  const { incident, upgrade, operation, oldNodes } = pool;
  const { causes } = upgrade;
  if (operation?.status !== 'running' || wasCancelled(incident, operation.id)) return [];
  if (!canJudgeCauses(state) || causes.length === 0 || oldNodes.size === 0 || !canBePaused(state, pool)) return [];
  const pressing = causes.filter(({ automatic }) => automatic);
  const isPressing = pressing.length > 0;
  if (upgrade.pausedFor >= state.config.timing.pauseLimit) {
    const text = `The upgrade of ${upgrade.pool} is running, and is not paused again: it has had its limit of pauses. ${describeCauses(causes)}`;
    const key = `past limit ${operation.id} ${String(isPressing)}`;
    return [{ incident, note: { level: isPressing ? 'page' : 'info', text, key } }];
  }
  if (isPressing && awaitsDetails(state, pool, operation)) return [];
  const mustAsk = !isPressing || !mayCancelUnasked(state, pool);
  const isAsked = mustAsk || permission(state, 'pause-upgrade') === 'approve';
  if (!isAsked && pressing.every(({ provenAt }) => provenAt !== undefined)) return [];
  const shown = isAsked ? [...pressing, ...causes.filter(({ automatic }) => !automatic)] : pressing;
  // A "no" accepts only the risks that were shown. The key counts the refusals, so a later grave risk is asked anew.
  const refusals = incident.approvals.filter((each) => each.action === 'pause-upgrade' && each.state === 'rejected');
  const { id } = operation;
  return [
    {
      ...aboutUpgrade(pool),
      key: `pause ${id} ${isPressing ? `needed ${refusals.length}` : 'offered'}`,
      reason: describeCauses(shown),
      question: `The upgrade of ${upgrade.pool} puts ${nameVictims(shown)} at risk, and goes on unless you pause it. ${whatAPauseSaves(state, pool)}${stakesOf(pool)}`,
      mustAsk,
      neededBy: incident.blockedDrains.map(({ forcedAt }) => forcedAt).sort()[0],
      // Autopilot may refuse the cancel, and the exclusion may still stop the upgrade.
      changes: [{ call: 'cancel', name: 'cancel', text: `cancel ${id}`, operation: id, tolerates: ['denied'] }],
    },
  ];
}
