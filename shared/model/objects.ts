// Kubernetes objects, cut down to the fields that the rules use. Times are epoch milliseconds.

export type Labels = Readonly<Record<string, string>>;

export interface ObjectRef {
  kind: string;
  /** Absent for an object outside any namespace. */
  namespace?: string | undefined;
  name: string;
}

export interface PodRef {
  namespace: string;
  name: string;
}

export interface Owner {
  kind: string;
  name: string;
  uid: string;
  controller: boolean;
}

export interface Source {
  file: string;
  line: number;
}

export interface Meta {
  kind: string;
  /** Empty for an object outside any namespace. */
  namespace: string;
  name: string;
  /** Empty in a manifest, as is `resourceVersion`. */
  uid: string;
  resourceVersion: string;
  labels: Labels;
  /** Only those that a rule reads: others, such as the last applied configuration, can hold secrets. */
  annotations: Labels;
  owners: Owner[];
  createdAt: number | undefined;
  terminating: boolean;
  source?: Source;
}

export interface Requirement {
  key: string;
  operator: 'In' | 'NotIn' | 'Exists' | 'DoesNotExist' | 'Gt' | 'Lt';
  values: string[];
}

/** An empty selector selects everything, and an absent one nothing. */
export interface Selector {
  matchLabels: Labels;
  matchExpressions: Requirement[];
}

/** CPU in millicores; everything else in its base unit. */
export type Resources = Readonly<Record<string, number>>;

export interface Taint {
  key: string;
  value?: string | undefined;
  effect: string;
  /** Kept so that a patch of the whole list of taints does not drop it. */
  timeAdded?: string | undefined;
}

interface Toleration {
  /** Empty for every key, as `effect` is for every effect. */
  key: string;
  operator: string;
  value: string;
  effect: string;
}

/** A node must meet every requirement of a term, and any one of a list of terms. */
export interface NodeTerm {
  labels: Requirement[];
  fields: Requirement[];
}

/** A term of pod affinity or anti-affinity. */
export interface PodTerm {
  selector: Selector | undefined;
  topologyKey: string;
  namespaces: string[];
  namespaceSelector: Selector | undefined;
}

export interface SpreadConstraint {
  selector: Selector | undefined;
  topologyKey: string;
  maxSkew: number;
  minDomains: number;
  required: boolean;
  matchLabelKeys: string[];
  honoursAffinity: boolean;
  honoursTaints: boolean;
}

/** One that runs for the life of the pod, sidecars included. */
export interface Container {
  name: string;
  sidecar: boolean;
  hasImage: boolean;
  hasPorts: boolean;
  hasReadinessProbe: boolean;
  /** How long its start-up probe lets it take. 0 without one. */
  startUpSeconds: number;
  /** 0 without a preStop hook; `unknown` for a hook that is not a plain sleep. */
  preStopSeconds: number | 'unknown';
}

export interface PodSpec {
  requests: Resources;
  limits: Resources;
  claims: string[];
  readinessGates: string[];
  graceSeconds: number;
  containers: Container[];
  /** On the node's disk. */
  localVolumes: { name: string; type: 'emptyDir' | 'hostPath' }[];
  hostPorts: { port: number; protocol: string; address: string }[];
  nodeSelector: Labels;
  /** Required terms only, as are `affinity` and `antiAffinity`. */
  nodeAffinity: NodeTerm[] | undefined;
  affinity: PodTerm[];
  antiAffinity: PodTerm[];
  preferredAntiAffinity: PodTerm[];
  spread: SpreadConstraint[];
  tolerations: Toleration[];
  priorityClass: string | undefined;
  hasDeadline: boolean;
  /** Its `restartPolicy` is `Never` or `OnFailure`. */
  runsOnce: boolean;
}

export interface PodTemplate {
  labels: Labels;
  annotations: Labels;
  spec: PodSpec;
}

export interface Pod extends Meta, PodTemplate {
  node: string | undefined;
  /** Empty in a manifest. */
  phase: string;
  ready: boolean;
  /** When the Ready condition last changed, either way. The API server keeps whole seconds. */
  readyChangedAt: number | undefined;
  /** When it was evicted or deleted. Known only while it is stopping. */
  deletedAt: number | undefined;
  /** Why a container waits, such as `CrashLoopBackOff`. */
  waitingReasons: string[];
}

export interface Node extends Meta {
  pool: string | undefined;
  /** The kubelet's, without the leading "v", as the GKE API spells versions. */
  version: string;
  ready: boolean;
  cordoned: boolean;
  taints: Taint[];
  allocatable: Resources;
}

export type CountOrPercent = number | `${number}%`;

export interface Budget extends Meta {
  selector: Selector | undefined;
  minAvailable: CountOrPercent | undefined;
  maxUnavailable: CountOrPercent | undefined;
  alwaysAllowsUnhealthy: boolean;
  /** Absent in a manifest. */
  status:
    | {
        allowed: number;
        expected: number;
        healthy: number;
        desiredHealthy: number;
        syncFailed: boolean;
        current: boolean;
      }
    | undefined;
  /** When an eviction was granted, for each pod that the budget has not yet seen go. */
  disruptedPods: Readonly<Record<string, number>>;
}

/** A Deployment, Argo Rollout, ReplicaSet, StatefulSet, DaemonSet, Job or CronJob. */
export interface Controller extends Meta {
  replicas: number;
  selector: Selector | undefined;
  template: PodTemplate;
  /** A Rollout's `workloadRef`: the object whose template it uses, and whether it scales that object to zero. */
  templateFrom?: { kind: string; name: string; scalesDown: boolean };
  minReadySeconds: number;
  /** Deployments and Rollouts only, with Kubernetes' defaults filled in. */
  strategy: { type: string; maxSurge: CountOrPercent; maxUnavailable: CountOrPercent } | undefined;
  /** Jobs only. */
  backoffLimit: number | undefined;
  /** A Job's failure policy does not count an eviction as a failure. */
  ignoresDisruption: boolean;
  /** A Job that has failed for good. */
  hasFailed?: boolean;
  /** A Job that is deleted, with its pods, once it has succeeded. */
  expires?: boolean;
  /** A Deployment whose rollouts are paused. */
  paused: boolean;
  /** Absent in a manifest. */
  status:
    { current: boolean; replicas: number; updatedReplicas: number; replicaFailure: string | undefined } | undefined;
}

export interface ServicePort {
  name: string;
  port: number;
  targetPort: number | string | undefined;
}

export interface Service extends Meta {
  ports: ServicePort[];
  headless: boolean;
  selector: Selector | undefined;
  type: string;
  /** `externalTrafficPolicy: Local`. */
  localTraffic: boolean;
}

export interface Autoscaler extends Meta {
  target: { kind: string; name: string };
  minReplicas: number;
  maxReplicas: number;
}

export interface NetworkPolicy extends Meta {
  /** Every pod selector in it: its own, and those of its peers. */
  podSelectors: Selector[];
}

export interface Claim extends Meta {
  accessModes: string[];
  volume: string | undefined;
}

export interface Volume extends Meta {
  nodeAffinity: NodeTerm[] | undefined;
  /** A `local` or `hostPath` volume. */
  onNodeDisk: boolean;
}

export interface Quota extends Meta {
  hard: Resources;
  used: Resources;
  /** Keyed by scope name. */
  scopes: Requirement[];
}

export interface Ingress extends Meta {
  services: string[];
  /** Empty if it names none. */
  className: string;
}

export interface EndpointSlice extends Meta {
  endpoints: { address: string; ready: boolean; node: string | undefined; pod: string | undefined }[];
}

export interface Webhook {
  name: string;
  rules: { operations: string[]; apiGroups: string[]; resources: string[]; scope: string }[];
  namespaceSelector: Selector | undefined;
  objectSelector: Selector | undefined;
  /** A request is refused when the webhook does not answer. */
  failsClosed: boolean;
  /** Absent for one that is called by URL. */
  service: { namespace: string; name: string } | undefined;
}

export interface WebhookConfiguration extends Meta {
  webhooks: Webhook[];
}

/** An object of a kind that has no rules of its own, such as an operator's. */
export interface CustomResource extends Meta {
  group: string;
  mayMakePods: boolean;
  /** For a data store of a well-known operator: its name, and the instances that this object asks for. */
  store: { name: string; instances: number; field: string } | undefined;
}

/** What each API resource holds. */
export interface Objects {
  nodes: Node;
  namespaces: Meta;
  volumes: Volume;
  mutatingWebhooks: WebhookConfiguration;
  validatingWebhooks: WebhookConfiguration;
  pods: Pod;
  budgets: Budget;
  deployments: Controller;
  rollouts: Controller;
  replicaSets: Controller;
  statefulSets: Controller;
  daemonSets: Controller;
  jobs: Controller;
  cronJobs: Controller;
  services: Service;
  ingresses: Ingress;
  endpointSlices: EndpointSlice;
  autoscalers: Autoscaler;
  networkPolicies: NetworkPolicy;
  claims: Claim;
  quotas: Quota;
}

export type Resource = keyof Objects;

export const refOf = ({ kind, namespace, name }: ObjectRef): ObjectRef =>
  namespace ? { kind, namespace, name } : { kind, name };

/** As people write it: `shop/checkout`. */
export const nameOf = ({ namespace, name }: Omit<ObjectRef, 'kind'>): string =>
  namespace ? `${namespace}/${name}` : name;

/** Unique within a cluster. */
export const keyOf = (object: ObjectRef): string => `${object.kind} ${nameOf(object)}`;
