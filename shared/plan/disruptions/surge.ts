// An upgrade, a recreation or a rollback that takes a few nodes at a time.
import { isClaimedByGke, isCordonedByGke } from '../../model/observation.js';
import { isBlueGreen } from '../../state/nodes.js';
import { drainedByGke, showsRefusals, stageOf, upgradeOver, type Detector } from './detector.js';

export const surge: Detector = (state, node) => {
  const pool = upgradeOver(state, node);
  if (!pool || isBlueGreen(state, node.pool)) return undefined;
  // GKE's own claim outweighs what the versions suggest.
  if (!pool.oldNodes.has(node.name) && !isCordonedByGke(node)) return undefined;
  // A cordon alone shows no drain, since a person may have made it.
  const isLogged = state.signals.some(
    (each) => each.kind === 'node-draining' && each.node === node.name && each.by === 'gke',
  );
  const hasBegun = isClaimedByGke(node) || (node.cordoned && (isLogged || showsRefusals(state, pool, node)));
  const stage = stageOf(pool, hasBegun);
  const kind = pool.upgrade.isRollback ? 'rollback' : 'surge';
  return stage && { ...drainedByGke(state, node), cause: 'upgrade', kind, stage, incident: pool.incident };
};
