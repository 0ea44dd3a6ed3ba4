// The follower works alone until a fault strikes it. From then on, events and sweeps come too.
import { expect } from '@jest/globals';
import { MINUTE, SECOND } from '../../../../shared/model/time.js';
import { loadAccount } from '../../../../shared/records/accounts.js';
import { until } from '../../../support/wait.js';
import { isReport, isWatching, reportsBy, storedBy } from '../following.js';
import { changesOf, FOLLOWED } from '../stories.js';
import { behindProxy } from './outages.js';

const HAND_OVER = 200 * SECOND;
const HEARTBEAT = 15 * SECOND;

const atWork = (run) => run.followers.filter((each) => isWatching(each) && reportsBy(run, each).length > 0);
const isClosed = async (run) => (await run.incidents()).every(({ closedAt }) => closedAt);

/** Starts an upgrade, and sweeps once. Returns a function that lets its drain begin. */
async function beginUpgrade(run) {
  let drain;
  const lead = new Promise((resolve) => (drain = resolve));
  run.excused.dark.push('default/cache');
  run.sandbox.gke.upgrade({ lead: () => lead, drainLimit: () => run.drainDeadline() });
  await run.round();
  return drain;
}

export async function beginFollowed(run) {
  const drain = await beginUpgrade(run);
  await until('a follower', () => atWork(run)[0]);
  return drain;
}

async function finish(run) {
  await run.until('the upgrade ends', () => run.sandbox.timeline.of('operation-ended')[0]);
  await run.until('the incident is closed', () => isClosed(run));
  // A sweep leaves Slack to a follower that holds the lease, and a follower tells it last as it ends.
  await run.until('the followers have ended', () => run.followers.every(({ hasEnded }) => hasEnded));
  expect(await changesOf(run)).toEqual(FOLLOWED.changes);
}

async function accountOf(run) {
  const [{ id }] = await run.incidents();
  const { workloads } = await loadAccount(run.store, id);
  return Object.fromEntries(workloads.map((each) => [each.name, each]));
}

/** A follower's whole life: it takes the post, renews it, hands it over, and its successor sees the drain through. */
async function playWithHandOver(run) {
  let buried = 0;
  async function when(description, condition) {
    await until(description, async () => run.deaths() > 0 || condition());
    if (run.deaths() > buried) run.outlastLease();
    buried = run.deaths();
    await run.until(description, condition);
  }
  const drain = await beginUpgrade(run);
  await when('a follower reports', () => atWork(run)[0]);
  const [first] = atWork(run);
  run.advance(HEARTBEAT);
  await when(
    'its term is renewed',
    () => run.deaths() > 0 || run.calls.some((call) => kindOf(call, run) === 'its next term'),
  );
  run.advance(HAND_OVER);
  await when('another has taken over', () => !isWatching(first) && atWork(run)[0]);
  drain();
  await when('the incident is closed', () => isClosed(run));
  await until('the followers to end', () => run.deaths() > 0 || run.followers.every(({ hasEnded }) => hasEnded));
  await when('the dead have been outlasted', () => true);
  await finish(run);
}

const postsBy = (run, instance) =>
  run.calls.filter(
    (call) => call.instance === instance && call.isWrite && String(call.args[1]).startsWith('follower '),
  );

function kindOf(call, run) {
  if (!call.isWrite || !run.followers.includes(call.instance)) return undefined;
  const { state, lease } = storedBy(call);
  const posts = postsBy(run, call.instance);
  if (posts.includes(call)) {
    if (state === 'following') return posts[0] === call ? 'taking its post' : 'its next term';
    return state === 'wanted' ? 'offering its post' : 'leaving its post';
  }
  if (isReport(call)) return storedBy(call).arrival.sightings.length > 0 ? 'a report of sightings' : 'an empty report';
  if (call.name === 'store.put(clusters)') return lease ? 'taking the lease' : 'giving up the lease';
  if (call.name === 'store.put(accounts)')
    return `the account's ${call.args[1].split(' ').at(-1).replace('0', 'entries')}`;
  return call.name;
}

const KINDS = [
  'taking its post',
  'its next term',
  'offering its post',
  'topic.summon',
  'leaving its post',
  'an empty report',
  'a report of sightings',
  'taking the lease',
  'giving up the lease',
  'store.put(inbox)',
  'store.put(incidents)',
  'cluster.patchPod',
  "the account's entries",
  "the account's watched",
  "the account's summary",
  'store.put(messages)',
  'chat.update',
];

const die = (moment, kind) => async (run) => {
  run.fault = async (call, proceed) => {
    if (run.deaths() > 0 || kindOf(call, run) !== kind) return proceed();
    if (moment === 'after') await proceed();
    return call.instance.isDead || call.die();
  };
  await playWithHandOver(run);
  expect(run.deaths()).toBe(1);
};

/** From this write on, none of its calls goes out until another follower is at work. */
const stall = (kind, isInDrain) => async (run) => {
  let wake;
  const woken = new Promise((resolve) => (wake = resolve));
  const drain = await beginFollowed(run);
  const [first] = atWork(run);
  let isStalled = false;
  run.fault = async (call, proceed) => {
    if (call.instance === first && (isStalled ||= kindOf(call, run) === kind)) await woken;
    return proceed();
  };
  // No replacement is Ready until both have had their turn.
  run.sandbox.kubelet.settings.readyAfterMs = isInDrain ? 6000 : 100;
  if (isInDrain) drain();
  else run.advance(kind === 'offering its post' ? HAND_OVER : HEARTBEAT);
  await until('the stall', () => isStalled);
  run.advance(HAND_OVER + MINUTE);
  await run.until('another follower reports', () => atWork(run).some((each) => each !== first));
  wake();
  drain();
  await until('the first to end', () => first.hasEnded);
  await finish(run);
};

const isWatch = ({ query }) => query.has('watch');
const FORBIDDEN = { status: 403, body: { kind: 'Status', code: 403, reason: 'Forbidden' } };

const WATCH_FAULTS = [
  ['nodes', 'is cut', () => 'reset'],
  ['pods', 'is cut', () => 'reset'],
  ['pods', 'has expired', (call) => void call.query.set('resourceVersion', '1')],
  ['nodes', 'is forbidden from then on', () => FORBIDDEN],
  ['pods', 'is forbidden from then on', () => FORBIDDEN],
];

export function followers({ row }) {
  const add = row('follower');
  add('it hands over, and its successor times the outage', FOLLOWED, async (run) => {
    await playWithHandOver(run);
    expect(await accountOf(run)).toMatchObject({
      web: { outcome: 'saved' },
      cache: { outcome: 'lost', darkSeconds: expect.any(Number) },
    });
    expect(KINDS).toEqual(
      expect.arrayContaining(
        run.calls.flatMap((call) => kindOf(call, run) ?? []).filter((kind) => kind !== 'chat.post'),
      ),
    );
  });

  for (const kind of KINDS)
    for (const moment of ['before', 'after'])
      add(
        `it dies ${moment} ${kind}`,
        { ...FOLLOWED, quick: moment === 'after' && kind === 'cluster.patchPod' },
        die(moment, kind),
      );

  for (const kind of ['its next term', 'offering its post', 'an empty report', 'taking the lease'])
    add(`it stalls at ${kind}, past its hand-over`, FOLLOWED, stall(kind, false));
  for (const kind of ['a report of sightings', 'cluster.patchPod', "the account's entries"])
    add(`it stalls in a drain at ${kind}, past its hand-over`, FOLLOWED, stall(kind, true));

  for (const [resource, what, fault] of WATCH_FAULTS) {
    add(
      `its watch of ${resource} ${what}`,
      FOLLOWED,
      behindProxy(async (run, proxy) => {
        const drain = await beginFollowed(run);
        const [first] = atWork(run);
        proxy.hooks.before = (call) => (isWatch(call) && call.path.endsWith(resource) ? fault(call) : undefined);
        await until('the follower to give up', () => first.hasEnded);
        expect(run.logged('not-following')).toHaveLength(1);
        drain();
        await run.until('the pod is released', async () => (await changesOf(run)).length > 0);
        if (!what.includes('forbidden')) proxy.reset();
        run.advance(HEARTBEAT);
        await finish(run);
      }),
    );
  }

  add(
    'its watches fall silent, and the drain passes unseen',
    FOLLOWED,
    behindProxy(async (run, proxy) => {
      const drain = await beginFollowed(run);
      const [follower] = atWork(run);
      proxy.hooks.before = (call) => {
        if (!isWatch(call)) return undefined;
        follower.watches.find(({ resource }) => call.path.endsWith(resource)).to = run.clock();
        return 'hang';
      };
      await until('both to hang', () => !isWatching(follower));
      drain();
      await finish(run);
      const reports = reportsBy(run, follower).length;
      run.advance(HEARTBEAT);
      await until('its next report', () => reportsBy(run, follower).length > reports || follower.hasEnded);
    }),
  );

  add(
    'it may never watch',
    FOLLOWED,
    behindProxy(async (run, proxy) => {
      proxy.hooks.before = (call) => (isWatch(call) ? FORBIDDEN : undefined);
      const drain = await beginUpgrade(run);
      await until('the follower to give up', () => run.followers[0].hasEnded);
      drain();
      await finish(run);
      expect(run.followers).toHaveLength(1);
      expect((await accountOf(run)).cache.darkSeconds).toBeNull();
    }),
  );

  add('its heartbeat tells Slack what is owed, with no sweep', FOLLOWED, async (run) => {
    run.slack.faults.down = true;
    const drain = await beginFollowed(run);
    const [follower] = atWork(run);
    const callsOf = () => run.calls.filter(({ instance }) => instance === follower);
    const isHeartbeat = (call) => isReport(call) && storedBy(call).arrival.namespaces.length === 0;
    // Its first report is empty too.
    const heartbeat = await until('a heartbeat', () => reportsBy(run, follower).slice(1).find(isHeartbeat));
    run.slack.heal();
    const next = await until('its next step', () =>
      callsOf()
        .slice(callsOf().indexOf(heartbeat) + 1)
        .find((call) => call.port === 'chat' || isReport(call)),
    );
    expect(next.port).toBe('chat');
    drain();
    await finish(run);
  });

  add('the API server restarts in mid-move', FOLLOWED, async (run) => {
    const letPodsStart = run.sandbox.kubelet.holdStarts();
    const drain = await beginFollowed(run);
    const [first] = atWork(run);
    drain();
    // A write shows on the pod before it is audited, and a killed API server never audits it.
    await until('the release to be audited', async () => (await changesOf(run)).includes('released'));
    await run.sandbox.controlPlane.restartApiServer(() => until('the follower to give up', () => first.hasEnded));
    run.advance(HEARTBEAT);
    await run.until('another follower reports', () => atWork(run)[0]);
    letPodsStart();
    await finish(run);
  });
}
