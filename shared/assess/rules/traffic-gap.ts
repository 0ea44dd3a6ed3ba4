import { isLongRunning, workloadRule } from '../rule.js';
import { BALANCER_LAG_SECONDS, balancerOf, preStopWait } from '../traffic.js';

/** What Google advises, for the time that its load balancers take to drop an endpoint. */
const ADVISED_SLEEP_SECONDS = 60;

/**
 * The old pod needs a preStop wait of 30 s, and the new one a readiness gate; `minReadySeconds` does not help. The lag
 * is inferred, not measured.
 */
export const trafficGap = workloadRule(
  { code: 'traffic-gap', title: 'The load balancer lags behind the pods', needs: ['services', 'pods'] },
  (workload, survey) => {
    const balancer = isLongRunning(workload) ? balancerOf(survey, workload) : undefined;
    if (!balancer) return undefined;
    const wait = preStopWait(workload);
    const gaps = [
      wait < BALANCER_LAG_SECONDS && {
        evidence: `still sends to an evicted pod that has stopped, as preStop waits ${wait} s`,
        fix: `Add a preStop sleep of ${ADVISED_SLEEP_SECONDS} s to every container, and a grace period longer than that.`,
      },
      balancer.lacksGate && {
        evidence: 'does not yet send to a new pod that counts as Ready, as the pods have no readiness gate',
        fix: 'Restart the pods: GKE adds its gate only to those created after the endpoint group.',
      },
    ].filter((gap) => gap !== false);
    if (gaps.length === 0) return undefined;
    const caveat = workload.controller?.minReadySeconds ? ' A drain ignores minReadySeconds.' : '';
    return {
      severity: 'warning',
      message: `The load balancer of Service ${balancer.service.name} ${gaps.map(({ evidence }) => evidence).join(', and ')}.`,
      // No patch: a merge patch cannot change one container without replacing them all.
      fix: gaps.map(({ fix }) => fix).join(' ') + caveat,
    };
  },
);
