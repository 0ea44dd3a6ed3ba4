import { describe, expect, test } from '@jest/globals';
import { node } from '../../../../sandbox/nodes.js';
import { budget, deployment, service, statefulSet } from '../../../../sandbox/workloads.js';
import { draining, SECOND, step, upgrade, upgraded } from '../../../../support/step.js';
import { NOW, podStatus, running } from '../../../../support/world.js';

const at = (seconds) => new Date(NOW + seconds * SECOND);
const BALANCED = [budget('web'), service('web', { loadBalancer: true })];
const UNBUDGETED = [service('web', { loadBalancer: true })];
const PLAIN = [service('web')];

/** Each time is in seconds from the first pass. */
const pod = (uid, { made, ready = undefined, evicted = undefined, grace = 30 }) => ({
  metadata: {
    uid,
    name: `web-${uid}`,
    creationTimestamp: at(made),
    ...(evicted !== undefined && { deletionTimestamp: at(evicted + grace), deletionGracePeriodSeconds: grace }),
  },
  status: podStatus(ready !== undefined, { secondsAgo: -(ready ?? made) }),
});
const OLD = { made: -600, ready: -600 };

/** The harms of the first pass's risks, and of the losses that the next pass finds 70 s later, with node `a` in drain. */
async function judge({ others, before, after, build = deployment, stored = (incidents) => incidents }) {
  const moment = (nodeA, pods) => {
    const on = Object.keys(pods).map((uid) => (uid.startsWith('old') ? 'a' : 'new'));
    const changes = Object.entries(pods).map(([uid, times]) => pod(uid, times));
    const objects = [nodeA, node('b'), upgraded('new'), running('web', { on }, changes, build), others];
    return { objects, gke: upgrade(), config: { mode: 'observe', timing: { settle: '1m' } } };
  };
  const first = await step(moment(node('a'), before));
  const next = await step({ ...moment(draining('a'), after), incidents: stored(first.incidents), after: 70 * SECOND });
  const harms = (list) => list.map(({ harm }) => harm);
  return { risks: harms(first.incidents[0].risks), losses: harms(next.losses) };
}

describe('the other pod behind a load balancer settles at 31 s, between two passes', () => {
  const other = { made: -40, ready: -30 };
  const before = { old: OLD, other };

  test.each([
    ['evicted after that, and still stopping', { old: { ...OLD, evicted: 31 }, other }, []],
    ['evicted a second too soon, and still stopping', { old: { ...OLD, evicted: 30 }, other }, ['gap']],
    ['gone, and replaced after that', { other, next: { made: 31 } }, []],
    ['gone, and replaced a second too soon', { other, next: { made: 30 } }, ['gap']],
    ['gone too soon, and a further pod came later', { other, next: { made: 5 }, more: { made: 60 } }, ['gap']],
    ['gone, with nothing to show when', { other }, ['gap']],
  ])('the old pod is %s', async (_, after, losses) => {
    expect(await judge({ others: BALANCED, before, after })).toEqual({ risks: ['gap'], losses });
  });

  test("a StatefulSet's replacement waits for the old pod to stop, so it shows nothing", async () => {
    const after = { other, next: { made: 35 } };
    expect(await judge({ others: BALANCED, before, after, build: statefulSet })).toEqual({
      risks: ['gap'],
      losses: ['gap'],
    });
  });

  test('a risk that the first release stored, whose pod is gone, is still a loss', async () => {
    const stored = (incidents) =>
      incidents.map((each) => ({ ...each, risks: each.risks.map((risk) => ({ ...risk, newestPodAt: undefined })) }));
    const after = { other, next: { made: 31 } };
    expect(await judge({ others: BALANCED, before, after, stored })).toEqual({ risks: ['gap'], losses: ['gap'] });
  });
});

describe('the other pod is starting at the first pass, and turns Ready at 5 s', () => {
  const before = { old: OLD, other: { made: -10 } };
  const other = { made: -10, ready: 5 };

  test.each([
    ['before the eviction', PLAIN, 6, []],
    ['within the second of the eviction', PLAIN, 5, ['dark']],
    ['after the eviction', PLAIN, 2, ['dark']],
    ['before the eviction, too late to settle behind its load balancer', UNBUDGETED, 6, ['gap']],
    ['before the eviction, and settles behind its load balancer', UNBUDGETED, 66, []],
  ])('%s', async (_, others, evicted, losses) => {
    for (const build of [deployment, statefulSet]) {
      const after = { old: { ...OLD, evicted }, other };
      expect(await judge({ others, before, after, build })).toEqual({ risks: ['dark'], losses });
    }
  });

  test.each([
    ['is gone, and its replacement came later', { other, next: { made: 32 } }],
    [
      'went first, and one that never served went later',
      { old: { ...OLD, evicted: 2 }, 'old-unready': { made: -600, evicted: 8 }, other },
    ],
    ['has stopped, and a finalizer keeps it', { old: { ...OLD, evicted: 32, grace: 0 }, other }],
  ])('the outage stands if the old pod %s', async (_, after) => {
    for (const build of [deployment, statefulSet])
      expect(await judge({ others: PLAIN, before, after, build })).toEqual({ risks: ['dark'], losses: ['dark'] });
  });

  test('of seven old pods, the last to be evicted counts', async () => {
    const seven = (times) => Object.fromEntries(Array.from({ length: 7 }, (_, n) => [`old-${n}`, times(n)]));
    const after = { ...seven((n) => ({ ...OLD, evicted: n < 6 ? 2 : 8 })), other };
    const first = { ...seven(() => OLD), other: before.other };
    expect(await judge({ others: PLAIN, before: first, after })).toEqual({ risks: ['dark'], losses: [] });
  });
});
