// Names, once, each cluster that is not protected, with the fix.
import { randomUUID } from 'node:crypto';
import pLimit from 'p-limit';
import type { ClusterConfig } from '../../config/config.js';
import { defaultChannel, slackFor } from '../../config/routes.js';
import { clusterKey, type ClusterRef } from '../../model/cluster.js';
import { messageOf } from '../../model/failure.js';
import { Multimap } from '../../model/multimap.js';
import { listOf } from '../../model/text.js';
import { describeTime, MINUTE } from '../../model/time.js';
import type { Services } from '../../ports/services.js';
import { loadClusterState } from '../../records/cluster-state.js';
import { loadGap, saveGap, type GapCode, type GapRecord } from '../../records/gaps.js';
import { section } from '../../tell/blocks.js';
import { literal } from '../../tell/markup.js';

/** A zonal control plane is away during its upgrade, and a person who names a cluster applies its manifests next. */
const PATIENCE = 20 * MINUTE;
/** Two failures that are far apart, with few passes between them, do not show that every pass fails. */
const FAILURES_IN_A_ROW = 10;
const AT_A_TIME = 20;
const LINES_A_MESSAGE = 40;

const WORDING: Record<GapCode, { title: string; fix: string }> = {
  unlisted: {
    title: 'drainguard cannot list the clusters of this project, so it finds no new one',
    fix: 'Run `terraform apply`, which grants container.clusters.list, and check the id of the project.',
  },
  unmatched: {
    title: 'Not protected: no entry in `clusters` matches',
    fix: 'Add an entry or a pattern, or give the cluster the labels of a pattern. If it is left out on purpose, do nothing.',
  },
  unreadable: {
    title: 'Not protected: drainguard cannot read all that it needs',
    fix: 'For a missing permission, run `terraform apply` and apply the output `cluster_manifests`. Otherwise run `gcloud container clusters update CLUSTER --enable-dns-access`, or set `vpc_egress`. `drainguard doctor` checks each.',
  },
  failing: {
    title: "Not protected: drainguard's work on the cluster keeps failing",
    fix: 'Run `drainguard doctor`, and read the logs of drainguard-sweep. If an instance ran out of memory, raise `memory`. Otherwise report it as a bug.',
  },
  'no-rights': {
    title: 'Not fully protected: drainguard is to act, but lacks rights to write in the cluster',
    fix: 'Apply the output `cluster_manifests` there with `kubectl apply`, then run `drainguard doctor`.',
  },
  'log-silent': {
    title: 'A node was drained, and the log said nothing: drainguard reacts late',
    fix: 'Run `drainguard doctor --end-to-end` to try the sink. If that passes, `drainguard doctor --bundle FILE` writes the entries for a bug report.',
  },
};

interface Gap {
  code: GapCode;
  detail?: string;
}

export interface Verdict {
  subject: ClusterRef | { project: string };
  /** Absent if all is well. */
  gap?: Gap;
  /** Whether a gap must last before it is named. `once-well`: only where all has been well before. */
  patience: 'never' | 'once-well' | 'always';
  /** It has been seen too seldom to be named yet. */
  isDoubtful?: boolean;
}

const keyOf = ({ subject }: Verdict) => ('name' in subject ? clusterKey(subject) : subject.project);

/** Judges by what the sweep has just stored. It never throws. */
export async function reviewClusters(services: Services, clusters: ClusterConfig[]): Promise<void> {
  const verdicts = await pLimit(AT_A_TIME).map(clusters, (cluster) => judge(services, cluster).catch(failed(services)));
  await nameGaps(
    services,
    verdicts.filter((verdict) => verdict !== undefined),
  );
}

async function judge({ store, missingWrites }: Services, subject: ClusterConfig): Promise<Verdict | undefined> {
  if (subject.snapshot) return undefined;
  const {
    lastFullLookAt,
    failure,
    failures = 0,
    unreachable,
    silence,
  } = (await loadClusterState(store, subject)).value;
  if (failure !== undefined) {
    const isDoubtful = failures < FAILURES_IN_A_ROW;
    return { subject, patience: 'always', isDoubtful, gap: { code: 'failing', detail: failure } };
  }
  if (lastFullLookAt === undefined) return undefined;
  const patience = subject.foundBy ? 'once-well' : 'always';
  if (unreachable) return { subject, patience, gap: { code: 'unreadable', detail: unreachable.reason } };
  const missing = (await missingWrites(subject)).join(', ');
  if (missing) return { subject, patience, gap: { code: 'no-rights', detail: `it cannot ${missing}` } };
  if (!silence) return { subject, patience };
  const detail = `${silence.node}, ${describeTime(silence.at)}`;
  return { subject, patience: 'never', gap: { code: 'log-silent', detail } };
}

/** One message for each channel and kind of gap. It never throws: the next review says what this one could not. */
export async function nameGaps(services: Services, verdicts: Verdict[]): Promise<void> {
  const claims = await pLimit(AT_A_TIME).map(verdicts, (verdict) => claim(services, verdict).catch(failed(services)));
  const groups = Multimap.of(
    claims.filter((each) => each !== undefined),
    ({ channel, code }) => `${channel} ${code}`,
  );
  for (const group of groups.values())
    while (group.length > 0) await announce(services, group.splice(0, LINES_A_MESSAGE));
}

interface Claim extends Gap {
  subject: string;
  channel: string;
  /** What to store if Slack does not take the message. */
  unnamed: GapRecord;
}

async function announce(services: Services, claims: Claim[]): Promise<void> {
  const { chat, store, log } = services;
  const [first] = claims;
  if (!first) return;
  const { title, fix } = WORDING[first.code];
  const lines = claims.map(({ subject, detail }) =>
    section(`• *${literal(subject, 200)}*${detail ? `: ${literal(detail, 300)}` : ''}`),
  );
  const blocks = [section(`*${title}*`), ...lines, section(`Fix: ${fix}`)];
  const text = `${title}: ${listOf(claims.map(({ subject }) => literal(subject, 200)))}`;
  // First, so that a Slack that refuses cannot hide the gap from the log.
  for (const { code, subject } of claims) log.warn({ event: 'gap', code, subject }, title);
  try {
    await chat.post({ channel: first.channel, tag: randomUUID() }, { text, blocks });
  } catch (error) {
    failed(services)(error);
    await Promise.all(claims.map(({ unnamed }) => saveGap(store, unnamed).catch(failed(services))));
  }
}

/** Stores the verdict. Returns a claim if this instance is the one to name it. */
async function claim({ config, store, clock }: Services, verdict: Verdict): Promise<Claim | undefined> {
  const { subject, gap, patience, isDoubtful } = verdict;
  const record = await loadGap(store, keyOf(verdict));
  const { gap: known, wasEverWell } = record.value;
  const writtenAt = clock();
  if (!gap) {
    if (known || !wasEverWell) await saveGap(store, { ...record, value: { wasEverWell: true, writtenAt } });
    return undefined;
  }
  const isSame = known?.code === gap.code;
  const since = isSame ? known.since : writtenAt;
  const named = known?.named ?? [];
  // A cluster that lacks only rights has answered, so an outage there may be a blip too.
  const hasWorked = wasEverWell || named.includes('no-rights');
  const mustLast = patience === 'always' || (patience === 'once-well' && hasWorked);
  const isDue = !isDoubtful && !named.includes(gap.code) && (!mustLast || writtenAt - since >= PATIENCE);
  if (isSame && !isDue) return undefined;
  const valueWith = (isNamed: boolean) => ({
    gap: { code: gap.code, since, named: isNamed ? [...named, gap.code] : named },
    wasEverWell,
    writtenAt,
  });
  const saved = await saveGap(store, { ...record, value: valueWith(isDue) });
  if (!saved || !isDue) return undefined;
  const channel = defaultChannel('name' in subject ? slackFor(config.slack, subject) : config.slack);
  return { ...gap, subject: keyOf(verdict), channel, unnamed: { ...saved, value: valueWith(false) } };
}

const failed =
  ({ log }: Services) =>
  (error: unknown): undefined => {
    log.warn({ event: 'review-failed' }, `Could not tell which clusters are protected: ${messageOf(error)}`);
  };
