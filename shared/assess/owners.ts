import { RELEASED } from '../model/marks.js';
import { keyOf, type Controller, type Meta, type Owner, type Pod } from '../model/objects.js';
import { REPLICA_OWNERS } from '../model/replica-owner.js';
import type { Snapshot, Workload } from '../model/snapshot.js';

export const controllerRef = (object: Meta): Owner | undefined => object.owners.find(({ controller }) => controller);

export const isReleased = (pod: Pod): boolean => !controllerRef(pod) && RELEASED.of(pod) !== undefined;

export interface Owners {
  /** The controllers that stand for a workload: not a Deployment's ReplicaSets, nor a CronJob's Jobs. */
  tops: Controller[];
  /** The object that controls this one, if it was read. */
  parentOf: (object: Meta) => Controller | undefined;
  topOf: (pod: Pod) => Workload['ref'];
}

/** Gives each Rollout with a `workloadRef` its template. An object that only lends its template is `idle`: no workload. */
function resolveRollouts({ rollouts, deployments, replicaSets, origin }: Snapshot) {
  const lenders = new Map(rollouts.length > 0 ? [...deployments, ...replicaSets].map((one) => [keyOf(one), one]) : []);
  const idle = new Set<Controller>();
  const resolved = rollouts.map((rollout) => {
    const { templateFrom, namespace } = rollout;
    const lender = templateFrom && lenders.get(keyOf({ ...templateFrom, namespace }));
    if (!lender) return rollout;
    if (lender.replicas === 0 || (templateFrom.scalesDown && origin === 'manifests')) idle.add(lender);
    return { ...rollout, selector: rollout.selector ?? lender.selector, template: lender.template };
  });
  return { rollouts: resolved, idle };
}

export function indexOwners(snapshot: Snapshot): Owners {
  const { deployments, statefulSets, daemonSets, cronJobs, jobs, replicaSets } = snapshot;
  const { rollouts, idle } = resolveRollouts(snapshot);
  const all = [deployments, rollouts, statefulSets, daemonSets, cronJobs, jobs, replicaSets].flat();
  // Made on first use, since in manifests nothing has an owner.
  let byKey: Map<string, Controller> | undefined;
  const withReplicaSets = new Set(replicaSets.map(({ namespace }) => namespace));

  function find(namespace: string, { kind, name, uid }: Omit<Owner, 'controller'>): Controller | undefined {
    byKey ??= new Map(all.map((controller) => [keyOf(controller), controller]));
    const found = byKey.get(keyOf({ kind, namespace, name }));
    return found && (!uid || !found.uid || found.uid === uid) ? found : undefined;
  }

  function parentOf(object: Meta): Controller | undefined {
    const owner = controllerRef(object);
    if (!owner) return undefined;
    if (owner.kind !== 'ReplicaSet' || withReplicaSets.has(object.namespace)) return find(object.namespace, owner);
    // Without ReplicaSets to read, the name tells: their owner names each after itself and the template's hash.
    const { kind, hashLabel = '' } = REPLICA_OWNERS.find((each) => each.hashLabel in object.labels) ?? {};
    const suffix = `-${object.labels[hashLabel] ?? ''}`;
    if (!kind || !owner.name.endsWith(suffix)) return undefined;
    return find(object.namespace, { kind, name: owner.name.slice(0, -suffix.length), uid: '' });
  }

  /** The workload that a ReplicaSet or a CronJob's Job is part of. A ReplicaSet's owner may be of any kind. */
  function above(controller: Controller): Owner | undefined {
    const isPart = controller.kind === 'ReplicaSet' || (controller.kind === 'Job' && parentOf(controller));
    return isPart ? controllerRef(controller) : undefined;
  }

  function releasedFrom(pod: Pod): Controller | undefined {
    const mark = RELEASED.of(pod);
    return (
      mark && find(pod.namespace, { kind: mark.kind ?? 'Deployment', name: mark.deployment, uid: mark.deploymentUid })
    );
  }

  function topOf(pod: Pod): Workload['ref'] {
    const parent = parentOf(pod);
    const { kind, name } = parent ? (above(parent) ?? parent) : (controllerRef(pod) ?? releasedFrom(pod) ?? pod);
    return { kind, namespace: pod.namespace, name };
  }

  return { tops: all.filter((controller) => !above(controller) && !idle.has(controller)), parentOf, topOf };
}
