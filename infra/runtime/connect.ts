import type { ClusterConfig, Config } from '../../shared/config/config.js';
import { isLoopback } from '../../shared/config/loopback.js';
import { gkeContextOf } from '../../shared/config/patterns.js';
import { clusterKey } from '../../shared/model/cluster.js';
import { OutsideError } from '../../shared/model/failure.js';
import type { Connection } from '../../shared/ports/services.js';
import { gkeApi, type GkeApi } from '../gke/api.js';
import { gkeRoute } from '../gke/cluster-route.js';
import { anonymous, googleCredentials } from '../gke/credentials.js';
import { gkeClusters } from '../gke/gke.js';
import { listClusters } from '../gke/listing.js';
import { kubeCluster, type KubeCluster } from '../kubernetes/cluster.js';
import { kubeRequester, type Route } from '../kubernetes/request.js';
import { cached } from '../outside/cached.js';
import { openRoute } from './kubeconfig.js';
import { readText } from './read-text.js';

const GKE_ENDPOINT = 'https://container.googleapis.com/v1/';
const MAX_SNAPSHOT_MEBIBYTES = 256;

const noCall = () => Promise.reject(new OutsideError('unavailable', 'A snapshot has no GKE API'));
const OFFLINE: GkeApi = { get: noCall, write: noCall };

type FullConnection = Connection & { cluster: KubeCluster };

/** Clients for the GKE API and routes to each cluster. It makes no call. */
export function connectors(config: Config) {
  const endpoint = config.endpoints?.gke ?? GKE_ENDPOINT;
  // A stand-in on loopback gets no Google token, and nor does any cluster whose address it gives.
  const credentials = isLoopback(endpoint)
    ? anonymous
    : googleCredentials([...config.clusters, ...config.patterns][0]?.project);
  const api = gkeApi(endpoint, credentials);
  const routeTo = async ({ kubeconfig, context, ...cluster }: ClusterConfig): Promise<Route> =>
    kubeconfig
      ? openRoute({ kubeconfig, context, gkeContext: cluster.foundBy && gkeContextOf(cluster) })
      : gkeRoute(api, cluster, credentials);
  return {
    api,
    credentials,
    gkeFor: gkeClusters(api),
    routeTo,
    listClusters: (project: string) => listClusters(api, project),
  };
}

export function connector(
  config: Config,
  { gkeFor, routeTo } = connectors(config),
): (cluster: ClusterConfig) => Promise<FullConnection> {
  async function open(settings: ClusterConfig): Promise<FullConnection> {
    const { snapshot } = settings;
    if (snapshot) {
      const { snapshotCluster } = await import('../kubernetes/snapshot.js');
      const cluster = snapshotCluster(await readText(snapshot, MAX_SNAPSHOT_MEBIBYTES), snapshot);
      return { cluster, gke: config.endpoints?.gke ? gkeFor(settings) : gkeClusters(OFFLINE)(settings) };
    }
    const route = await routeTo(settings);
    return {
      cluster: kubeCluster(kubeRequester(route)),
      gke: gkeFor(settings),
      watch: async (resource, watcher) => (await import('../kubernetes/watch.js')).watch(route, resource, watcher),
    };
  }

  const connections = new Map<string, () => Promise<FullConnection>>();
  return (cluster) => {
    // New labels can bring a cluster under an entry with another way in.
    const key = `${cluster.position} ${clusterKey(cluster)}`;
    const connection = connections.get(key) ?? cached(() => open(cluster)).get;
    connections.set(key, connection);
    return connection();
  };
}
