import { z } from 'zod';
import { NETWORK_ENDPOINT_GROUPS } from '../model/annotations.js';
import { jsonText } from '../model/json.js';
import { nameOf, refOf, type Container, type EndpointSlice, type Service } from '../model/objects.js';
import type { Workload } from '../model/snapshot.js';
import { memo } from './memo.js';
import type { Survey } from './survey.js';

/** Covers a typical health check: two passes, 15 s apart. */
export const BALANCER_LAG_SECONDS = 30;

const negSetting = jsonText.pipe(
  z.object({ ingress: z.boolean().optional(), exposed_ports: z.record(z.string(), z.unknown()).optional() }),
);

/** GKE serves an Ingress of these classes, or of none. Any other controller runs in the cluster and follows the endpoints. */
const isGoogleClass = (className: string) => className === '' || /^gce(-|$)/.test(className);

const routedServices = memo(
  ({ snapshot }: Survey) =>
    new Set(
      snapshot.ingresses
        .filter(({ className }) => isGoogleClass(className))
        .flatMap(({ namespace, services }) => services.map((name) => nameOf({ namespace, name }))),
    ),
);

const isRouted = (survey: Survey, service: Service) => routedServices(survey).has(nameOf(service));

/**
 * Autopilot writes `{"ingress": true}` on every Service, where it means nothing until an Ingress names it.
 * An Ingress has no other way to reach a ClusterIP Service, so there GKE adds that annotation itself.
 */
function hasEndpointGroups(survey: Survey, service: Service): boolean {
  const written = service.annotations[NETWORK_ENDPOINT_GROUPS];
  const setting = written === undefined ? undefined : negSetting.safeParse(written).data;
  return (
    Object.keys(setting?.exposed_ports ?? {}).length > 0 ||
    ((setting?.ingress ?? service.type === 'ClusterIP') && isRouted(survey, service))
  );
}

/** The Service through which a load balancer reaches the workload. */
const balancedService = (survey: Survey, workload: Workload): Service | undefined =>
  workload.services.find(
    (service) => service.type === 'LoadBalancer' || isRouted(survey, service) || hasEndpointGroups(survey, service),
  );

interface Balancer {
  service: Service;
  routes: 'to-pods' | 'to-nodes-with-pods';
  /** Its pods could have the gate that keeps a new one unready until the balancer sends to it, but do not. */
  lacksGate: boolean;
}

/** Only a load balancer that must learn where the pods are. One that sends to every node is left out. */
export function balancerOf(survey: Survey, workload: Workload): Balancer | undefined {
  const { services } = workload;
  const local = services.find(
    (one) =>
      one.localTraffic && (one.type === 'LoadBalancer' || (isRouted(survey, one) && !hasEndpointGroups(survey, one))),
  );
  if (local) return { service: local, routes: 'to-nodes-with-pods', lacksGate: false };
  const service = services.find((one) => hasEndpointGroups(survey, one));
  return service && { service, routes: 'to-pods', lacksGate: !hasReadinessGate(survey, workload) };
}

/** The Service that a slice serves or, if it names none, the slice itself. */
export function ownerOfSlice(slice: EndpointSlice) {
  const name = slice.labels['kubernetes.io/service-name'];
  return name ? { kind: 'Service', namespace: slice.namespace, name } : refOf(slice);
}

/** GKE adds its gate to pods as they are created, so a template never shows it. */
function hasReadinessGate(survey: Survey, workload: Workload): boolean {
  if (workload.pods.length > 0) return workload.pods.every(({ spec }) => spec.readinessGates.length > 0);
  return (
    workload.template.spec.readinessGates.length > 0 ||
    workload.services.some((service) => hasEndpointGroups(survey, service))
  );
}

/** Those that declare a port or, if none does, all but the sidecars. */
export function servingContainers({ template }: Workload): Container[] {
  const main = template.spec.containers.filter(({ sidecar }) => !sidecar);
  return main.some(({ hasPorts }) => hasPorts) ? main.filter(({ hasPorts }) => hasPorts) : main;
}

/** How long an evicted pod goes on serving. A hook that is not a plain sleep is trusted up to the grace period. */
export const preStopWait = (workload: Workload): number =>
  servingContainers(workload).reduce(
    (least, { preStopSeconds }) => (preStopSeconds === 'unknown' ? least : Math.min(least, preStopSeconds)),
    workload.template.spec.graceSeconds,
  );

/**
 * Whether the responder should let a replacement settle. Waiting costs little, so any load balancer counts here.
 * A budget reopens as soon as a replacement is Ready, so `minReadySeconds` does not help in a drain.
 */
export const lagsBehindBalancer = (survey: Survey, workload: Workload): boolean =>
  balancedService(survey, workload) !== undefined &&
  !hasReadinessGate(survey, workload) &&
  preStopWait(workload) < BALANCER_LAG_SECONDS;
