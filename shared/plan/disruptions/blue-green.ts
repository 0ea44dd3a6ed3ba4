// Blue-green cordons every old node at once, so only a refused eviction shows which one it drains. Those log entries
// can be lost, so after a while in the draining phase every cordoned node counts.
import type { Node } from '../../model/objects.js';
import { poolNamed } from '../../state/nodes.js';
import type { Facts, PoolUpgrade } from '../../state/state.js';
import { drainedByGke, showsRefusals, stageOf, upgradeOver, type Detector } from './detector.js';

/** From here on nothing is evicted: what is left is deleted with its node. */
const AFTER_THE_DRAIN = ['NODE_POOL_SOAKING', 'DELETING_BLUE_POOL'];

function isReached(facts: Facts, pool: PoolUpgrade, node: Node): boolean {
  const drainingFor = facts.now - (pool.upgrade.drainingSince ?? Infinity);
  return node.cordoned && (drainingFor >= facts.config.timing.blockedDrain / 2 || showsRefusals(facts, pool, node));
}

export const blueGreen: Detector = (state, node) => {
  const pool = upgradeOver(state, node);
  const info = poolNamed(state, node.pool)?.blueGreen;
  if (!info || !pool?.oldNodes.has(node.name)) return undefined;
  const isAfterTheDrain = AFTER_THE_DRAIN.includes(info.phase ?? '') && pool.operation?.status === 'running';
  const stage = stageOf(pool, isAfterTheDrain || isReached(state, pool, node));
  if (!stage) return undefined;
  const common = { ...drainedByGke(state, node), cause: 'upgrade', stage, incident: pool.incident } as const;
  if (pool.upgrade.isRollback) return { ...common, kind: 'rollback' };
  const honoursBudgets = !isAfterTheDrain;
  // Only the autoscaled kind gives up on a budget after an hour. The other keeps the pod through its soak.
  return info.isAutoscaled
    ? { ...common, kind: 'autoscaled-blue-green', honoursBudgets }
    : { ...common, kind: 'blue-green', honoursBudgets, deadline: () => info.deletesAt };
};
