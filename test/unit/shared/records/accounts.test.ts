import { expect, test } from '@jest/globals';
import { memoryStore } from '../../../../infra/store/memory.js';
import { emptyLedger } from '../../../../shared/model/ledger.js';
import { DAY } from '../../../../shared/model/time.js';
import { entryFor } from '../../../../shared/plan/account/entries.js';
import {
  ledgerIn,
  loadAccount,
  loadPages,
  loadSummaries,
  savePages,
  saveSummary,
} from '../../../../shared/records/accounts.js';

const NOW = Date.now();
const cluster = { project: 'p', location: 'l', name: 'c' };
const incident = { id: 'upgrade-1', kind: 'upgrade', cluster, mode: 'act', openedAt: NOW, closedAt: NOW };

/** Every name and list is as long as it can be. */
function largest(count) {
  const ledger = emptyLedger();
  const reason = { code: 'volume', text: 'é'.repeat(300) };
  const nodes = Array.from({ length: 9 }, (_, index) => String(index).padEnd(63, 'n'));
  for (let index = 0; index < count; index++) {
    const [name, namespace] = [253, 63].map((length) => String(index).padEnd(length, 'x'));
    const entry = entryFor(ledger, { kind: 'StatefulSet', namespace, name }, NOW);
    const outages = Array(10).fill({ kind: 'no-majority', from: NOW, to: NOW });
    Object.assign(entry, { outcome: 'lost', darkSeconds: 10, wouldSave: 'never', team: namespace, reason, outages });
    const threats = nodes.slice(0, 5).map((node) => ({ node, help: 'guarded' }));
    const pods = nodes.map((node) => node.slice(0, 12));
    Object.assign(entry.evidence, {
      hasMetDrain: true,
      nodes,
      threats,
      pods,
      prospect: { reason, wouldSave: 'never' },
    });
    ledger.nodes.set(namespace, { name: namespace, drainingAt: NOW, closedAt: NOW, endedAt: NOW });
  }
  return ledger;
}

test('2,000 workloads are stored whole, and their summary is kept for 400 days', async () => {
  const store = memoryStore();
  await savePages(store, incident, largest(2000), []);
  const account = await loadAccount(store, incident.id);
  expect([account.workloads.length, account.nodes.length]).toEqual([2000, 2000]);

  await saveSummary(store, incident, account);
  const [{ totals, groups }] = await loadSummaries(store, cluster);
  expect(totals).toMatchObject({ outcomes: { lost: 2000 }, darkSeconds: 20_000 });
  expect(groups.reduce((sum, group) => sum + group.totals.outcomes.lost, 0)).toBe(2000);
  expect((await store.get('accounts', 'upgrade-1 summary')).expiresAt).toBe(NOW + 400 * DAY);
});

test('a change rewrites only its own page, and a removal moves no other entry', async () => {
  const store = memoryStore();
  await savePages(store, incident, largest(400), []);
  const before = await loadPages(store, incident.id);
  const ledger = ledgerIn(before);
  ledger.entries.delete([...ledger.entries.keys()][0]);
  const after = await savePages(store, incident, ledger, before);
  const versions = new Set(before.map(({ version }) => version));
  expect(after.filter(({ version }) => !versions.has(version))).toHaveLength(1);
  expect((await loadAccount(store, incident.id)).workloads).toHaveLength(399);
});

test('a writer that loses a page does not record that it was watching', async () => {
  const store = memoryStore();
  const stale = await savePages(store, incident, largest(1), []);
  await savePages(store, incident, largest(2), stale);

  const late = { ...largest(3), watched: [{ from: NOW, to: NOW + 1000 }] };
  expect(await savePages(store, incident, late, stale)).toBeUndefined();
  expect(ledgerIn(await loadPages(store, incident.id)).watched).toEqual([]);
});
