import { randomUUID } from 'node:crypto';
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test } from '@jest/globals';
import { openStore } from '../../../infra/runtime/stores.js';
import { firestoreStore } from '../../../infra/store/firestore.js';
import { memoryStore } from '../../../infra/store/memory.js';
import { DAY, HOUR } from '../../../shared/model/time.js';
import type { Store } from '../../../shared/ports/store.js';
import { startFirestore } from '../../sandbox/emulators.js';
import { PROJECT } from '../../sandbox/identities.js';
import { describeWith } from '../../support/needs.js';
import { until } from '../../support/wait.js';
import { runScript } from './run-script.js';
import { startRelay } from './tcp-relay.js';

const note = (body: string, ...tags: string[]) => ({ body, tags });

/** `emptied` gives the store with nothing in it. */
function keepsTheContract(emptied: () => Promise<Store>) {
  let store: Store;
  beforeEach(async () => {
    store = await emptied();
  });
  const idsTagged = async (tag: string, limit = 100) =>
    (await store.find('inbox', tag, limit)).map(({ id }) => id).sort();

  test('gives back what was put, and nothing for another id or collection', async () => {
    const document = { body: '{"text":"żółć 🚧"}', tags: ['a', 'b'], expiresAt: Date.now() + DAY };
    const version = await store.put('inbox', 'one', document, undefined);

    expect(await store.get('inbox', 'one')).toEqual({ ...document, id: 'one', version });
    expect(await store.get('inbox', 'two')).toBeUndefined();
    expect(await store.get('incidents', 'one')).toBeUndefined();
  });

  test('takes any text as an id', async () => {
    const ids = ['', '.', '..', 'a/b', 'a/b/c', '__name__', 'A', 'a', 'é 🚧', 'x'.repeat(5000)].sort();
    for (const id of ids) await store.put('inbox', id, note(id, 'all'), undefined);

    for (const id of ids) expect(await store.get('inbox', id)).toMatchObject({ id, body: id });
    expect(await idsTagged('all')).toEqual(ids);
  });

  test('refuses to create twice, and to write over a newer version', async () => {
    const first = await store.put('inbox', 'one', note('first'), undefined);
    const second = await store.put('inbox', 'one', note('second'), first);

    expect(await store.put('inbox', 'one', note('again'), undefined)).toBeUndefined();
    expect(await store.put('inbox', 'one', note('stale'), first)).toBeUndefined();
    expect(await store.get('inbox', 'one')).toMatchObject({ body: 'second', version: second });
  });

  test('gives a new version even to the same content', async () => {
    const first = await store.put('inbox', 'one', note('same'), undefined);
    const second = await store.put('inbox', 'one', note('same'), first);

    expect(second).toEqual(expect.any(String));
    expect(second).not.toBe(first);
  });

  test('honours no version from before a wipe', async () => {
    const old = await store.put('inbox', 'one', note('old'), undefined);
    store = await emptied();

    expect(await store.put('inbox', 'one', note('late'), old)).toBeUndefined();
    await store.put('inbox', 'one', note('new'), undefined);
    expect(await store.put('inbox', 'one', note('late'), old)).toBeUndefined();
  });

  test('lets exactly one of ten racing writers win, round after round', async () => {
    let version: string | undefined;
    for (let round = 0; round < 5; round++) {
      const writes = Array.from({ length: 10 }, (_, writer) =>
        store.put('clusters', 'lease', note(`${writer}`), version),
      );
      const results = await Promise.all(writes);

      expect(results.filter(Boolean)).toHaveLength(1);
      version = results.find(Boolean);
      expect(await store.get('clusters', 'lease')).toMatchObject({ body: `${results.indexOf(version)}`, version });
    }
  });

  test('finds by whole tag within one collection, up to the limit', async () => {
    await store.put('inbox', 'a', note('', 'live prod', 'x'), undefined);
    await store.put('inbox', 'b', note('', 'live prod'), undefined);
    await store.put('inbox', 'c', note('', 'live prod-2'), undefined);
    await store.put('messages', 'd', note('', 'live prod'), undefined);

    expect(await idsTagged('live prod')).toEqual(['a', 'b']);
    expect(await idsTagged('live prod', 1)).toHaveLength(1);
    expect(await idsTagged('live')).toEqual([]);
  });

  test('replaces the whole document, so that tags and the expiry can be taken off', async () => {
    await store.put('inbox', 'a', { ...note('', 'open'), expiresAt: Date.now() + DAY }, undefined);
    const [found] = await store.find('inbox', 'open', 1);
    const version = await store.put('inbox', 'a', note('done'), found.version);

    expect(await idsTagged('open')).toEqual([]);
    expect(await store.get('inbox', 'a')).toEqual({ id: 'a', body: 'done', tags: [], version });
  });

  test('shares no list with its callers', async () => {
    const document = note('', 'open');
    await store.put('inbox', 'a', document, undefined);
    document.tags.pop();
    (await store.get('inbox', 'a')).tags.pop();

    expect(await idsTagged('open')).toEqual(['a']);
  });

  test('holds 900,000 bytes, and refuses more without losing what it had', async () => {
    const body = 'é'.repeat(450_000);
    const version = await store.put('incidents', 'big', note(body), undefined);

    await expect(store.put('incidents', 'big', note(`${body}x`), version)).rejects.toMatchObject({ reason: 'denied' });
    expect((await store.get('incidents', 'big')).body === body).toBe(true);
  });
}

describe('the memory store', () => {
  keepsTheContract(() => openStore({ store: 'memory' }));

  test('sheds expired documents as others are written', async () => {
    let now = 0;
    const store = memoryStore(() => now);
    await store.put('inbox', 'brief', { ...note('', 'all'), expiresAt: HOUR }, undefined);
    await store.put('inbox', 'longer', { ...note('', 'all'), expiresAt: DAY }, undefined);
    await store.put('inbox', 'lasting', note('', 'all'), undefined);
    now = 2 * HOUR;
    await store.put('clusters', 'other', note(''), undefined);

    expect((await store.find('inbox', 'all', 10)).map(({ id }) => id)).toEqual(['longer', 'lasting']);
  });
});

describeWith('emulators', 'the Firestore store', () => {
  let emulator: Awaited<ReturnType<typeof startFirestore>>;
  let direct: Store;
  const cleanUps: (() => unknown)[] = [];

  beforeAll(async () => {
    emulator = await startFirestore();
    Object.assign(process.env, emulator.env);
    direct = await openStore({ store: 'firestore', database: 'drainguard' });
    await until('the first write', () => direct.put('inbox', randomUUID(), note(''), undefined));
  });
  afterEach(async () => {
    Object.assign(process.env, emulator.env);
    for (const cleanUp of cleanUps.splice(0)) await cleanUp();
  });
  afterAll(async () => {
    await direct?.close();
    await emulator?.stop();
  });

  keepsTheContract(async () => {
    await emulator.wipe({ database: 'drainguard' });
    return direct;
  });

  async function throughRelay(deadlineMilliseconds?: number) {
    const relay = await startRelay(emulator.host);
    process.env.FIRESTORE_EMULATOR_HOST = relay.host;
    const store = firestoreStore({ project: PROJECT, database: 'drainguard', deadlineMilliseconds });
    cleanUps.push(store.close, relay.stop);
    await until('a connection', () => store.find('inbox', 'any', 1));
    return { relay, store };
  }

  test('writes to the named database, with the expiry as a timestamp for a TTL policy', async () => {
    await direct.put('inbox', 'a/b', { ...note('text', 'open'), expiresAt: Date.UTC(2100, 0, 2) }, undefined);
    const list = async (database: string) =>
      JSON.parse(await emulator.call('GET', `/v1/projects/${PROJECT}/databases/${database}/documents/inbox`));

    expect((await list('drainguard')).documents).toMatchObject([
      { fields: { id: { stringValue: 'a/b' }, expireAt: { timestampValue: '2100-01-02T00:00:00Z' } } },
    ]);
    expect(await list('(default)')).toEqual({});
  });

  test('takes an id and a tag that were cut in the middle of a character', async () => {
    const cut = 'a🚧'.slice(0, 2);
    const version = await direct.put('inbox', cut, note('', cut), undefined);

    expect(await direct.find('inbox', cut, 1)).toMatchObject([{ id: 'a\uFFFD', version }]);
  });

  test('counts a write whose answer was lost, and whose retry collides with it, as a success', async () => {
    const { relay, store } = await throughRelay();
    relay.state.losingAnswers = true;
    const writing = store.put('clusters', 'lease', note('mine'), undefined);
    const landed = await until('the write', () => direct.get('clusters', 'lease'));
    relay.cut();

    expect(await writing).toBe(landed.version);
  });

  test('does not claim to know the fate of a write that another followed before its answer came', async () => {
    const { relay, store } = await throughRelay();
    relay.state.losingAnswers = true;
    const writing = store.put('clusters', 'lease', note('mine'), undefined);
    const landed = await until('the write', () => direct.get('clusters', 'lease'));
    await direct.put('clusters', 'lease', note('theirs'), landed.version);
    relay.cut();

    await expect(writing).rejects.toMatchObject({ reason: 'unavailable' });
    expect(await direct.get('clusters', 'lease')).toMatchObject({ body: 'theirs' });
  });

  test('gives up on a server that hangs, and works again when it is back', async () => {
    const { relay, store } = await throughRelay(1000);
    relay.state.losingAnswers = true;
    const calls = [store.get('inbox', 'a'), store.find('inbox', 'a', 1), store.put('inbox', 'b', note(''), undefined)];

    expect(await Promise.allSettled(calls)).toMatchObject(Array(3).fill({ reason: { reason: 'unavailable' } }));
    relay.cut();
    expect(await until('the store', () => store.find('inbox', 'a', 1))).toEqual([]);
  });

  test('leaves no retry behind after an outage, so that a command can end', async () => {
    const { relay } = await throughRelay();
    relay.state.refusing = true;
    const script = `
      const { openStore } = await import('./infra/runtime/stores.ts');
      const store = await openStore({ store: 'firestore' });
      const calls = [store.put('inbox', 'a', { body: '', tags: [] }), store.get('inbox', 'a'), store.find('inbox', 'a', 1)];
      console.log((await Promise.allSettled(calls)).map(({ reason }) => reason.reason).join());`;

    expect(await runScript(script, {})).toEqual({ status: 0, output: 'unavailable,unavailable,unavailable' });
  });

  test('lets a command end after a write, even without close', async () => {
    const script = `
      const { openStore } = await import('./infra/runtime/stores.ts');
      const store = await openStore({ store: 'firestore', database: 'drainguard' });
      await store.put('switches', 'stop', { body: 'stopped', tags: [] });`;

    expect(await runScript(script, {})).toEqual({ status: 0, output: '' });
    expect(await direct.get('switches', 'stop')).toMatchObject({ body: 'stopped' });
  });

  test('asks for a project when given only an emulator', async () => {
    delete process.env.GOOGLE_CLOUD_PROJECT;

    await expect(openStore({ store: 'firestore' })).rejects.toThrow(/set GOOGLE_CLOUD_PROJECT/);
  });
});
