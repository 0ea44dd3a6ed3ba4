// A checker that cannot fail shows nothing, so the product is broken at its ports, once for each invariant.
import { expect, test } from '@jest/globals';
import { OutsideError } from '../../../../shared/model/failure.js';
import { HOUR, MINUTE } from '../../../../shared/model/time.js';
import { until } from '../../../support/wait.js';
import { isReport, reportsBy } from '../following.js';
import { INVARIANT_NAMES } from '../invariants.js';
import { DRAIN_LIMIT } from '../run.js';
import { blockDrain, FOLLOWED, marked, press, STORIES, wantNode } from '../stories.js';
import { beginFollowed } from './followers.js';
import { HEALTHY } from './passing-faults.js';

const breakAt = (run, name, fault) =>
  (run.fault = (call, proceed) => (call.name === name ? fault(call.args, proceed) : proceed()));

async function hold(run) {
  await wantNode(run);
  await run.until('the pods are held', async () => (await marked(run, 'held')).length > 0);
}

async function holdToItsEnd(run, sabotage) {
  await hold(run);
  breakAt(run, 'cluster.patchPod', sabotage);
  run.advance(5 * HOUR);
}

const SABOTAGE = {
  async 'no darker'(run) {
    breakAt(run, 'cluster.patchPod', ([{ name }]) => run.sandbox.api.as('drainguard').evict(name));
    run.sandbox.kubelet.settings.readyAfterMs = HOUR;
    await wantNode(run);
  },
  async 'a healthy upgrade is never cancelled'(run) {
    breakAt(run, 'cluster.probeEviction', async () => ({ outcome: 'failed', code: 500, message: 'made up' }));
    run.sandbox.gke.upgrade({ lead: Infinity });
    await run.until('it is cancelled', () => run.sandbox.timeline.of('operation-cancelled')[0]);
  },
  "users' fields stand": (run) =>
    holdToItsEnd(run, ([pod, { metadata }], proceed) => {
      const annotations = { ...metadata.annotations, 'argocd.argoproj.io/sync-options': null };
      return proceed([pod, { metadata: { ...metadata, annotations } }]);
    }),
  'every change ends': (run) => holdToItsEnd(run, async () => {}),
  async 'an approval is used once'(run) {
    breakAt(run, 'cluster.patchPod', async ([pod, { metadata }], proceed) => {
      await proceed();
      await proceed([pod, { metadata: { ...metadata, resourceVersion: undefined } }]);
    });
    await run.sandbox.autoscaler.scaleDown('node-1', { giveUpWhenBlocked: true }).done;
    await press(run, 'approve:allow-eviction');
  },
  async 'one message an incident'(run) {
    breakAt(run, 'chat.post', (_, proceed) => proceed().then(() => proceed()));
    await hold(run);
  },
  async 'the report agrees with the audit log'(run) {
    breakAt(run, 'cluster.patchPod', async () => {});
    await wantNode(run);
  },
  async 'one follower at a time'(run) {
    // Each has a post to itself, and the responder finds two empty ones. A jump of the clock could end the first's term.
    const postOf = (instance) =>
      run.followers.includes(instance) ? run.followers.indexOf(instance) : `to come ${run.followers.length > 0}`;
    run.fault = ({ args: [collection, id, ...rest], instance }, proceed) =>
      String(id).startsWith('follower ') ? proceed([collection, `follower ${postOf(instance)}`, ...rest]) : proceed();
    await beginFollowed(run);
    await run.until('a second reports', () => run.followers.filter((each) => reportsBy(run, each).length > 0)[1]);
  },
  async 'the account claims only what was seen'(run) {
    run.fault = (call, proceed) => {
      if (!isReport(call)) return proceed();
      const [collection, id, document, version] = call.args;
      const body = document.body.replace(/"since":(\d+)/, (_, since) => `"since":${since - MINUTE}`);
      return proceed([collection, id, { ...document, body }, version]);
    };
    const drain = await beginFollowed(run);
    drain();
    await until('the upgrade to end', () => run.sandbox.timeline.of('operation-ended')[0]);
  },
};

const STORY_FOR = {
  'a healthy upgrade is never cancelled': HEALTHY,
  'an approval is used once': STORIES['allow-eviction'],
  'one follower at a time': FOLLOWED,
  'the account claims only what was seen': FOLLOWED,
};

/** The product is whole, but each try at the release is lost until the drain has waited this long. */
const releaseAfter = (delay) => async (run) => {
  breakAt(run, 'cluster.patchPod', () => Promise.reject(new OutsideError('unavailable', 'The write was lost')));
  await blockDrain(run);
  await run.until('the release has failed', async () => (await run.actions()).some(({ state }) => state === 'failed'));
  run.advance(delay);
  if (delay > DRAIN_LIMIT) await run.sandbox.timeline.waitFor('forced');
  run.fault = (_, proceed) => proceed();
  await run.until('the upgrade ends', () => run.sandbox.timeline.of('operation-ended')[0]);
};

export function sabotage({ row }) {
  const move = { ...STORIES.move, quick: true };
  row('sabotage')('the checker lets a move pass that is late, but in time', move, releaseAfter(DRAIN_LIMIT / 2));
  row('sabotage')(
    'the checker sees a move that is too late',
    { ...move, breaks: 'no darker' },
    releaseAfter(DRAIN_LIMIT + MINUTE),
  );
  row('sabotage')('the checker sees no breach without it', { ...STORIES.hold, quick: true }, (run) =>
    holdToItsEnd(run, (_, proceed) => proceed()),
  );
  test('every invariant has its sabotage', () => expect(Object.keys(SABOTAGE)).toEqual(INVARIANT_NAMES));
  for (const [breaks, play] of Object.entries(SABOTAGE)) {
    const story = STORY_FOR[breaks] ?? STORIES.hold;
    row('sabotage')(`the checker sees a breach of "${breaks}"`, { ...story, breaks, quick: true }, play);
  }
}
