// Why nodes are going, judged from the nodes themselves and from GKE's live operations.
import type { Disruption } from '../../state/state.js';
import { autoscaler } from './autoscaler.js';
import { blueGreen } from './blue-green.js';
import { claimed } from './claimed.js';
import type { Detector, DetectorInput } from './detector.js';
import { maintenance } from './maintenance.js';
import { repair } from './repair.js';
import { surge } from './surge.js';

const DETECTORS: Detector[] = [repair, surge, blueGreen, autoscaler, claimed, maintenance];

/** What drains a node now comes first. Of what is yet to come, the autoscaler is the soonest. */
const urgency = ({ stage, cause }: Pick<Disruption, 'stage' | 'cause'>) =>
  stage === 'draining' ? 0 : cause === 'scale-down' ? 1 : 2;

export function findDisruptions(state: DetectorInput): Map<string, Disruption> {
  return new Map(
    state.survey.snapshot.nodes.flatMap((node) => {
      const [first] = DETECTORS.flatMap((detect) => detect(state, node) ?? []).sort((a, b) => urgency(a) - urgency(b));
      return first ? [[node.name, { node, ...first }]] : [];
    }),
  );
}
