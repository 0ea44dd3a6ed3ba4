// Which clusters the configuration covers now.
import { LRUCache } from 'lru-cache';
import type { ClusterConfig } from '../../config/config.js';
import { byPattern, coveredAmong, fitsNames, projectsOf } from '../../config/patterns.js';
import { isUnderWay } from '../../model/action.js';
import { clusterKey, type ClusterRef } from '../../model/cluster.js';
import { failedWith, messageOf } from '../../model/failure.js';
import { isMissing, type Listing } from '../../model/listing.js';
import { DAY, MINUTE } from '../../model/time.js';
import type { Services } from '../../ports/services.js';
import { loadIncidents } from '../../records/incidents.js';
import { loadProject, presentIn, saveProject, type KnownCluster, type ProjectRecord } from '../../records/projects.js';

/** How long an instance trusts what it knows of a project, and that a cluster is not covered. */
const TRUSTED_FOR = MINUTE;
const GONE_KEPT = 90 * DAY;
const MAX_GONE = 1000;

export class Discovery {
  readonly #named: Map<string, ClusterConfig>;
  readonly #records = new Map<string, { record: ProjectRecord; at: number }>();
  readonly #searches = new Map<string, Promise<ProjectRecord>>();
  readonly #missedAt = new LRUCache<string, number>({ max: 5000 });

  constructor(private readonly services: Services) {
    this.#named = new Map(services.config.clusters.map((cluster) => [clusterKey(cluster), cluster]));
  }

  hasPatterns(project: string): boolean {
    return this.services.config.patterns.some((pattern) => pattern.project === project);
  }

  /** As stored now, or as this instance saw it less than `maxAge` ago. */
  async recall(project: string, maxAge = 0): Promise<ProjectRecord> {
    const known = this.#records.get(project);
    if (known && this.services.clock() - known.at < maxAge) return known.record;
    return this.#keep(project, await loadProject(this.services.store, project));
  }

  /** From the store alone. */
  async all(): Promise<ClusterConfig[]> {
    const { config } = this.services;
    const records = await Promise.all(projectsOf(config.patterns).map((project) => this.recall(project)));
    return coveredAmong(config, records.flatMap(presentIn));
  }

  /** Asks GKE about a cluster that a pattern could match, and that is not known yet. Throws if asking again may help. */
  async find(cluster: ClusterRef): Promise<ClusterConfig | undefined> {
    const { config, clock, log } = this.services;
    const [key, { project }] = [clusterKey(cluster), cluster];
    const named = this.#named.get(key);
    if (named || !config.patterns.some((pattern) => fitsNames(pattern, cluster))) return named;
    const within = (record: ProjectRecord) => {
      const known = presentIn(record).find((each) => clusterKey(each) === key);
      return known && byPattern(config, known);
    };
    const known = within(await this.recall(project, TRUSTED_FOR));
    if (known || clock() - (this.#missedAt.get(key) ?? -Infinity) < TRUSTED_FOR) return known;
    const foundByAnother = within(await this.recall(project));
    if (foundByAnother) return foundByAnother;

    const search = this.#searches.get(project) ?? this.list(project).finally(() => this.#searches.delete(project));
    this.#searches.set(project, search);
    try {
      const found = within(await search);
      if (found) return found;
    } catch (error) {
      if (!failedWith(error, 'forbidden', 'denied', 'not-found')) throw error;
      log.warn({ event: 'project-unlisted', project }, `Could not list the clusters: ${messageOf(error)}`);
    }
    this.#missedAt.set(key, clock());
    return undefined;
  }

  /** Lists the project in GKE, and stores the result. */
  async list(project: string, dueAt?: number): Promise<ProjectRecord> {
    const { store, listClusters, config, log } = this.services;
    // Read first: whoever stores a listing meanwhile may have a newer one.
    const earlier = await loadProject(store, project);
    const clusters = await this.#merge(earlier, await listClusters(project));
    const record = { ...earlier, value: { clusters, dueAt: dueAt ?? earlier.value.dueAt } };
    const saved = await saveProject(store, record);
    if (!saved) return this.list(project, dueAt);
    const before = new Set(coveredAmong(config, presentIn(earlier)).map(clusterKey));
    for (const cluster of coveredAmong(config, presentIn(saved)).map(clusterKey))
      if (!before.has(cluster)) log.info({ event: 'cluster-found', cluster }, `Now covering ${cluster}`);
    return this.#keep(project, saved);
  }

  async #merge({ value }: ProjectRecord, listing: Listing): Promise<KnownCluster[]> {
    const now = this.services.clock();
    const earlier = new Map(value.clusters.map((cluster) => [clusterKey(cluster), cluster]));
    const present = await Promise.all(
      listing.clusters
        .filter(({ isUp }) => isUp)
        .map(async ({ project, location, name, labels }) => {
          const cluster = { project, location, name, labels };
          const before = earlier.get(clusterKey(cluster));
          earlier.delete(clusterKey(cluster));
          return before && (await this.#wouldStrand(before, cluster)) ? before : cluster;
        }),
    );
    const absent = [...earlier.values()];
    const isUnheard = (cluster: KnownCluster) => cluster.goneAt === undefined && isMissing(listing, cluster);
    const gone = absent
      .filter((cluster) => !isUnheard(cluster))
      .map((cluster) => ({ ...cluster, goneAt: cluster.goneAt ?? now }))
      .filter(({ goneAt }) => now - goneAt < GONE_KEPT);
    return [...present, ...absent.filter(isUnheard), ...gone.slice(0, MAX_GONE)];
  }

  /** A change of labels waits until nothing is left to take back, if it would end the right to do so. */
  async #wouldStrand(before: KnownCluster, now: KnownCluster): Promise<boolean> {
    const { config, store } = this.services;
    const mayAct = (cluster: KnownCluster) =>
      cluster.goneAt === undefined && byPattern(config, cluster)?.mode === 'act';
    if (!mayAct(before) || mayAct(now)) return false;
    return (await loadIncidents(store, now, 'live')).some(({ value }) => value.actions.some(isUnderWay));
  }

  #keep(project: string, record: ProjectRecord): ProjectRecord {
    this.#records.set(project, { record, at: this.services.clock() });
    return record;
  }
}
