import type { Labels, PodSpec, Requirement } from '../../model/objects.js';
import { isServing } from '../health.js';
import { isLongRunning, workloadRule } from '../rule.js';

const SPOT_LABELS = new Map([
  ['cloud.google.com/gke-spot', ['true']],
  ['cloud.google.com/gke-preemptible', ['true']],
  ['cloud.google.com/gke-provisioning', ['spot', 'preemptible']],
  ['cloud.google.com/compute-class', ['autopilot-spot']],
]);
const SPOT_GRACE_SECONDS = 15;

const meansSpot = (labels: Labels): boolean =>
  Object.keys(labels).some((key) => SPOT_LABELS.get(key)?.includes(labels[key] ?? ''));

function requiresSpot({ key, operator, values }: Requirement): boolean {
  const spot = SPOT_LABELS.get(key) ?? [];
  if (operator === 'Exists') return spot.includes('true');
  return operator === 'In' && values.length > 0 && values.every((value) => spot.includes(value));
}

const asksForSpot = ({ nodeSelector, nodeAffinity = [] }: PodSpec): boolean =>
  meansSpot(nodeSelector) || (nodeAffinity.length > 0 && nodeAffinity.every(({ labels }) => labels.some(requiresSpot)));

/** A reclaim ignores budgets. Only `scan` reports this. */
export const spotOnly = workloadRule(
  { code: 'spot-only', title: 'Every replica runs on Spot nodes' },
  (workload, survey, { forIncident }) => {
    if (forIncident || !isLongRunning(workload)) return undefined;
    const { template, pods } = workload;
    const isRequired = asksForSpot(template.spec);
    const isOnSpot =
      pods.some(isServing) &&
      pods.every((pod) => !isServing(pod) || meansSpot(survey.node(pod.node ?? '')?.labels ?? {}));
    if (!isRequired && !isOnSpot) return undefined;
    const { graceSeconds } = template.spec;
    // Nearly every pod has the default of 30 s, and does not need it.
    const cut = graceSeconds > 30 ? `, with ${SPOT_GRACE_SECONDS} s to stop where it asks for ${graceSeconds}` : '';
    return {
      severity: 'warning',
      message: `${isRequired ? 'It can run only' : 'All its Ready pods are'} on Spot nodes, which can be reclaimed at once, whatever the budget${cut}.`,
      fix: 'Keep at least one replica on standard nodes, for instance as a second workload behind the same Service.',
    };
  },
);
