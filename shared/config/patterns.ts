// Which entry of `clusters` covers a cluster.
import { clusterKey, type ClusterRef } from '../model/cluster.js';
import { matchesPattern } from '../model/pattern.js';
import { hasLabels } from '../model/selector.js';
import { entryKey, type ClusterConfig, type Config } from './config.js';

type Entries = Pick<Config, 'clusters' | 'patterns'>;
type Labelled = ClusterRef & { labels: Record<string, string> };

/** Labels aside, which only GKE knows. */
export const fitsNames = (pattern: ClusterRef, cluster: ClusterRef): boolean =>
  pattern.project === cluster.project &&
  matchesPattern(pattern.location, cluster.location) &&
  matchesPattern(pattern.name, cluster.name);

/** The name that `gcloud container clusters get-credentials` gives its context. */
export const gkeContextOf = ({ project, location, name }: ClusterRef): string => `gke_${project}_${location}_${name}`;

/** The settings that the first matching pattern gives a cluster, unless it has an entry of its own. */
export function byPattern({ clusters, patterns }: Entries, cluster: Labelled): ClusterConfig | undefined {
  const pattern = patterns.find((each) => fitsNames(each, cluster) && hasLabels(each.labels ?? {}, cluster.labels));
  if (!pattern || clusters.some((each) => clusterKey(each) === clusterKey(cluster))) return undefined;
  return { ...pattern, location: cluster.location, name: cluster.name, foundBy: entryKey(pattern) };
}

/** The clusters that are named, and those of `listed` that a pattern matches. */
export const coveredAmong = (config: Entries, listed: Labelled[]): ClusterConfig[] => [
  ...config.clusters,
  ...listed.flatMap((cluster) => byPattern(config, cluster) ?? []),
];

export const projectsOf = (entries: ClusterConfig[]): string[] => [
  ...new Set(entries.filter(({ snapshot }) => !snapshot).map(({ project }) => project)),
];
