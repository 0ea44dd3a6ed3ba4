import { HELM_HOOK } from '../../model/annotations.js';
import { countOf } from '../../model/text.js';
import { workloadRule } from '../rule.js';
import { isBatch, runsOnce } from '../workloads.js';

/** A Job with `backoffLimit: 0` then fails for good. */
export const jobInterrupted = workloadRule(
  { code: 'job-interrupted', title: 'A drain loses the work of a pod that runs once' },
  (workload, survey) => {
    if (!runsOnce(workload)) return undefined;
    const { controller, pods, ref } = workload;
    const running = pods.filter(({ node, terminating }) => node && !terminating).length;
    const isPlanned =
      isBatch(workload) && survey.snapshot.origin === 'manifests' && !controller?.annotations[HELM_HOOK];
    if (running === 0 && !isPlanned) return undefined;
    const loss = `An eviction loses the work of ${running > 0 ? `its ${countOf(running, 'running pod')}` : 'a running pod'}`;
    if (!isBatch(workload)) {
      const isBare = ref.kind === 'Pod';
      return {
        severity: 'warning',
        message: `${loss}, which ${isBare ? 'nothing' : `only its ${ref.kind}`} can start again.`,
        fix: `Let it end before the drain, or have ${isBare ? 'whatever started it' : `the ${ref.kind}`} retry after an eviction.`,
      };
    }
    if (controller?.backoffLimit === 0 && !controller.ignoresDisruption) {
      return {
        severity: 'warning',
        message: `${loss} and, with backoffLimit: 0, fails the Job for good.`,
        fix: 'Add a podFailurePolicy that ignores the DisruptionTarget condition, or allow retries.',
      };
    }
    return {
      severity: running > 0 ? 'warning' : 'info',
      message: `${loss}, and the Job starts that work again.`,
      fix: 'If a run is long, have it save its progress, or keep it outside the maintenance window.',
    };
  },
);
