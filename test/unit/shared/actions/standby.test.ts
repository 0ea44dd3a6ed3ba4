import { describe, expect, test } from '@jest/globals';
import { node } from '../../../sandbox/nodes.js';
import { service } from '../../../sandbox/workloads.js';
import { draining, MINUTE, step, upgrade, upgraded } from '../../../support/step.js';
import { NOW, podStatus, running, withUid } from '../../../support/world.js';

const config = { preset: 'recommended', actions: { guard: 'off', 'pause-upgrade': 'off' } };
const LOCAL = { loadBalancer: true, spec: { externalTrafficPolicy: 'Local' } };
const OLD = ['a', 'b', 'c', 'd'];
const EVICT = 'evict pod default/web-abc-old';

const nodes = (inDrain = []) => OLD.map((name) => withUid(inDrain.includes(name) ? draining(name) : node(name)));
const surging = (maxSurge) => upgrade({ pool: { maxSurge } });
const podWrites = ({ writes }) => writes.filter((text) => / pod default/.test(text));
const spreads = ({ actions }) => actions.filter((action) => action.startsWith('spread'));
const steered = ({ writes }) => writes.flatMap((text) => /away from node (\w+)/.exec(text)?.[1] ?? []);

const firstLook = ({ on = ['a'], maxSurge = 1, traffic = LOCAL, options = {}, ...moment } = {}) =>
  step({
    objects: [
      running('web', { on, ...options }, [{ metadata: { name: 'web-abc-old' } }]),
      service('web', traffic),
      nodes(),
    ],
    gke: surging(maxSurge),
    config,
    ...moment,
  });

describe('before there is a new node, a workload with local traffic', () => {
  const cases = {
    'starts a second pod on another old node': [{}, ['a']],
    'does so where GKE could take both its nodes at once': [{ on: ['a', 'b'], maxSurge: 2 }, ['a', 'b']],
    'needs none where GKE cannot': [{ on: ['a', 'b'] }, []],
    'needs none if its traffic is not local': [{ traffic: { loadBalancer: true } }, []],
    'gets none if it starts slowly': [
      { options: { container: { startupProbe: { periodSeconds: 10, failureThreshold: 30 } } } },
      [],
    ],
    'gets none where it may not move unasked': [{ config: { ...config, preset: undefined } }, []],
  };
  test.each(Object.entries(cases))('%s', async (_, [moment, avoided]) => {
    const first = await firstLook(moment);
    expect([steered(first), spreads(first)]).toEqual([avoided, avoided.length > 0 ? ['spread web: active'] : []]);
  });
});

describe('its old pod, once the other has settled,', () => {
  async function later({ on = 'b', inDrain = [], maxSurge = 1, isOldGone = false, ...moment }, earlier = undefined) {
    const first = await firstLook({ maxSurge });
    const old = first.written().find(({ kind }) => kind === 'Pod');
    old.metadata.ownerReferences = [];
    const owned = running('web', { on: [on] }, [
      { status: podStatus(true, { secondsAgo: 120 }), metadata: { uid: 'second' } },
    ]);
    const surge = inDrain.length > 0 ? upgraded('new') : [];
    const objects = [owned, isOldGone ? [] : old, service('web', LOCAL), nodes(inDrain), surge];
    return step({ objects, gke: surging(maxSurge), config, incidents: (earlier ?? first).incidents, ...moment });
  }

  const cases = {
    'stays until the first drain': [{}, false],
    'goes when that takes its own node': [{ inDrain: ['a'] }, true],
    'goes when that takes neither': [{ inDrain: ['c'] }, true],
    "stays when that takes the other pod's": [{ inDrain: ['b'] }, false],
    'stays while more first drains are to come': [{ inDrain: ['c'], maxSurge: 2 }, false],
    'goes when all have begun': [{ inDrain: ['c', 'd'], maxSurge: 2 }, true],
    'goes once a pod has settled on a new node': [{ on: 'new', inDrain: ['c'], maxSurge: 2 }, true],
    "goes at the move's deadline": [{ after: 15 * MINUTE }, true],
    'goes when the upgrade is cancelled': [{ gke: upgrade({ status: 'cancelled' }) }, true],
  };
  test.each(Object.entries(cases))('%s', async (_, [moment, goes]) => {
    expect(podWrites(await later(moment)).includes(EVICT)).toBe(goes);
  });

  test('has a successor when a later operation goes on with the upgrade', async () => {
    const after = 15 * MINUTE;
    const alone = await later({ isOldGone: true, after }, await later({ after }));
    const gke = upgrade({ id: 'later', startedAt: NOW + after });
    expect(spreads(await later({ isOldGone: true, after, gke }, alone)).at(-1)).toBe('spread web: active');
  });

  test('leaves the move to a new node to be made, if the other landed beside it', async () => {
    const landed = await later({ on: 'a', after: 15 * MINUTE });
    const moved = await later({ on: 'a', isOldGone: true, after: 15 * MINUTE, inDrain: ['c'] }, landed);
    expect(spreads(moved)).toEqual(['spread web: done (landed-back)', 'spread web: active']);
  });

  test('leaves that move to be made, if a later one has brought it back to its first node', async () => {
    const after = 15 * MINUTE;
    const alone = await later({ isOldGone: true, after }, await later({ after }));
    const moved = await later({ on: 'a', isOldGone: true, after, inDrain: ['c'] }, alone);
    expect(spreads(moved)).toEqual(['spread web: done (replaced)', 'spread web: active']);
  });

  test('has no successor while the first drain is late, and leaves the move to a new node to be made', async () => {
    const after = 15 * MINUTE;
    const alone = await later({ isOldGone: true, after }, await later({ after }));
    expect([spreads(alone), podWrites(alone)]).toEqual([['spread web: done (replaced)'], []]);
    const moved = await later({ isOldGone: true, after, inDrain: ['c'] }, alone);
    expect(spreads(moved).at(-1)).toBe('spread web: active');
  });
});
