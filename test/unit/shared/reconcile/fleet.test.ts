import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { snapshotCluster } from '../../../../infra/kubernetes/snapshot.js';
import { openServices } from '../../../../infra/runtime/services.js';
import { parseConfig } from '../../../../shared/config/config.js';
import { OutsideError } from '../../../../shared/model/failure.js';
import { MINUTE } from '../../../../shared/model/time.js';
import { Discovery } from '../../../../shared/reconcile/fleet/discovery.js';
import { Sweeper } from '../../../../shared/reconcile/fleet/sweeper.js';
import { Lease } from '../../../../shared/reconcile/lease.js';
import { reconciler } from '../../../../shared/reconcile/reconcile.js';
import { PROD, START } from '../../../fixtures/incidents.js';

const config = parseConfig(JSON.stringify({ mode: 'act', clusters: [{ ...PROD, name: '*' }] }), 'the test');
const dump = snapshotCluster(readFileSync('examples/observe/cluster.yaml', 'utf8'), 'the example');

/** Idle clusters. `faults` breaks them all, and `reads` notes the deeper reads of each minute. */
async function startFleet(size: number) {
  const quiet = () => undefined;
  const [posts, reads, batches, warnings] = [[], [], [], []];
  const faults = { connect: undefined, list: undefined, missing: [], chat: undefined };
  let minute = 0;
  const note = (kind, name, answer) => (reads.push({ kind, name, minute }), answer);
  const clusters = Array.from({ length: size }, (_, index) => ({ ...PROD, name: `c${index}`, labels: {}, isUp: true }));
  const warn = (fields) => void warnings.push(fields);
  async function post({ channel }, { blocks }) {
    if (faults.chat) throw faults.chat;
    return { channel, ts: String(posts.push(JSON.stringify(blocks))) };
  }
  const services = {
    ...(await openServices(config, undefined, { log: { debug: quiet, info: quiet, warn, error: quiet } })),
    clock: () => START + minute * MINUTE,
    chat: { post },
    listClusters: async () => ({ clusters, missingZones: [] }),
    publishBatches: async (published) => void batches.push(...published),
    missingWrites: async ({ name }) => note('rights', name, faults.missing),
    async connect({ name }) {
      if (faults.connect) throw faults.connect;
      async function list(resource, query) {
        if (faults.list) throw faults.list;
        if (resource === 'pods' && query.hasLabel) note('marks', name, []);
        return dump.list(resource, query);
      }
      const gke = { operations: async () => [], cluster: async () => note('upgrades', name, { pools: [] }) };
      return { cluster: { ...dump, list }, gke };
    },
  };
  const discovery = new Discovery(services);
  const sweeper = new Sweeper(services, discovery, reconciler(services));
  async function sweepFor(minutes: number, before = async () => undefined) {
    for (const end = minute + minutes; minute < end; minute++) {
      await before();
      await sweeper.sweep();
      for (const batch of batches.splice(0)) await sweeper.sweepBatch(batch);
    }
  }
  const abandonLease = async () => void (await Lease.take(services, (await discovery.all())[0]));
  const skip = (minutes: number) => void (minute += minutes);
  return { faults, posts, reads, warnings, sweepFor, skip, abandonLease };
}

test('a gap is in the log although Slack refuses its message', async () => {
  const { faults, posts, warnings, sweepFor } = await startFleet(1);
  faults.missing = ['patch pods'];
  faults.chat = new OutsideError('forbidden', 'invalid_auth');
  await sweepFor(30);
  expect(posts).toEqual([]);
  expect(warnings).toContainEqual({ event: 'gap', code: 'no-rights', subject: expect.stringContaining('/c0') });
});

test('a cluster whose passes keep throwing is named once, and again only after it has been well', async () => {
  const { faults, posts, sweepFor } = await startFleet(1);
  faults.connect = new TypeError('no such property');
  await sweepFor(20);
  expect(posts).toEqual([]);
  await sweepFor(60);
  expect(posts).toEqual([expect.stringMatching(/keeps failing.*c0.*no such property.*Fix: .*doctor/)]);

  faults.connect = undefined;
  await sweepFor(30);
  expect(posts).toHaveLength(1);
  faults.connect = new TypeError('another');
  await sweepFor(25);
  expect(posts).toHaveLength(2);
});

test('two failed passes an hour apart are not enough', async () => {
  const { faults, posts, sweepFor, skip } = await startFleet(1);
  faults.connect = new TypeError('no such property');
  await sweepFor(1);
  skip(60);
  await sweepFor(1);
  expect(posts).toEqual([]);
});

test('a cluster is named too if its passes die before they let go', async () => {
  const { posts, sweepFor, abandonLease } = await startFleet(1);
  await sweepFor(1);
  await sweepFor(40, abandonLease);
  expect(posts).toEqual([expect.stringMatching(/keeps failing.*out of memory/)]);
});

test('missing rights are not named again after an outage, which is named only if it lasts', async () => {
  const { faults, posts, sweepFor } = await startFleet(1);
  faults.missing = ['patch pods'];
  await sweepFor(5);
  for (const minutes of [10, 30]) {
    faults.list = new OutsideError('unavailable', `away for ${minutes} minutes`);
    await sweepFor(minutes);
    faults.list = undefined;
    await sweepFor(30);
  }
  expect(posts).toEqual([/lacks rights.*it cannot patch pods/, /away for 30/].map((it) => expect.stringMatching(it)));
});

test("a large fleet's deeper reads reach every cluster in time, and never crowd one minute", async () => {
  const { reads, sweepFor } = await startFleet(100);
  await sweepFor(15);
  const minutesOf = (kind, name) =>
    reads.filter((read) => read.kind === kind && (!name || read.name === name)).map(({ minute }) => minute);
  for (const [kind, after] of Object.entries({ rights: [0, 5, 10], marks: [0, 10], upgrades: [0] })) {
    for (let index = 0; index < 100; index++) {
      const [first] = minutesOf(kind, `c${index}`);
      expect([first < 5, minutesOf(kind, `c${index}`)]).toEqual([true, after.map((minutes) => first + minutes)]);
    }
    const all = minutesOf(kind, undefined);
    expect(Math.max(...all.map((minute) => all.filter((each) => each === minute).length))).toBeLessThan(30);
  }
});
