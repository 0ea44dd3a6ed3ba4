import { obstacleToSecondReplica, runTwo } from '../advice/replicas.js';
import { floorOf } from '../budget-limits.js';
import { isLongRunning, workloadRule } from '../rule.js';
import { isOperatorStore } from '../workloads.js';

/** Patch, if you judge that it may run twice: two replicas on different nodes, and a budget. */
export const singleReplica = workloadRule(
  { code: 'single-replica', title: 'Nothing serves while the only replica moves', needs: ['autoscalers'] },
  (workload, survey) => {
    if (!isLongRunning(workload) || floorOf(workload) !== 1 || isOperatorStore(workload)) return undefined;
    const { replicas, autoscaler } = workload;
    const obstacle = obstacleToSecondReplica(workload);
    const count = autoscaler ? 'Its autoscaler goes down to 1 replica' : 'It has 1 replica';
    return {
      severity: replicas > 1 ? 'info' : 'warning',
      message: `${count}, so nothing serves from an eviction until the replacement is Ready.`,
      ...(obstacle
        ? { fix: `Accept the gap, or replicate it in the way that the application supports: ${obstacle}.` }
        : runTwo(survey, workload)),
    };
  },
);
