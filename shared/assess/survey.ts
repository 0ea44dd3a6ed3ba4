import { Multimap } from '../model/multimap.js';
import {
  keyOf,
  type Budget,
  type Controller,
  type Meta,
  type Node,
  type ObjectRef,
  type Pod,
  type PodTemplate,
  type Resource,
  type Selector,
} from '../model/objects.js';
import { RESOURCE_OF_KIND } from '../model/resources.js';
import { covers, type ObjectLists, type Snapshot, type Workload } from '../model/snapshot.js';
import { isFinished } from './pod-state.js';
import { labelIndex } from './label-index.js';
import { localMemo } from './memo.js';
import { indexOwners } from './owners.js';
import { gatherWorkloads } from './workloads.js';

type Selecting = Pick<Budget, 'namespace' | 'selector'>;

/** A snapshot with its cross-references worked out. Callers must not change the arrays that it returns. */
export interface Survey {
  snapshot: Snapshot;
  /** Only those of the namespaces that were read in full. */
  workloads: Workload[];
  workload: (key: string) => Workload | undefined;
  workloadOf: (pod: Pod) => Workload | undefined;
  /** Guards included. */
  budgetsOf: (pod: Pod) => Budget[];
  /** Finished pods included, as in Kubernetes' own arithmetic. */
  podsOf: (budget: Budget) => Pod[];
  /** By pod or by template. */
  workloadsOf: (budget: Selecting) => Workload[];
  node: (name: string) => Node | undefined;
  /** Those that have not finished. */
  podsOn: (nodeName: string) => Pod[];
  podsMatching: (namespace: string, selector: Selector | undefined) => Pod[];
  inNamespace: <R extends Resource>(resource: R, namespace: string) => ObjectLists[R][number][];
  /** The namespace is empty for an object outside any. */
  find: <R extends Resource>(resource: R, namespace: string, name: string) => ObjectLists[R][number] | undefined;
  object: (ref: ObjectRef) => Meta | undefined;
  /** The object that controls this one, if it was read. */
  parentOf: (object: Meta) => Controller | undefined;
  /** False if reading it failed in that namespace or, without one, anywhere. */
  couldRead: (resource: Resource, namespace?: string) => boolean;
}

function namespacedIndex<T>(items: T[], namespaceOf: (item: T) => string, templateOf: (item: T) => PodTemplate) {
  const groups = Multimap.of(items, namespaceOf);
  const indexOf = localMemo((group: T[]) => labelIndex(group, (item) => templateOf(item).labels));
  return (namespace: string, selector: Selector | undefined) => {
    const group = groups.get(namespace);
    return group ? indexOf(group)(selector) : [];
  };
}

export function survey(snapshot: Snapshot): Survey {
  const owners = indexOwners(snapshot);
  const byKey = gatherWorkloads(snapshot, owners);
  const workloads = [...byKey.values()];
  const workloadOf = localMemo((pod: Pod) => byKey.get(keyOf(owners.topOf(pod))));
  const podsMatching = namespacedIndex(
    snapshot.pods,
    ({ namespace }) => namespace,
    (pod) => pod,
  );
  const templatesMatching = namespacedIndex(
    workloads.filter(({ controller }) => controller),
    ({ ref }) => ref.namespace,
    ({ template }) => template,
  );

  // Most manifests hold no pods. Every answer is then the same empty list, and needs no memo.
  const podsOf =
    snapshot.pods.length > 0
      ? localMemo(({ namespace, selector }: Selecting) => podsMatching(namespace, selector))
      : () => snapshot.pods;
  const workloadsOf = localMemo((object: Selecting) => {
    const byTemplate = templatesMatching(object.namespace, object.selector);
    if (podsOf(object).length === 0) return byTemplate;
    const found = new Set([...podsOf(object).map(workloadOf), ...byTemplate]);
    return [...found].filter((workload) => workload !== undefined);
  });

  const budgets = new Multimap<Pod, Budget>();
  for (const budget of snapshot.budgets) {
    for (const pod of podsOf(budget)) budgets.add(pod, budget);
    for (const workload of workloadsOf(budget)) workload.budgets.push(budget);
  }
  for (const service of snapshot.services.filter(({ namespace }) => covers(snapshot.namespacesRead, namespace))) {
    for (const workload of workloadsOf(service)) workload.services.push(service);
  }

  const onNode = Multimap.of(
    snapshot.pods.filter((pod) => !isFinished(pod)),
    ({ node }) => node,
  );
  const grouped = localMemo((objects: Meta[]) => Multimap.of(objects.keys(), (at) => objects[at]?.namespace));
  // By namespace and then by name: a joined key would be built and hashed anew for each look-up.
  const named = localMemo((objects: Meta[]) => {
    const index = new Map<string, Map<string, number>>();
    objects.forEach(({ namespace, name }, at) =>
      index.set(namespace, (index.get(namespace) ?? new Map<string, number>()).set(name, at)),
    );
    return index;
  });
  const lists: ObjectLists = snapshot;
  const find: Survey['find'] = (resource, namespace, name) =>
    lists[resource][named(lists[resource]).get(namespace)?.get(name) ?? lists[resource].length];
  const unreadable = Multimap.of(snapshot.unreadable, ({ resource }) => resource);

  return {
    snapshot,
    workloads,
    workload: (key) => byKey.get(key),
    workloadOf,
    budgetsOf: (pod) => budgets.all(pod),
    podsOf,
    workloadsOf,
    node: (name) => find('nodes', '', name),
    podsOn: (nodeName) => onNode.all(nodeName),
    podsMatching,
    inNamespace: (resource, namespace) =>
      grouped(lists[resource])
        .all(namespace)
        .flatMap((at) => lists[resource][at] ?? []),
    find,
    object({ kind, namespace = '', name }) {
      const resource = RESOURCE_OF_KIND.get(kind);
      return resource && find(resource, namespace, name);
    },
    parentOf: owners.parentOf,
    couldRead: (resource, namespace) =>
      !unreadable.get(resource)?.some((failure) => !failure.namespace || !namespace || failure.namespace === namespace),
  };
}
