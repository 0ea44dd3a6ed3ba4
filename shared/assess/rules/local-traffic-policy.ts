import { asksForSpread, separate } from '../advice/replicas.js';
import { floorOf } from '../budget-limits.js';
import { sharedNode } from '../health.js';
import { isLongRunning, workloadRule } from '../rule.js';
import { balancerOf } from '../traffic.js';

/** With `externalTrafficPolicy: Local`, it drops a node when its drain begins. Patch: as for `not-spread`. */
export const localTrafficPolicy = workloadRule(
  { code: 'local-traffic-policy', title: 'The load balancer may be left with no node', needs: ['services'] },
  (workload, survey, { forIncident }) => {
    const balancer = isLongRunning(workload) ? balancerOf(survey, workload) : undefined;
    if (balancer?.routes !== 'to-nodes-with-pods') return undefined;
    const isSole = floorOf(workload) === 1;
    const node = sharedNode(workload.pods);
    if (!node && (forIncident || (!isSole && asksForSpread(survey, workload)))) return undefined;
    const placement = node
      ? `only node ${node} runs one`
      : isSole
        ? 'it may have only one'
        : 'nothing keeps its pods from sharing one';
    return {
      severity: 'warning',
      message: `With externalTrafficPolicy: Local, Service ${balancer.service.name} is reached only through nodes that run a Ready pod, and ${placement}. A node in drain is dropped at once, whatever the budget.`,
      ...(isSole
        ? { fix: 'Run 2 replicas on different nodes, or use the Cluster policy if client addresses are not needed.' }
        : separate(survey, workload)),
    };
  },
);
