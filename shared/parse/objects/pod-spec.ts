import { z } from 'zod';
import type { PodSpec, PodTemplate, PodTerm, Resources, SpreadConstraint } from '../../model/objects.js';
import { addResources } from '../../model/quantity.js';
import { container, containerOf, isSidecar, peakOf, resources } from './containers.js';
import {
  amounts,
  block,
  count,
  flag,
  labels,
  list,
  nodeTerms,
  optional,
  selector,
  text,
  texts,
  withDefault,
} from './fields.js';
import { annotations } from './meta.js';

const podTerm: z.ZodType<PodTerm> = z
  .object({
    labelSelector: optional(selector),
    topologyKey: text,
    namespaces: texts,
    namespaceSelector: optional(selector),
  })
  .transform(({ labelSelector, ...term }) => ({ selector: labelSelector, ...term }));

const podAffinity = block({
  requiredDuringSchedulingIgnoredDuringExecution: list(podTerm),
  preferredDuringSchedulingIgnoredDuringExecution: list(
    z.object({ podAffinityTerm: podTerm }).transform(({ podAffinityTerm }) => podAffinityTerm),
  ),
});

const spread: z.ZodType<SpreadConstraint> = z
  .object({
    labelSelector: optional(selector),
    topologyKey: text,
    maxSkew: withDefault(count, 1),
    minDomains: withDefault(count, 1),
    whenUnsatisfiable: text,
    matchLabelKeys: texts,
    nodeAffinityPolicy: text,
    nodeTaintsPolicy: text,
  })
  .transform(({ labelSelector, whenUnsatisfiable, nodeAffinityPolicy, nodeTaintsPolicy, ...constraint }) => ({
    ...constraint,
    selector: labelSelector,
    required: whenUnsatisfiable !== 'ScheduleAnyway',
    honoursAffinity: nodeAffinityPolicy !== 'Ignore',
    honoursTaints: nodeTaintsPolicy === 'Honor',
  }));

const volume = z.object({
  name: text,
  emptyDir: optional(z.object({ medium: text })),
  hostPath: optional(z.object({})),
  persistentVolumeClaim: optional(z.object({ claimName: text })),
});

export const writtenSpec = block({
  nodeName: text,
  restartPolicy: text,
  containers: list(container),
  initContainers: list(container),
  resources,
  overhead: amounts,
  volumes: list(volume),
  hostNetwork: flag,
  readinessGates: list(z.object({ conditionType: text }).transform(({ conditionType }) => conditionType)),
  terminationGracePeriodSeconds: withDefault(z.int(), 30),
  activeDeadlineSeconds: optional(count),
  priorityClassName: optional(z.string()),
  nodeSelector: labels,
  affinity: block({
    nodeAffinity: block({ requiredDuringSchedulingIgnoredDuringExecution: optional(nodeTerms) }),
    podAffinity,
    podAntiAffinity: podAffinity,
  }),
  topologySpreadConstraints: list(spread),
  tolerations: list(z.object({ key: text, operator: text, value: text, effect: text })),
});

function localVolume({ name, emptyDir, hostPath }: z.output<typeof volume>): PodSpec['localVolumes'] {
  if (hostPath) return [{ name, type: 'hostPath' }];
  return emptyDir && emptyDir.medium !== 'Memory' ? [{ name, type: 'emptyDir' }] : [];
}

const claimOf = ({ persistentVolumeClaim }: z.output<typeof volume>) => persistentVolumeClaim?.claimName ?? [];

function hostPortsOf(running: z.output<typeof container>[], hostNetwork: boolean): PodSpec['hostPorts'] {
  const found: PodSpec['hostPorts'] = [];
  for (const { ports } of running) {
    for (const { hostPort, containerPort, protocol, hostIP } of ports) {
      const port = hostNetwork ? containerPort : hostPort;
      if (port) found.push({ port, protocol: protocol || 'TCP', address: hostIP || '0.0.0.0' });
    }
  }
  return found;
}

/** What the pod itself asks for stands in place of its containers' sum. */
function totalOf(written: z.output<typeof writtenSpec>, field: 'requests' | 'limits'): Resources {
  const ofContainers = peakOf(written.initContainers, written.containers, field);
  return addResources([Object.assign(ofContainers, written.resources[field]), written.overhead]);
}

export function specOf(written: z.output<typeof writtenSpec>): PodSpec {
  const { containers, initContainers, affinity, volumes } = written;
  const running = containers.concat(initContainers.filter(isSidecar));
  return {
    requests: totalOf(written, 'requests'),
    limits: totalOf(written, 'limits'),
    claims: volumes.flatMap(claimOf),
    readinessGates: written.readinessGates,
    graceSeconds: written.terminationGracePeriodSeconds,
    containers: running.map(containerOf),
    localVolumes: volumes.flatMap(localVolume),
    hostPorts: hostPortsOf(running, written.hostNetwork),
    nodeSelector: written.nodeSelector,
    nodeAffinity: affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution,
    affinity: affinity.podAffinity.requiredDuringSchedulingIgnoredDuringExecution,
    antiAffinity: affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution,
    preferredAntiAffinity: affinity.podAntiAffinity.preferredDuringSchedulingIgnoredDuringExecution,
    spread: written.topologySpreadConstraints,
    tolerations: written.tolerations,
    priorityClass: written.priorityClassName,
    hasDeadline: written.activeDeadlineSeconds !== undefined,
    runsOnce: written.restartPolicy === 'Never' || written.restartPolicy === 'OnFailure',
  };
}

export const template: z.ZodType<PodTemplate> = block({
  metadata: block({ labels, annotations }),
  spec: writtenSpec,
}).transform(({ metadata, spec }) => ({
  labels: metadata.labels,
  annotations: metadata.annotations,
  spec: specOf(spec),
}));
