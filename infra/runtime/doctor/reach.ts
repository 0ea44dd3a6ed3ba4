import type { ClusterConfig, Config } from '../../../shared/config/config.js';
import { gkeApi } from '../../gke/api.js';
import { kubeCluster, type KubeCluster } from '../../kubernetes/cluster.js';
import { kubeRequester, type Route } from '../../kubernetes/request.js';
import { connectors } from '../connect.js';

export type Google = ReturnType<typeof reachGoogle>;

/** A stand-in for GKE stands in for the other APIs too, so that nothing reaches Google beside it. */
export function reachGoogle(config: Config) {
  const clients = connectors(config);
  const api = (name: string, url: string) =>
    gkeApi(config.endpoints?.gke ?? url, clients.credentials, undefined, `The ${name} API`);
  return {
    ...clients,
    projects: api('Resource Manager', 'https://cloudresourcemanager.googleapis.com/v1/'),
    iam: api('IAM', 'https://iam.googleapis.com/v1/'),
    logging: api('Logging', 'https://logging.googleapis.com/v2/'),
  };
}

/** Connects as the responder does, impersonating `account` if there is one. */
export async function reachCluster(
  cluster: ClusterConfig,
  google: Google,
  account: string | undefined,
): Promise<{ server: string; call: KubeCluster['call'] }> {
  const route = await google.routeTo(cluster);
  const impersonating: Route = {
    async find() {
      const target = await route.find();
      return { ...target, headers: { ...target.headers, ...(account && { 'impersonate-user': account }) } };
    },
    forget: () => route.forget(),
  };
  const kube = kubeCluster(kubeRequester(impersonating));
  return { server: (await route.find()).server, call: (use) => kube.call(use) };
}
