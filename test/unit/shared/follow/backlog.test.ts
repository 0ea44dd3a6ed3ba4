import { expect, test } from '@jest/globals';
import { Backlog } from '../../../../shared/follow/backlog.js';

/** A minute of this news every 10 ms, in a cluster where a pass takes 100 ms for a part and 3 s for the whole. */
function storm(news) {
  const backlog = new Backlog();
  const batches = [];
  for (let now = 0; now < 60_000; now += 10) {
    backlog.add(news(now));
    if (now < backlog.dueAt) continue;
    const batch = backlog.take(now);
    const took = batch.namespaces === 'all' ? 3000 : 100;
    now += took;
    backlog.rest(batch, now, took);
    batches.push(batch);
  }
  return batches;
}

test('in a storm of changes, a large cluster is read whole for a fifth of the time at most', () => {
  const batches = storm((now) => ({ urgency: 'soon', namespace: `team-${now}` }));
  const parts = batches.filter(({ namespaces }) => namespaces !== 'all');
  expect(batches.length - parts.length).toBe(4);
  expect(parts.length).toBeLessThan(60 * 4);
  expect(Math.max(...parts.map(({ namespaces }) => namespaces.length))).toBe(20);
});

test('a cordon waits for no rest, nor for the whole cluster to be read', () => {
  const backlog = new Backlog();
  backlog.add({ urgency: 'later' });
  backlog.rest(backlog.take(0), 3000, 3000);
  backlog.add({ urgency: 'now' });
  expect(backlog.dueAt).toBe(0);
  expect(backlog.take(60_000).namespaces).toEqual([]);
  expect(backlog.take(60_001).namespaces).toBe('all');
});

test('a look at the whole is to come after a look at a part, but not after itself or a heartbeat', () => {
  const backlog = new Backlog();
  backlog.add({ urgency: 'now', namespace: 'shop' });
  const wakes = [0, 1, 15_001].map((now) => [backlog.take(now).namespaces, backlog.isWholeToCome]);
  expect(wakes).toEqual([
    [['shop'], true],
    ['all', false],
    [[], false],
  ]);
});

test('a report claims no time whose sightings it has left for the next', () => {
  const backlog = new Backlog();
  for (let at = 0; at < 1500; at++) backlog.add({ sighting: { of: 'node', at, name: 'a', change: 'gone' } });
  backlog.heard('nodes', 2001);
  backlog.heard('pods', 2001);
  const batches = [backlog.take(2000), backlog.take(2001)];
  expect(batches.map(({ until, sightings }) => [until, sightings.length])).toEqual([
    [1000, 1000],
    [2001, 500],
  ]);
});

test.each([
  ['both are heard', 58_000, 59_000, 59_000],
  ['the watch of pods is silent', 59_000, 20_000, 20_000],
  ['the watch of nodes is silent', 20_000, 59_000, 25_000],
])('a report claims no time in which a watch may have been cut: %s', (_, nodes, pods, until) => {
  const backlog = new Backlog();
  backlog.heard('nodes', nodes);
  backlog.heard('pods', pods);
  expect(backlog.take(60_000).until).toBe(until);
});

test('once the watches have been heard past a pass that had news, one more report says so', () => {
  const backlog = new Backlog();
  const hearAt = (at) => ['nodes', 'pods'].forEach((resource) => backlog.heard(resource, at));
  const passAt = (at) => backlog.rest(backlog.take(at), at + 100, 100);
  backlog.add({ urgency: 'later', sighting: { of: 'node', at: 0, name: 'a', change: 'gone' } });
  passAt(0);
  hearAt(50);
  expect(backlog.dueAt).toBe(15_000);
  hearAt(3000);
  expect(backlog.dueAt).toBeLessThan(3000);
  passAt(3000);
  hearAt(6000);
  expect(backlog.dueAt).toBe(18_000);
});
