// Pods that GKE took past their budget. A log entry counts only where the cluster bears it out.
import { staysWithNode } from '../../assess/workloads.js';
import { addNote, type Incident, type Loss } from '../../model/incident.js';
import { isNamedAfter } from '../../model/marks.js';
import { keyOf, nameOf, type Pod, type PodRef } from '../../model/objects.js';
import type { Signal } from '../../model/signal.js';
import type { Workload } from '../../model/snapshot.js';
import { listOf } from '../../model/text.js';
import { SECOND } from '../../model/time.js';
import { CLOCK_SKEW, disruptionOf, drainsOf } from '../../state/nodes.js';
import { policyOf } from '../../state/policy.js';
import type { State } from '../../state/state.js';
import { isBeingDeleted, servingPods } from '../../state/workloads.js';
import { describeFailure, recordFailedEviction } from '../pause/failed-evictions.js';

export function recordLoss(state: State, incident: Incident, loss: Omit<Loss, 'at'>): void {
  const { now, survey } = state;
  if (isBeingDeleted(survey, loss.subject.namespace)) return;
  const key = keyOf(loss.subject);
  const known = incident.losses.find(({ subject, harm }) => harm === loss.harm && keyOf(subject) === key);
  if (known) {
    const pods = [...new Set([...known.pods, ...loss.pods])].slice(0, 10);
    if (pods.length > known.pods.length)
      Object.assign(known, { pods, at: now, cleared: undefined } satisfies Partial<Loss>);
    if (loss.evictionFailed) Object.assign(known, { text: loss.text, evictionFailed: true } satisfies Partial<Loss>);
  } else {
    incident.losses.push({ ...loss, at: now });
  }
  // News of a loss can come after the summary.
  if (incident.summary) incident.summary.saved = incident.summary.saved.filter((subject) => keyOf(subject) !== key);
  const workload = survey.workload(key);
  const policy = workload && policyOf(state, workload);
  const level = (loss.harm === 'forced' || policy?.priority === 'critical') && !policy?.ignore ? 'page' : 'info';
  // The account already tells of an outage, with its length and its reason.
  if (level === 'info' && loss.harm === 'dark') return;
  const pods = loss.pods.length > 0 ? ` Lost: ${listOf(loss.pods)}.` : '';
  addNote(incident, now, {
    level,
    text: `${key}: ${loss.text}${pods}`,
    namespace: loss.subject.namespace,
    key: `loss ${loss.harm} ${key}`,
  });
}

export function recordForcedPods(state: State): void {
  for (const signal of state.signals) {
    const { kind, pod } = signal;
    if ((kind === 'pod-forced' || kind === 'eviction-failed') && pod?.namespace)
      recordForcedPod(state, signal, { namespace: pod.namespace, name: pod.name });
  }
}

function recordForcedPod(state: State, signal: Signal, named: PodRef): void {
  const { survey, now } = state;
  const time = signal.time ?? now;
  const live = survey.find('pods', named.namespace, named.name);
  // A StatefulSet's new pod has the old one's name.
  const survivor = live && !live.terminating && (live.createdAt ?? 0) < time - SECOND ? live : undefined;
  const workload = (live && survey.workloadOf(live)) ?? ownerByName(state, named);
  const incident = survivor ? incidentDraining(state, survivor) : incidentAt(state, signal, named);
  if (!workload || !incident || staysWithNode(workload) || time < (incident.upgrade?.startedAt ?? 0) - CLOCK_SKEW)
    return;
  if (!survivor && !wasTaken(incident, workload, named, time)) return;

  const failure = signal.kind === 'eviction-failed' ? describeFailure(state, signal, workload) : undefined;
  if (failure && incident.upgrade) recordFailedEviction(state, incident.upgrade, signal, workload);
  if (failure && survivor) {
    addNote(incident, now, {
      level: 'info',
      text: `${workload.key}: ${failure}`,
      namespace: named.namespace,
      key: `failed eviction ${workload.key}`,
    });
  } else if (workload.budgets.length > 0 || wasGuarded(incident, workload)) {
    const text = failure ? `${failure} GKE then deleted the pod.` : 'GKE deleted it past its budget.';
    recordLoss(state, incident, {
      subject: workload.ref,
      harm: 'forced',
      pods: [named.name],
      text,
      evictionFailed: failure !== undefined,
    });
  }
}

const wasGuarded = ({ actions }: Incident, { key }: Workload) =>
  actions.some((action) => action.name === 'guard' && action.state === 'done' && keyOf(action.subject) === key);

/** The entry names no owner, and the pod is gone, but its name begins with its owner's. */
const ownerByName = ({ survey }: State, pod: PodRef) =>
  survey.workloads
    .filter(({ ref }) => ref.namespace === pod.namespace && isNamedAfter(pod.name, ref.name))
    .sort((a, b) => b.ref.name.length - a.ref.name.length)[0];

function incidentDraining(state: State, pod: Pod): Incident | undefined {
  const disruption = disruptionOf(state, pod);
  return disruption?.stage === 'draining' ? disruption.incident : undefined;
}

function incidentAt(state: State, { time = state.now, nodePool, by }: Signal, pod: PodRef): Incident | undefined {
  if (by === 'autoscaler') return undefined;
  const wasRunning = ({ upgrade }: Incident) =>
    upgrade?.operations.some((id) => {
      const operation = state.gke.operations?.find((other) => other.id === id);
      return operation
        ? time >= operation.startedAt - CLOCK_SKEW && time <= (operation.endedAt ?? Infinity) + SECOND
        : upgrade.phase === 'running';
    });
  const candidates = state.incidents.filter(
    (incident) => wasRunning(incident) && (nodePool ?? incident.upgrade?.pool) === incident.upgrade?.pool,
  );
  const hostsSibling = (incident: Incident) =>
    ownerByName(state, pod)?.pods.some((other) => disruptionOf(state, other)?.incident === incident);
  return (
    candidates.find((incident) => knowsPod(incident, pod)) ??
    candidates.find(hostsSibling) ??
    candidates.find((incident) => drainsOf(state, incident).length > 0) ??
    candidates.at(-1)
  );
}

const knowsPod = ({ blockedDrains, actions }: Incident, pod: PodRef) =>
  blockedDrains.some(({ refused }) => refused.includes(nameOf(pod))) ||
  actions.some(
    ({ subject, pods }) => subject.namespace === pod.namespace && pods.some(({ name }) => name === pod.name),
  );

/** A deleted pod leaves a trace: we knew of it, or its workload is short of a pod or has made a new one since. */
const wasTaken = (incident: Incident, workload: Workload, pod: PodRef, time: number) =>
  knowsPod(incident, pod) ||
  servingPods(workload).length < workload.replicas ||
  workload.pods.some(({ createdAt = 0 }) => createdAt >= time - 2 * SECOND);
