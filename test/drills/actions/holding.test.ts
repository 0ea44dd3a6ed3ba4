import { beforeAll, describe, expect, test } from '@jest/globals';
import { BEHAVIOUR } from '../../sandbox/kubelet.js';
import { NEW_VERSION } from '../../sandbox/nodes.js';
import { barePod, budget, deployment, job } from '../../sandbox/workloads.js';
import { describeWith } from '../../support/needs.js';
import { until } from '../../support/wait.js';
import {
  blocked,
  HARD_TAINT,
  HOUR,
  IGNORED,
  MAY_MOVE,
  MINUTE,
  on,
  RECREATE,
  SAFE_TO_EVICT,
  SOFT_TAINT,
  useStage,
} from './stage.js';

const HALF_A_NODE = '2';
const CLINGING_TO_NODE_1 = {
  tolerations: [{ operator: 'Exists', effect: 'PreferNoSchedule' }],
  affinity: {
    nodeAffinity: {
      preferredDuringSchedulingIgnoredDuringExecution: [
        {
          weight: 100,
          preference: { matchExpressions: [{ key: 'kubernetes.io/hostname', operator: 'In', values: ['node-1'] }] },
        },
      ],
    },
  },
};

describeWith('control-plane', 'ahead of a drain', () => {
  const stage = useStage();
  const safeToEvict = async (name) =>
    (await stage.sandbox.podsOf(name)).map(({ metadata }) => metadata.annotations?.[SAFE_TO_EVICT]);
  const held = (name) =>
    stage.sweepUntil(`${name} to be held`, async () => (await safeToEvict(name)).every((value) => value === 'false'));
  const nodesOf = async (name) => (await stage.owned(name)).map(({ spec }) => spec.nodeName).sort();
  let sandbox;

  describe('a hold', () => {
    const fixed = (name, options = {}) => deployment(name, { ...on('node-1'), ...RECREATE, ...options });

    /** The autoscaler wants node-1, and is draining node-2. */
    async function arrange(workloads, config = {}) {
      sandbox = await stage.begin({ nodes: 4 });
      await sandbox.deploy(workloads);
      stage.holdNewPods();
      await stage.taint('node-1', SOFT_TAINT);
      await stage.taint('node-2', HARD_TAINT);
      await stage.respond(config);
    }
    async function beginHold(name, workload = fixed(name)) {
      await arrange([workload]);
      await held(name);
    }

    describe('is not placed on a pod that', () => {
      beforeAll(async () => {
        await arrange([
          fixed('control'),
          fixed('pinned', { podAnnotations: { [SAFE_TO_EVICT]: 'false' } }),
          fixed('expendable', { podAnnotations: { [SAFE_TO_EVICT]: 'true' } }),
          fixed('ignored', { annotations: IGNORED }),
          fixed('apart', { on: ['node-1', 'node-4'] }),
          fixed('late', on('node-2')),
          job('retried', { ...on('node-1'), backoffLimit: 3 }),
          barePod('bare', on('node-1')),
        ]);
        await held('control');
      });

      test.each([
        ['the user has pinned', 'pinned'],
        ['the user has called safe to evict', 'expendable'],
        ['is ignored', 'ignored'],
        ['serves from another node too', 'apart'],
        ['the autoscaler has begun to drain', 'late'],
        ['belongs to a Job with retries', 'retried'],
        ['has no controller, and so keeps its node anyway', 'bare'],
      ])('%s', async (_, name) => {
        expect(await stage.writesTo(name)).toEqual([]);
      });
    });

    test('covers no more nodes than the cap', async () => {
      await arrange([fixed('first'), fixed('capped', on('node-3'))], { limits: { heldNodes: 1 } });
      await held('first');
      await stage.taint('node-3', SOFT_TAINT);
      expect(await stage.ended('capped', 'hold')).toMatchObject({
        state: 'skipped',
        outcome: expect.stringMatching(/^At most 1 node/),
      });
      expect(await stage.writesTo('capped')).toEqual([]);
    });

    test('stays on the old pods alone during a spread, and ends with it', async () => {
      await arrange([deployment('pair', on('node-1', 2)), budget('pair')]);
      const [old] = await stage.midMove('pair', 2, 1);
      expect(old.metadata.annotations[SAFE_TO_EVICT]).toBe('false');
      expect((await safeToEvict('pair')).sort()).toEqual(['false', 'false', undefined]);

      await stage.letStart('pair', 2);
      expect(await stage.ended('pair', 'hold')).toMatchObject({ state: 'done' });
      expect(await stage.ended('pair', 'spread')).toMatchObject({ state: 'done' });
      expect(await nodesOf('pair')).toEqual(['node-1', expect.stringMatching(/^node-[34]$/)]);
      expect(await safeToEvict('pair')).toEqual([undefined, undefined]);
    });

    test('keeps a singleton in place until a person approves its move', async () => {
      await beginHold('singleton', deployment('singleton', on('node-1')));
      await stage.taint('node-3', SOFT_TAINT);
      await stage.offered('approve:move', 'singleton');
      expect(await stage.released('singleton')).toEqual([]);

      await stage.click('approve:move', 'singleton');
      await stage.midMove('singleton');
      await stage.letStart('singleton', 1);
      expect(await stage.ended('singleton')).toMatchObject({ state: 'done', approvedBy: 'U0123' });
      expect(await nodesOf('singleton')).toEqual(['node-4']);
      expect(await stage.darkMs('singleton')).toBe(0);
    });

    test('keeps a Job with no retries until it has finished', async () => {
      await beginHold('once', job('once', { ...on('node-1'), backoffLimit: 0 }));
      await stage.annotate((await sandbox.podsOf('once'))[0], { [BEHAVIOUR]: 'completes' });
      expect(await stage.ended('once', 'hold')).toMatchObject({ state: 'done' });
      expect(await safeToEvict('once')).toEqual([undefined]);
    });

    test("ends, and leaves the user's value, when a user changes the annotation", async () => {
      await beginHold('edited');
      await stage.annotate((await sandbox.podsOf('edited'))[0], { [SAFE_TO_EVICT]: 'true' });
      expect(await stage.ended('edited', 'hold')).toMatchObject({ state: 'undone' });
      expect(await safeToEvict('edited')).toEqual(['true']);
    });

    test('ends when the workload becomes ignored', async () => {
      await beginHold('disowned');
      await sandbox.api.patch('Deployment', 'disowned', { metadata: { annotations: IGNORED } });
      expect((await stage.ended('disowned', 'hold')).outcome).toContain('now ignored');
      expect(await safeToEvict('disowned')).toEqual([undefined]);
    });

    test('is offered an extension before it ends, which a click grants without a gap', async () => {
      await beginHold('extended');
      expect(stage.buttons('approve:hold', 'extended')).toEqual([]);
      const [first] = await stage.actions('extended', 'hold');
      stage.responder.advance(3.5 * HOUR);
      await stage.click('approve:hold', 'extended');
      // Its record comes before its write, and an hour's jump between the two would cost that pass its lease.
      await stage.sweepUntil(
        'the extension',
        async () => (await stage.actions('extended', 'hold'))[1]?.state === 'active',
      );

      stage.responder.advance(HOUR);
      await stage.responder.sweep();
      expect(await stage.actions('extended', 'hold')).toMatchObject([
        { state: 'done', outcome: 'The hold was extended.' },
        { state: 'active', approvedBy: 'U0123', until: first.until + 4 * HOUR },
      ]);
      const written = (await stage.writesTo('extended')).map(({ body }) => body.metadata.annotations[SAFE_TO_EVICT]);
      expect(new Set(written)).toEqual(new Set(['false']));
    });

    test.each(['lapses', 'refused'])('ends on time, and is placed again only the next day (%s)', async (name) => {
      await beginHold(name);
      stage.responder.advance(3.5 * HOUR);
      await stage.offered('approve:hold', name);
      if (name === 'refused') await stage.click('reject:hold', name);
      stage.responder.advance(HOUR);
      expect((await stage.ended(name, 'hold')).outcome).toContain('The hold ran out');
      await stage.responder.sweep();
      expect(await safeToEvict(name)).toEqual([undefined]);
      expect(await stage.actions(name, 'hold')).toHaveLength(1);

      stage.responder.advance(20 * HOUR);
      await held(name);
    });

    test('is not tried again after a denial, which is reported', async () => {
      await arrange([fixed('denied', { namespace: 'denied' })]);
      await sandbox.webhooks.deny({ on: 'pod-updates', code: 403, message: 'not on Autopilot' });
      await stage.ended('denied', 'hold');
      stage.responder.advance(4.5 * HOUR);
      await stage.responder.sweep();
      expect(await stage.writesTo('denied')).toHaveLength(1);
      expect(stage.responder.slack.transcript()).toMatch(/Was not allowed to hold.*denied.*not on Autopilot/);
    });
  });

  describe('a spread off a node that the autoscaler wants', () => {
    const pair = deployment('pair', on('node-1', 2));

    async function arrange(...workloads) {
      sandbox = await stage.begin();
      await sandbox.deploy([
        deployment('ballast', { ...on('node-2'), cpu: HALF_A_NODE, annotations: IGNORED }),
        workloads,
      ]);
      for (const node of ['node-1', 'node-2']) await stage.taint(node, SOFT_TAINT);
      await stage.respond({ actions: { hold: 'off' }, timing: { settle: '10m', moveDeadline: '1h' } });
    }

    test('reaches a half-full node that is soft-tainted too, by a taint that goes once the pod is placed', async () => {
      await arrange(pair);
      await stage.midMove('pair', 2, 1);
      expect(await nodesOf('pair')).toEqual(['node-1', 'node-2']);
      expect(await stage.everSteered()).toEqual(['node-1']);
      await stage.sweepUntil(
        'the taint to go',
        async () => (await sandbox.api.get('Node', 'node-1')).spec.taints.length === 1,
      );
      expect((await sandbox.api.get('Node', 'node-1')).spec.taints).toEqual([SOFT_TAINT]);
    });

    test('keeps the old pod until the replacement has settled', async () => {
      await arrange(pair);
      await stage.midMove('pair', 2, 1);
      await stage.letStart('pair', 2);
      await stage.responder.sweep();
      expect(await stage.released('pair')).toHaveLength(1);
      stage.responder.advance(11 * MINUTE);
      expect(await stage.ended('pair', 'spread')).toMatchObject({ state: 'done' });
    });

    test('does not move a sole replica to a node that is going too', async () => {
      await arrange(pair, deployment('sole', { ...on('node-1'), ...MAY_MOVE }));
      await stage.midMove('pair', 2, 1);
      await stage.letStart('pair', 2);
      stage.responder.advance(11 * MINUTE);
      await stage.ended('pair', 'spread');
      expect(await stage.writesTo('sole')).toEqual([]);
    });

    test('stops when the replacement lands on the same node, and leaves that workload alone for a day', async () => {
      await arrange(deployment('clinging', { ...on('node-1', 2), podSpec: CLINGING_TO_NODE_1 }));
      // One that is Ready before the next pass would be left to settle.
      stage.holdNewPods();
      expect((await stage.ended('clinging', 'spread')).outcome).toContain('landed on the same node');
      await stage.sweepUntil('no mark to be left', async () => (await sandbox.marksLeft()).length === 0);
      stage.responder.advance(23 * HOUR);
      await stage.responder.sweep();
      expect(await stage.actions('clinging', 'spread')).toHaveLength(1);
      expect(await stage.darkMs('clinging')).toBe(0);

      stage.responder.advance(HOUR);
      await stage.sweepUntil('another try', async () => (await stage.actions('clinging', 'spread')).length === 2);
    });
  });

  describe('a spread in an upgrade', () => {
    async function arrange(workload) {
      sandbox = await stage.begin({ nodes: 3 });
      await sandbox.addNodes(['upgraded'], { version: NEW_VERSION });
      await sandbox.deploy([deployment('ballast', { ...on('upgraded'), cpu: HALF_A_NODE }), workload]);
      await stage.beginUpgrade();
      await stage.respond({ actions: { 'pause-upgrade': 'off' }, timing: { settle: '10m', moveDeadline: '1h' } });
    }

    test('taints no node for a release that a dry run shows would fail', async () => {
      await arrange(blocked('unpatchable', { namespace: 'unpatchable' }));
      await sandbox.webhooks.dead({ on: 'pod-updates', namespaces: ['unpatchable'] });
      expect(await stage.ended('unpatchable', 'spread')).toMatchObject({ state: 'failed' });
      expect(await sandbox.writesBy('drainguard')).toEqual([]);
    });

    test('steers a sole replica off every old node, so that it moves only once', async () => {
      await arrange(blocked('sole'));
      await stage.midMove('sole');
      expect(await nodesOf('sole')).toEqual(['upgraded']);
      expect(await stage.everSteered()).toEqual(['node-1', 'node-2', 'node-3']);
    });

    test('says so when the drain does not wait for the replacement to settle', async () => {
      await arrange(blocked('sole'));
      const [old] = await stage.midMove('sole');
      const drain = sandbox.api.as('robot');
      await until('the budget to open', async () => (await drain.evict(old.metadata.name)).status === 201);
      expect((await stage.ended('sole', 'spread')).outcome).toContain('did not wait for its replacement to settle');
    });

    test('goes on unsteered, and says so, if the cluster denies the taint', async () => {
      await arrange(deployment('pair', on('node-2', 2)));
      await sandbox.webhooks.deny({ on: 'node-updates', code: 403, message: 'nodes are managed' });
      await stage.midMove('pair', 2, 1);
      const { notes } = await stage.responder.incident();
      expect(notes.filter(({ text }) => text.includes('nodes are managed'))).toHaveLength(1);
    });
  });
});
