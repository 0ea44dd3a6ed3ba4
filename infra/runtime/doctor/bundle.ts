// What Cloud Logging holds about each drain that sent no signal, redacted for a bug report.
import { z } from 'zod';
import type { ClusterConfig, Config } from '../../../shared/config/config.js';
import { clusterKey } from '../../../shared/model/cluster.js';
import { countOf } from '../../../shared/model/text.js';
import { MINUTE } from '../../../shared/model/time.js';
import { parseEntry } from '../../../shared/parse/entries/index.js';
import type { Store } from '../../../shared/ports/store.js';
import { loadClusterState } from '../../../shared/records/cluster-state.js';
import type { GkeApi } from '../../gke/api.js';
import { attempt, ok, warn, type Check } from './check.js';
import { reachGoogle } from './reach.js';
import { redactor } from './redact.js';

const AROUND = 15 * MINUTE;
const MAX_ENTRIES = 300;
/** Cloud Logging may answer with empty pages while it searches. */
const MAX_PAGES = 10;
const SINK_FIX = 'Try the sink with --end-to-end.';
const NO_STATE_FIX = 'Run doctor without --bundle, which checks the store and the last sweep.';

const page = z.object({ entries: z.array(z.unknown()).default([]), nextPageToken: z.string().optional() });

/** Wider than the sink's filter, which may be what is wrong: whatever names the node. */
async function entriesAbout(logging: GkeApi, cluster: ClusterConfig, { node, at }: { node: string; at: number }) {
  const time = (offset: number) => JSON.stringify(new Date(at + offset).toISOString());
  const filter = [
    `resource.labels.cluster_name=${JSON.stringify(cluster.name)}`,
    `timestamp>=${time(-AROUND)} AND timestamp<=${time(AROUND)}`,
    '(log_id("cloudaudit.googleapis.com/activity") OR log_id("events") OR log_id("container.googleapis.com/cluster-autoscaler-visibility"))',
    'NOT protoPayload.methodName:("leases." OR ".status.")',
    JSON.stringify(node),
  ].join(' AND ');
  const entries: unknown[] = [];
  let pageToken: string | undefined;
  for (let pages = 0; pages < MAX_PAGES && entries.length < MAX_ENTRIES; pages += 1) {
    const request = { resourceNames: [`projects/${cluster.project}`], filter, pageSize: MAX_ENTRIES, pageToken };
    const answer = await logging.write('POST', 'entries:list', request, page);
    entries.push(...answer.entries);
    pageToken = answer.nextPageToken;
    if (!pageToken) break;
  }
  return { entries, isComplete: !pageToken };
}

export async function gatherBundle(config: Config, clusters: ClusterConfig[], store: Store) {
  const { logging } = reachGoogle(config);
  const redact = redactor();
  const drains: object[] = [];
  const checks: Check[] = [];
  for (const cluster of clusters) {
    const name = clusterKey(cluster);
    const { value: state, version } = await loadClusterState(store, cluster);
    if (version === undefined) checks.push(warn(name, 'not checked, since nothing is stored about it', NO_STATE_FIX));
    const drain = state.silence ?? state.unloggedDrain;
    if (!drain) continue;
    const fix = `Use credentials with roles/logging.viewer on ${cluster.project}.`;
    const gather = async () => {
      const { entries, isComplete } = await entriesAbout(logging, cluster, drain);
      drains.push({
        seenAt: new Date(drain.at).toISOString(),
        entries: entries.map((entry) => ({ readAs: parseEntry(entry).map(({ kind }) => kind), entry: redact(entry) })),
      });
      const read = entries.filter((entry) => parseEntry(entry).some(({ kind }) => kind === 'node-draining')).length;
      const detail = `log entries about ${drain.node}: ${entries.length}`;
      if (read > 0)
        return warn(name, `${detail}, with ${countOf(read, 'sign')} of its drain that never arrived`, SINK_FIX);
      return isComplete
        ? ok(name, `${detail}, and none that drainguard reads as a drain`)
        : warn(name, `${detail}, but the search did not finish, so its drain may be among the rest`, SINK_FIX);
    };
    checks.push(await attempt(name, () => fix, gather));
  }
  return { drains, checks };
}
