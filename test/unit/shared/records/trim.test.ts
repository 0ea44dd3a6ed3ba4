import { randomUUID } from 'node:crypto';
import { expect, test } from '@jest/globals';
import { memoryStore } from '../../../../infra/store/memory.js';
import { MAX_PENDING } from '../../../../shared/plan/approvals.js';
import { loadIncident, saveIncident } from '../../../../shared/records/incidents.js';
import { trim } from '../../../../shared/records/trim.js';
import { anAction, anApproval, anIncident } from '../../../fixtures/incidents.js';

const many = (count, build, fields) =>
  Array.from({ length: count }, (_, index) => {
    const subject = { kind: 'Deployment', namespace: 'team-settlement', name: `payments-reconciliation-api-${index}` };
    return build({ id: `${fields.state}-${index}`, key: `${fields.state} ${subject.name}`, subject, ...fields });
  });
const inState = (entries, wanted) => entries.filter(({ state }) => state === wanted);

async function stored(fields) {
  const [store, value] = [memoryStore(), anIncident(fields)];
  trim(value);
  await saveIncident(store, { id: value.id, value, version: undefined });
  return { store, incident: (await loadIncident(store, value.id)).value };
}

const crowded = () => ({
  actions: many(1000, anAction, { name: 'guard', state: 'active' }),
  approvals: many(1500, anApproval, { state: 'approved', question: 'Two copies would run for a while. '.repeat(8) }),
});

test('what is under way or approved is stored whole, although it is more than a document holds', async () => {
  const { incident } = await stored(crowded());
  expect(JSON.stringify(incident).length).toBeGreaterThan(2 ** 20);
  expect([incident.actions.length, incident.approvals.length]).toEqual([1000, 1500]);
});

test('as many questions as may be pending fit in a document, beside a thousand guards', async () => {
  const approvals = Array.from({ length: MAX_PENDING }, () => {
    const [id, targetUid, name] = [randomUUID(), randomUUID(), `payments-api-${randomUUID().slice(0, 13)}`];
    const subject = { kind: 'Deployment', namespace: `team-${randomUUID().slice(0, 4)}`, name };
    const question = `Move ${name} off node-${randomUUID().slice(0, 4)}? ${'Two copies would run for a while. '.repeat(8)}`;
    return anApproval({ id, targetUid, key: `ahead ${targetUid}`, subject, question });
  });
  const { store, incident } = await stored({ ...crowded(), approvals });
  expect(incident.approvals).toHaveLength(MAX_PENDING);
  expect((await store.get('incidents', incident.id)).body.length).toBeLessThan(800_000);
});

test('a compressed document that is cut short counts as damaged', async () => {
  const { store, incident } = await stored(crowded());
  const { body, version } = await store.get('incidents', incident.id);
  await store.put('incidents', incident.id, { body: `${body.slice(0, 1000)}"}`, tags: [] }, version);
  await expect(loadIncident(store, incident.id)).rejects.toThrow('is damaged');
});

test('a denied guard and a "no" are remembered, however much has been done since', async () => {
  const { incident } = await stored({
    actions: ['denied', 'done'].flatMap((state) => many(1000, anAction, { name: 'guard', state })),
    approvals: ['rejected', 'used'].flatMap((state) => many(300, anApproval, { state })),
  });
  expect(inState(incident.actions, 'denied')).toHaveLength(1000);
  expect(inState(incident.actions, 'done')).toHaveLength(400);
  expect(inState(incident.approvals, 'rejected')).toHaveLength(300);
});

test('answered questions keep their places, and a "no" outlasts any number that expired', async () => {
  const approvals = Object.entries({ rejected: 1, used: 1000, expired: 6000 }).flatMap(([state, count]) =>
    many(count, anApproval, { state }),
  );
  const { incident } = await stored({ approvals });
  expect(incident.approvals.slice(0, 1001)).toEqual(approvals.slice(0, 1001));
  expect(incident.approvals).toHaveLength(6001);
});
