import { asksForSpread, spreadOut } from '../advice/replicas.js';
import { isLongRunning, workloadRule } from '../rule.js';

/** Patch: a topology spread by host, with `ScheduleAnyway`. */
export const notSpread = workloadRule(
  { code: 'not-spread', title: 'Nothing keeps the replicas apart' },
  (workload, survey) => {
    if (!isLongRunning(workload) || workload.replicas < 2 || asksForSpread(survey, workload)) return undefined;
    return {
      severity: 'info',
      message: `No anti-affinity or topology spread selects its ${workload.replicas} replicas, so they may come to share a node.`,
      ...spreadOut(survey, workload),
    };
  },
);
