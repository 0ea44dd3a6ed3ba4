// The autoscaler removes an unneeded node, or replaces one to migrate or consolidate. It gives up on pods that it cannot evict.
import { HELD } from '../../model/marks.js';
import type { Node } from '../../model/objects.js';
import { hasTaint, isDefragCandidate } from '../../model/observation.js';
import { HARD_TAINT, SOFT_TAINT } from '../../model/well-known.js';
import type { Disruption } from '../../state/state.js';
import type { Detector, DetectorInput } from './detector.js';

function stageOf({ survey }: DetectorInput, node: Node): Disruption['stage'] | undefined {
  if (hasTaint(node, HARD_TAINT)) return 'draining';
  if (hasTaint(node, SOFT_TAINT) || isDefragCandidate(node)) return 'going';
  // A hold makes the autoscaler take its taint off, but it still wants the node.
  return survey.podsOn(node.name).some((pod) => HELD.of(pod)) ? 'held' : undefined;
}

export const autoscaler: Detector = (state, node) => {
  const stage = stageOf(state, node);
  if (!stage) return undefined;
  const incident = state.scaleDown;
  const kind = isDefragCandidate(node) ? 'consolidation' : 'scale-down';
  return { cause: 'scale-down', kind, stage, honoursBudgets: true, deadline: () => undefined, incident };
};
