// Whether a move, in the drain or ahead of it, would save a workload whose Ready pods are all on one node.
import { runsOnce } from '../../assess/workloads.js';
import type { Reason } from '../../model/account.js';
import type { Prospect } from '../../model/ledger.js';
import { replicaOwner } from '../../model/replica-owner.js';
import { policyOf } from '../../state/policy.js';
import type { State } from '../../state/state.js';
import { servingPods } from '../../state/workloads.js';
import type { Exposure } from '../action.js';
import { prospect, savedBy, withPreset } from '../prospects.js';
import { obstacleToMove } from './conditions.js';

const OBSTACLES: Partial<Record<string, Reason['code']>> = {
  recreate: 'recreate',
  'no-surge': 'no-surge',
  volume: 'volume',
  'no-room': 'no-room',
  budget: 'budget',
  kind: 'kind',
  'bare-pod': 'kind',
  off: 'turned-off',
};

export function prospectOfMove(state: State, { workload, pod }: Exposure): Prospect | undefined {
  const isForMove = !runsOnce(workload) && (workload.replicas <= 1 || replicaOwner(workload.ref.kind) !== undefined);
  if (!isForMove || servingPods(workload).some(({ node }) => node !== pod.node)) return undefined;
  const obstacle = obstacleToMove(state, workload, pod);
  if (obstacle?.isLasting)
    return prospect('never', OBSTACLES[obstacle.code] ?? 'cannot-move', `It cannot move: ${obstacle.text}.`);
  const { value, source } = policyOf(state, workload).move;
  const allowed = savedBy(state, value === 'auto' ? ['move', 'spread'] : ['move'], 'moved');
  if (value === 'auto' || allowed.wouldSave === 'never') return allowed;
  if (value === 'restart') return prospect('never', 'not-served', 'Nothing serves it, so it is left to restart.');
  const isEnough = allowed.wouldSave === 'by-itself' && policyOf(withPreset(state), workload).move.value === 'auto';
  const why = source === 'the default' ? 'It may be a singleton, so it' : `Because of ${source}, it`;
  const text = `${why} moves only if a person approves.`;
  return prospect(isEnough ? 'with-preset' : 'with-approval', 'not-approved', text);
}
