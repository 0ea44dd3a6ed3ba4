import { itsReadyPodsAre } from '../../model/text.js';
import { separate } from '../advice/replicas.js';
import { fateOf } from '../forecast.js';
import { isServing, sharedNode } from '../health.js';
import { isLongRunning, workloadRule } from '../rule.js';

/** Patch: as for `not-spread`. */
export const coLocated = workloadRule(
  { code: 'co-located', title: 'All Ready replicas share a node' },
  (workload, survey, { probes }) => {
    const node = isLongRunning(workload) && workload.replicas > 1 ? sharedNode(workload.pods) : undefined;
    const serving = node ? workload.pods.filter(isServing).length : 0;
    if (!node || serving < 2) return undefined;
    const here = workload.pods.filter((pod) => pod.node === node && !pod.terminating);
    const isDark = fateOf(survey, node, workload, here, probes).outcome === 'dark';
    const placement = `${itsReadyPodsAre(serving)} on node ${node}`;
    return {
      severity: isDark ? 'critical' : 'warning',
      message: isDark
        ? `One drain is enough to stop it: ${placement}.`
        : `A drain has to wait for it, but a node failure does not: ${placement}.`,
      ...separate(survey, workload),
    };
  },
);
