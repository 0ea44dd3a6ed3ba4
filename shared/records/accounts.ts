// An incident's account, in pages so that any number of workloads fits, and the summary that outlives it.
import { z } from 'zod';
import { accountSummary, summaryOf, type Account, type AccountSummary } from '../model/account.js';
import { clusterKey, type ClusterRef } from '../model/cluster.js';
import type { Incident } from '../model/incident.js';
import { accountIn, entry, ledgerNode, span, type Ledger } from '../model/ledger.js';
import { keyOf } from '../model/objects.js';
import { DAY } from '../model/time.js';
import type { Store } from '../ports/store.js';
import { load, loadTagged, save, type RecordType, type Versioned } from './record.js';

/** An entry with the longest names and texts takes 5 kB. */
const PAGE_SIZE = 150;

const page = z.object({
  incident: z.string(),
  openedAt: z.number(),
  entries: z.array(entry),
  nodes: z.array(ledgerNode),
  watched: z.array(span),
});
export type Page = Versioned<z.infer<typeof page>>;

const PAGES: RecordType<Page['value']> = {
  collection: 'accounts',
  schema: page,
  tags: ({ incident }) => [`page ${incident}`],
  // An incident is kept for 90 days after it closes, and a paused one can stay open for months.
  expiresAt: ({ openedAt }) => openedAt + 210 * DAY,
};

const SUMMARIES: RecordType<AccountSummary> = {
  collection: 'accounts',
  schema: accountSummary,
  tags: ({ cluster }) => [`summary ${clusterKey(cluster)}`],
  expiresAt: ({ openedAt, closedAt = openedAt }) => closedAt + 400 * DAY,
};

export const loadPages = (store: Store, incident: string): Promise<Page[]> =>
  loadTagged(store, PAGES, `page ${incident}`, 1000);

export const ledgerIn = (pages: Page[]): Ledger => ({
  entries: new Map(pages.flatMap(({ value }) => value.entries).map((each) => [keyOf(each), each])),
  nodes: new Map(pages.flatMap(({ value }) => value.nodes).map((each) => [each.name, each])),
  watched: pages.flatMap(({ value }) => value.watched),
});

/**
 * Whatever is on a page stays on it, so that a crash between two writes loses and repeats nothing. `watched` changes
 * at every pass, and has a page of its own. It comes last: it says that the entries have all that was seen.
 */
function layOut({ id, openedAt }: Incident, ledger: Ledger, stored: Page[]): Page[] {
  const left = { entries: new Map(ledger.entries), nodes: new Map(ledger.nodes) };
  const takeFrom = <T>(from: Map<string, T>, keys: string[]) =>
    keys.flatMap((key) => {
      const value = from.get(key);
      return from.delete(key) && value ? [value] : [];
    });
  const byId = new Map(stored.map((each) => [each.id, each]));
  const pageNamed = (name: number | string): Page => {
    const { version, value } = byId.get(`${id} ${name}`) ?? {};
    const entries = takeFrom(left.entries, value?.entries.map(keyOf) ?? []);
    const nodes = takeFrom(left.nodes, value?.nodes.map((node) => node.name) ?? []);
    return { id: `${id} ${name}`, version, value: { incident: id, openedAt, entries, nodes, watched: [] } };
  };
  // A damaged page that was set aside leaves a hole in the numbers.
  const count = Math.max(0, ...stored.map((each) => Number(each.id.slice(id.length)) + 1 || 0));
  const pages = Array.from({ length: count }, (_, index) => pageNamed(index));
  for (let index = 0; left.entries.size + left.nodes.size > 0; index++) {
    const { entries, nodes } = (pages[index] ??= pageNamed(index)).value;
    entries.push(...takeFrom(left.entries, [...left.entries.keys()].slice(0, PAGE_SIZE - entries.length)));
    nodes.push(...takeFrom(left.nodes, [...left.nodes.keys()].slice(0, PAGE_SIZE - nodes.length)));
  }
  const last = pageNamed('watched');
  return [...pages, { ...last, value: { ...last.value, watched: ledger.watched } }];
}

/** As it is stored: without undefined fields, and in the schema's order. */
const textOf = <T>(schema: z.ZodType<T>, value: T | undefined) => value && JSON.stringify(schema.parse(value));

/** Writes the pages that have changed. Returns them all, or undefined if someone else has written one. */
export async function savePages(store: Store, incident: Incident, ledger: Ledger, stored: Page[]) {
  const before = new Map(stored.map(({ id, value }) => [id, textOf(page, value)]));
  const saveOne = async (each: Page) =>
    before.get(each.id) === textOf(page, each.value) ? each : save(store, PAGES, each);
  const pages = layOut(incident, ledger, stored);
  const saved = await Promise.all(pages.slice(0, -1).map(saveOne));
  if (saved.includes(undefined)) return undefined;
  saved.push(...(await Promise.all(pages.slice(-1).map(saveOne))));
  return saved.every((each) => each !== undefined) ? saved : undefined;
}

export async function saveSummary(store: Store, incident: Incident, account: Account): Promise<void> {
  const id = `${incident.id} summary`;
  const [before, value] = [await load(store, SUMMARIES, id), summaryOf(incident, account)];
  if (textOf(accountSummary, before?.value) !== textOf(accountSummary, value))
    await save(store, SUMMARIES, { id, value, version: before?.version });
}

/** It is empty for an incident in which no node went, and for one that the first release stored. */
export const loadAccount = async (store: Store, incident: string): Promise<Account> =>
  accountIn(ledgerIn(await loadPages(store, incident)));

/** Oldest first. */
export async function loadSummaries(store: Store, cluster: ClusterRef): Promise<AccountSummary[]> {
  const records = await loadTagged(store, SUMMARIES, `summary ${clusterKey(cluster)}`, 5000);
  return records.map(({ value }) => value).sort((a, b) => a.openedAt - b.openedAt);
}
