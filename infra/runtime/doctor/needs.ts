// What a cluster's settings need. terraform/modules/access-manifests grants the same, from the same source.
import { ACTIONS } from '../../../shared/actions/index.js';
import { PROBE_RIGHTS, READ_RULES, writeRules, type RbacRule } from '../../../shared/actions/rights.js';
import type { ClusterConfig } from '../../../shared/config/config.js';
import type { Change } from '../../../shared/model/change.js';
import { clusterKey } from '../../../shared/model/cluster.js';
import { MARK_PREFIX } from '../../../shared/model/marks.js';

const NEVER_NEEDED: RbacRule[] = [
  { verb: 'get', group: '', resource: 'secrets' },
  { verb: 'list', group: '', resource: 'secrets' },
  { verb: 'delete', group: '', resource: 'pods' },
  { verb: 'create', group: '', resource: 'pods', subresource: 'exec' },
  { verb: 'patch', group: 'apps', resource: 'deployments' },
];

export const describeRight = ({ verb, resource, subresource }: RbacRule): string =>
  `${verb} ${resource}${subresource ? `/${subresource}` : ''}`;

/** What the first release's manifests do not grant for each action. A cluster that still has them goes without. */
const NEWER_CALLS: Partial<Record<string, Change['call'][]>> = {
  move: ['patch-node'],
  guard: ['patch-budget-status', 'patch-pod'],
  'delay-eviction': ['patch-budget-status'],
};

const enabledActions = ({ mode, actions }: ClusterConfig) =>
  ACTIONS.filter(({ name }) => mode === 'act' && actions[name] !== 'off');

const enabledRights = (cluster: ClusterConfig) => enabledActions(cluster).map(({ rights }) => rights);

export const mayPause = (cluster: ClusterConfig): boolean =>
  enabledRights(cluster).some(({ calls }) => calls.includes('cancel'));

/** The writes that its actions need, and that the manifests of every release grant. */
export const establishedWrites = (cluster: ClusterConfig): RbacRule[] =>
  writeRules(
    enabledActions(cluster).map(({ name, rights }) => ({
      calls: rights.calls.filter((call) => !NEWER_CALLS[name]?.includes(call)),
    })),
  );

export const podMarksOf = (cluster: ClusterConfig): string[] =>
  enabledRights(cluster).flatMap(({ podAnnotations = [] }) =>
    podAnnotations.filter((key) => key.startsWith(MARK_PREFIX)),
  );

/** Every right worth asking about, and whether these settings need it. */
export function rightsOf(cluster: ClusterConfig): { right: RbacRule; needed: boolean }[] {
  const needed = [...READ_RULES, ...writeRules([...enabledRights(cluster), ...(cluster.probe ? [PROBE_RIGHTS] : [])])];
  const all = [...READ_RULES, ...writeRules(ACTIONS.map(({ rights }) => rights)), ...NEVER_NEEDED];
  return all.map((right) => ({ right, needed: needed.includes(right) }));
}

/** Rights that the first release's manifests lack and that it can do without, each with what is then lost. */
export function dispensableRights(cluster: ClusterConfig): ReadonlyMap<string, string> {
  const { actions, timing } = cluster;
  const rights = new Map([
    ['list rollouts', 'it cannot protect Argo Rollouts, if there are any'],
    ['patch nodes', 'its moves are not steered'],
  ]);
  if (timing.jobWait === 0) rights.set('patch pods', 'no drain waits for a Job');
  if (actions['delay-eviction'] === 'off' && timing.jobWait === 0)
    rights.set('patch poddisruptionbudgets/status', 'its guards do not open by themselves');
  for (const right of establishedWrites(cluster)) rights.delete(describeRight(right));
  return rights;
}

/** Terraform knows a pattern's clusters only by the pattern. */
const manifestsKey = (cluster: ClusterConfig) => cluster.foundBy ?? clusterKey(cluster);

export const applyManifests = (cluster: ClusterConfig): string =>
  `Apply this cluster's RBAC and policies: terraform output -json cluster_manifests | jq -r '."${manifestsKey(cluster)}"' | kubectl apply -f -`;
