// GKE drains and recreates one node that it finds unhealthy.
import { isActive, isCordonedByGke } from '../../model/observation.js';
import { drainedByGke, type Detector } from './detector.js';

export const repair: Detector = (state, node) => {
  const isRepaired = state.gke.operations?.some(
    (each) =>
      each.type === 'AUTO_REPAIR_NODES' &&
      isActive(each) &&
      each.pool === node.pool &&
      (each.node ? each.node === node.name : isCordonedByGke(node)),
  );
  if (!isRepaired) return undefined;
  const stage = node.cordoned ? 'draining' : 'going';
  return { ...drainedByGke(state, node), cause: 'operation', kind: 'repair', stage, incident: state.scaleDown };
};
