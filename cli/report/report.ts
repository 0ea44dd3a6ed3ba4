import pLimit from 'p-limit';
import type { Account } from '../../shared/model/account.js';
import type { ClusterRef } from '../../shared/model/cluster.js';
import { UsageError } from '../../shared/model/failure.js';
import { incident as incidentSchema, type Incident } from '../../shared/model/incident.js';
import { clip, printable } from '../../shared/model/text.js';
import type { Store } from '../../shared/ports/store.js';
import { loadAccount, loadSummaries } from '../../shared/records/accounts.js';
import { loadIncident, loadIncidents } from '../../shared/records/incidents.js';
import { loadTold } from '../../shared/tell/view.js';
import { printNote } from '../output/terminal.js';
import type { ReportOptions } from './options.js';
import { accountCsv, incidentTables } from './incident-tables.js';
import { overviewOf, overviewTable } from './overview.js';
import { incidentPage } from './pages/incident-page.js';
import { periodPage } from './pages/period-page.js';
import { periodCsv, periodTables } from './period-tables.js';
import { periodOf, type Period } from './period.js';
import { publicIncident } from './public-incident.js';
import { parseSince } from './since.js';
import { caveatsOf } from './words.js';

const ACCOUNTS_AT_A_TIME = 8;

/** In the model, a number under a key of this shape is a time. People and `jq` get ISO 8601. */
const TIME_KEY = /^(at|since|until|neededBy|from|to)$|(At|Since)$/;

function asJson(value: unknown): string {
  const withDates = (key: string, field: unknown) =>
    typeof field === 'number' && TIME_KEY.test(key) ? new Date(field).toISOString() : field;
  return `${JSON.stringify(value, withDates, 2)}\n`;
}

const OF_INCIDENT: Record<ReportOptions['output'], (incident: Incident, account: Account) => string> = {
  table: incidentTables,
  json: (incident, { workloads, nodes }) => asJson({ incident: publicIncident(incident), workloads, nodes }),
  csv: (_, account) => accountCsv(account),
  html: incidentPage,
};

const OF_PERIOD: Record<ReportOptions['output'], (period: Period, notes: string[]) => string> = {
  table: periodTables,
  json: (period, notes) => asJson({ ...period, notes }),
  csv: periodCsv,
  html: periodPage,
};

async function reportIncident(store: Store, id: string, { output, since, by }: ReportOptions): Promise<string> {
  if ((since ?? by) !== undefined)
    throw new UsageError('--since and --by add up many incidents. Leave them out, or leave the id out.');
  const record = await loadIncident(store, id);
  if (!record) {
    throw new UsageError(`There is no incident "${printable(clip(id, 200))}". Leave the id out to list the incidents.`);
  }
  // Parsing drops the store's own bookkeeping.
  return OF_INCIDENT[output](incidentSchema.parse(record.value), await loadAccount(store, id));
}

async function incidentsOf(store: Store, clusters: ClusterRef[]): Promise<Incident[]> {
  const records = await Promise.all(clusters.map((cluster) => loadIncidents(store, cluster, 'all')));
  return records.flat().map(({ value }) => value);
}

async function reportPeriod(store: Store, clusters: ClusterRef[], options: ReportOptions, until: number) {
  const since = parseSince(options.since ?? '90d', until);
  const [summaries, incidents] = await Promise.all([
    Promise.all(clusters.map((cluster) => loadSummaries(store, cluster))),
    incidentsOf(store, clusters),
  ]);
  const period = periodOf(summaries.flat(), { since, until, by: options.by ?? 'cluster' });
  const uncounted = incidents.filter(
    ({ totals, losses, summary, closedAt = until }) =>
      !totals && closedAt >= since && losses.length + (summary?.saved.length ?? 0) > 0,
  );
  return OF_PERIOD[options.output](period, caveatsOf(period, uncounted.length));
}

export async function report(
  source: Store,
  clusters: ClusterRef[],
  id: string | undefined,
  options: ReportOptions,
  now = Date.now(),
): Promise<string> {
  const onDamaged: Store['onDamaged'] = (collection, document) => {
    const what = collection === 'incidents' ? 'Incident' : 'Account';
    printNote(`${what} ${document.id} is damaged, and is left out.`);
    return Promise.resolve();
  };
  const store = { ...source, onDamaged };
  if (id !== undefined) return reportIncident(store, id, options);
  const { since, by, output } = options;
  if ((since ?? by) !== undefined || output === 'csv' || output === 'html')
    return reportPeriod(store, clusters, options, now);
  // Only the account can say which of an incident's own losses its totals already count.
  const told = await pLimit(ACCOUNTS_AT_A_TIME).map(await incidentsOf(store, clusters), (incident) =>
    incident.losses.length > 0 ? loadTold(store, incident) : { ...incident, workloads: [] },
  );
  const incidents = told.map(overviewOf).sort((a, b) => b.openedAt - a.openedAt);
  return output === 'json' ? asJson({ incidents }) : overviewTable(incidents);
}
