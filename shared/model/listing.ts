import type { ClusterRef } from './cluster.js';

export interface ListedCluster extends ClusterRef {
  labels: Record<string, string>;
  /** False while it is being made or deleted, when it has no API server to ask. */
  isUp: boolean;
}

/** GKE's answer for one project. */
export interface Listing<Cluster = ListedCluster> {
  clusters: Cluster[];
  /** Those that did not answer. A cluster there may be left out, and is not gone. */
  missingZones: string[];
}

/** Whether the cluster is in a zone that did not answer. Either name may be a region, such as `us-central1`. */
export const isMissing = ({ missingZones }: Pick<Listing, 'missingZones'>, { location }: ClusterRef): boolean =>
  missingZones.some((zone) => `${zone}-`.startsWith(`${location}-`) || location.startsWith(`${zone}-`));
