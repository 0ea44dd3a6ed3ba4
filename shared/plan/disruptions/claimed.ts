// A resize, other work on a pool, or whatever GKE does while its API cannot be read. Only its claim shows which nodes go.
import { isActive, isCordonedByGke, isPoolDeletion, isUpgrade } from '../../model/observation.js';
import { drainedByGke, type Detector } from './detector.js';

export const claimed: Detector = (state, node) => {
  const atWork = state.gke.operations?.filter(
    (each) => each.pool === node.pool && isActive(each) && !isUpgrade(each) && !isPoolDeletion(each),
  );
  if (!isCordonedByGke(node) || atWork?.length === 0) return undefined;
  const kind = atWork?.some(({ type }) => type === 'SET_NODE_POOL_SIZE') ? 'resize' : 'claimed';
  return { ...drainedByGke(state, node), cause: 'operation', kind, stage: 'draining', incident: state.scaleDown };
};
