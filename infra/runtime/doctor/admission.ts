// Each policy is tried with dry runs: it must refuse a foreign change, and let drainguard's own through.
import type { KubernetesObject, V1ObjectMeta } from '@kubernetes/client-node';
import { GUARDED } from '../../../shared/actions/guarding/run-once.js';
import { STEERED } from '../../../shared/actions/moving/steering.js';
import type { ClusterConfig } from '../../../shared/config/config.js';
import { failedWith } from '../../../shared/model/failure.js';
import { GUARD, GUARD_PREFIX, MARKED_LABEL } from '../../../shared/model/marks.js';
import { isManagedNamespace } from '../../../shared/model/well-known.js';
import type { Apis } from '../../kubernetes/api.js';
import type { KubeCluster } from '../../kubernetes/cluster.js';
import { attempt, fail, ok, warn, type Check } from './check.js';
import { applyManifests, podMarksOf } from './needs.js';

type Call = KubeCluster['call'];
type Write = (apis: Apis, dryRun: 'All') => Promise<unknown>;

interface Trial {
  foreign: Write;
  own?: Write;
  /** A write of drainguard's own that the first release's policy refuses. */
  newer?: Write;
  /** Its object does not exist, so "not found" means that admission let it through. */
  isOnNothing?: true;
}

const NAMESPACE = 'default';
const STATUS_POLICY = 'drainguard-budget-status';
const SOME_OBJECTS = { limit: 200 };

const marked = (marks: string[]) => ({
  labels: { [MARKED_LABEL]: 'true' },
  annotations: Object.fromEntries(marks.map((mark) => [mark, '{}'])),
});

async function patchTrial(call: Call, resource: 'pods' | 'nodes', marks: string[]): Promise<Trial | undefined> {
  const { items } = await call<{ items: KubernetesObject[] }>(({ core }) =>
    resource === 'pods'
      ? core.listPodForAllNamespaces({ ...SOME_OBJECTS, fieldSelector: 'metadata.namespace!=kube-system' })
      : core.listNode(SOME_OBJECTS),
  );
  const { name, namespace = '' } =
    items.find(({ metadata }) => !isManagedNamespace(metadata?.namespace ?? ''))?.metadata ?? {};
  if (!name) return undefined;
  const patch =
    (metadata: object): Write =>
    ({ core }, dryRun) => {
      const request = { name, namespace, dryRun, body: { metadata } };
      return resource === 'pods' ? core.patchNamespacedPod(request) : core.patchNode(request);
    };
  return {
    foreign: patch({ labels: { 'doctor-trial': 'true' } }),
    own: patch(marked(marks.filter((mark) => mark !== GUARDED.annotation))),
    newer: patch(marked(marks)),
  };
}

function budgetTrial(): Trial {
  const spec = { unhealthyPodEvictionPolicy: 'AlwaysAllow', selector: { matchLabels: { 'doctor-trial': 'true' } } };
  const create =
    (metadata: V1ObjectMeta, minAvailable = 1): Write =>
    ({ policy }, dryRun) =>
      policy.createNamespacedPodDisruptionBudget({
        namespace: NAMESPACE,
        dryRun,
        body: { metadata, spec: { ...spec, minAvailable } },
      });
  const guard = { name: `${GUARD_PREFIX}doctor-trial`, ...marked([GUARD.annotation]) };
  return { foreign: create({ name: 'doctor-trial' }), own: create(guard), newer: create(guard, 0) };
}

async function statusTrial(call: Call): Promise<Trial | undefined> {
  const { items } = await call(({ policy }) => policy.listPodDisruptionBudgetForAllNamespaces(SOME_OBJECTS));
  const { name, namespace = '' } =
    items.find(({ metadata }) => !isManagedNamespace(metadata?.namespace ?? ''))?.metadata ?? {};
  if (!name) return undefined;
  const body = { metadata: { labels: { 'doctor-trial': 'true' } } };
  return {
    foreign: ({ policy }, dryRun) => policy.patchNamespacedPodDisruptionBudgetStatus({ name, namespace, dryRun, body }),
  };
}

/** Admission comes before the pod is looked up, so none has to exist. */
function evictionTrial(): Trial {
  const metadata = { namespace: NAMESPACE, name: 'doctor-trial' };
  const body = { apiVersion: 'policy/v1', kind: 'Eviction', metadata, deleteOptions: { gracePeriodSeconds: 0 } };
  const foreign: Write = ({ core }, dryRun) => core.createNamespacedPodEviction({ ...metadata, dryRun, body });
  return { foreign, isOnNothing: true };
}

async function refusalOf(call: Call, trial: Trial, write: Write): Promise<string | undefined> {
  try {
    await call((apis) => write(apis, 'All'));
    return undefined;
  } catch (error) {
    if (trial.isOnNothing && failedWith(error, 'not-found')) return undefined;
    if (failedWith(error, 'denied')) return error.message;
    throw error;
  }
}

async function judge(call: Call, cluster: ClusterConfig, policy: string, trial: Trial | undefined): Promise<Check> {
  const name = `policy ${policy}`;
  if (!trial)
    return warn(name, 'not checked: there is nothing to try it on', 'Run doctor again when the cluster has workloads.');
  const isOurs = (refusal: string | undefined) => refusal?.includes(`ValidatingAdmissionPolicy '${policy}'`);

  const ownRefusal = trial.own && (await refusalOf(call, trial, trial.own));
  // Autopilot refuses changes to nodes, and has no exemption. A spread goes on without its steering.
  if (policy === 'drainguard-nodes' && ownRefusal?.includes('GKE Warden')) {
    return warn(
      name,
      `not checked, since GKE refuses changes to nodes: ${ownRefusal}`,
      'Nothing, on Autopilot. A spread still runs, but cannot steer the replacement away from a node.',
    );
  }
  if (ownRefusal) {
    const detail = `drainguard's own change is refused: ${ownRefusal}`;
    return isOurs(ownRefusal)
      ? fail(
          name,
          detail,
          `The policy was made for other actions or an earlier release, or a mutating webhook adds to the change. ${applyManifests(cluster)}`,
        )
      : fail(
          name,
          detail,
          "Exempt drainguard's accounts from that rule, or turn off the actions that need this write.",
        );
  }
  const refusal = await refusalOf(call, trial, trial.foreign);
  if (isOurs(refusal)) {
    return trial.newer && isOurs(await refusalOf(call, trial, trial.newer))
      ? warn(name, 'is of an earlier release, so it allows only the simplest guards', applyManifests(cluster))
      : ok(name, 'refuses a foreign change');
  }
  return refusal
    ? warn(
        name,
        `not checked, since something else refused first: ${refusal}`,
        `Check that it exists: kubectl get validatingadmissionpolicybinding ${policy}`,
      )
    : fail(name, 'a foreign change would be accepted', applyManifests(cluster));
}

/** `rights` are those that the account needs and has. */
export async function checkAdmission(call: Call, cluster: ClusterConfig, rights: string[]): Promise<Check[]> {
  const policies: [string, string, () => Trial | Promise<Trial | undefined>][] = [
    ['drainguard-pods', 'patch pods', () => patchTrial(call, 'pods', podMarksOf(cluster))],
    ['drainguard-evictions', 'create pods/eviction', evictionTrial],
    ['drainguard-nodes', 'patch nodes', () => patchTrial(call, 'nodes', [STEERED.annotation])],
    ['drainguard-budgets', 'create poddisruptionbudgets', budgetTrial],
    [STATUS_POLICY, 'patch poddisruptionbudgets/status', () => statusTrial(call)],
  ];
  const fixFor = (error: unknown) =>
    failedWith(error, 'forbidden')
      ? applyManifests(cluster)
      : 'Repair or remove the webhook, if one is named. Otherwise try again.';
  const checks = policies
    .filter(([, right]) => rights.includes(right))
    .map(([policy, , prepare]) =>
      attempt(`policy ${policy}`, fixFor, async () => {
        const trial = await prepare();
        // A healthy cluster may have no budget to try this policy on, so that gets no warning.
        return !trial && policy === STATUS_POLICY ? undefined : judge(call, cluster, policy, trial);
      }),
    );
  return (await Promise.all(checks)).filter((check) => check !== undefined);
}
