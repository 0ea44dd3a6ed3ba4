import pLimit from 'p-limit';
import type { ClusterConfig } from '../../config/config.js';
import { clusterKey } from '../../model/cluster.js';
import { isOpen } from '../../model/incident.js';
import { countOf, listOf } from '../../model/text.js';
import type { Store } from '../../ports/store.js';
import { loadClusterState, type ClusterState } from '../../records/cluster-state.js';
import { loadIncidents } from '../../records/incidents.js';
import { readStop } from '../../records/switches.js';
import { titleOf, troublesOf } from '../../tell/headline.js';
import { date, literal, person } from '../../tell/markup.js';
import { loadTold } from '../../tell/view.js';

const MAX_INCIDENTS = 5;
const CLUSTERS_AT_A_TIME = 50;
/** Slack advises keeping a message's text under 4,000 characters. */
const LENGTH = 3700;

const MAX_POOLS = 8;

function dueNext(state: ClusterState): string[] {
  const due = (state.dueNext?.pools ?? [])
    .toSorted((a, b) => (a.startsAt ?? Number.MAX_VALUE) - (b.startsAt ?? Number.MAX_VALUE))
    .flatMap(({ pool, version, startsAt }) => {
      const when = startsAt === undefined ? '' : ` from ${date(startsAt)}`;
      return version === undefined ? [] : [`${literal(pool, 60)} to ${literal(version, 60)}${when}`];
    });
  return due.length > 0 ? [`• Due next: ${listOf(due, MAX_POOLS)}`] : [];
}

async function clusterStatus(store: Store, cluster: ClusterConfig) {
  const [stop, { value: state }, records] = await Promise.all([
    readStop(store, cluster),
    loadClusterState(store, cluster),
    loadIncidents(store, cluster, 'live'),
  ]);
  const open = records.map(({ value }) => value).filter(isOpen);
  const told = await Promise.all(open.slice(-MAX_INCIDENTS).map((incident) => loadTold(store, incident)));
  const facts = [
    `${cluster.mode} mode`,
    ...(stop ? [`*stopped* by ${person(stop.by)} ${date(stop.at)}`] : []),
    state.lastSweepAt === undefined ? 'never swept' : `last swept ${date(state.lastSweepAt)}`,
    countOf(open.length, 'open incident'),
  ];
  const { unreachable, failure } = state;
  const lines = [
    `*${literal(clusterKey(cluster), 200)}*: ${facts.join(', ')}`,
    ...(unreachable ? [`• *Unreachable* since ${date(unreachable.since)}: ${literal(unreachable.reason, 200)}`] : []),
    ...(failure === undefined ? [] : [`• *The last pass failed*: ${literal(failure, 200)}`]),
    ...told.map((incident) => `• ${[titleOf(incident), ...troublesOf(incident)].join(', ')}`),
  ];
  return { text: [...lines, ...dueNext(state)].join('\n'), quiet: !stop && lines.length === 1 };
}

/** From the store alone. In a fleet too large for one reply, the quiet clusters are left out first. */
export async function describeStatus(store: Store, clusters: ClusterConfig[]): Promise<string> {
  if (clusters.length === 0) return 'No cluster matches the configuration yet.';
  const all = await pLimit(CLUSTERS_AT_A_TIME).map(clusters, (cluster) => clusterStatus(store, cluster));
  const shown: string[] = [];
  for (const { text } of all.toSorted((a, b) => Number(a.quiet) - Number(b.quiet))) {
    if ([...shown, text].join('\n').length > LENGTH) break;
    shown.push(text);
  }
  const leftOut = all.length - shown.length;
  if (leftOut > 0) shown.push(`${countOf(leftOut, 'more cluster')} not shown. Try \`/drainguard status CLUSTER\`.`);
  return shown.join('\n');
}
