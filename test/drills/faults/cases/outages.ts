import { expect } from '@jest/globals';
import { startFaultProxy, times } from '../../../sandbox/fault-proxy.js';
import { until } from '../../../support/wait.js';
import { blockDrain, marked, pause, playOut, STORIES, wantNode } from '../stories.js';

/** Puts a proxy in front of the API server, for the instances that start from now on. */
export const behindProxy = (play) => async (run) => {
  const { controlPlane } = run.sandbox;
  const proxy = await startFaultProxy(controlPlane);
  const [cluster] = run.settings.clusters;
  const direct = run.instances;
  try {
    run.settings.clusters = [{ ...cluster, kubeconfig: proxy.kubeconfig(controlPlane.token('drainguard')) }];
    run.instances = [await run.start()];
    await play(run, proxy, cluster);
  } finally {
    run.instances = direct;
    run.settings.clusters = [cluster];
    await proxy.stop();
  }
};

/** A failed action is tried again after some seconds. */
const hurry = (run) => (run.meanwhile = () => run.advance(5000));
const isWrite = (call) => call.isWrite;
const isPodList = ({ path, method }) => method === 'GET' && path.endsWith('/pods');
const THROTTLED = {
  status: 429,
  body: 'Too many requests, please try again later.\n',
  headers: { 'retry-after': '1' },
};

function loseFirstAnswers() {
  const tried = new Set();
  return ({ isWrite, method, path, body }) => {
    // Setting a mark and taking it off are two writes.
    const write = [method, path, body.match(/"drainguard\/\w+":./g)].join();
    return isWrite && !tried.has(write) && tried.add(write) ? 'reset' : undefined;
  };
}

const API_FAULTS = {
  'throttles reads': () => ({ before: times(4, THROTTLED, isPodList) }),
  'throttles writes': () => ({ before: times(3, THROTTLED, isWrite) }),
  'fails writes': () => ({ before: times(2, { status: 500 }, isWrite) }),
  'loses the answer to the first try of every write': () => ({ after: loseFirstAnswers() }),
  'hangs after a write': () => ({ after: times(1, 'hang', isWrite) }),
};

const GKE_FAULTS = {
  'fails its reads': { on: ['listOperations', 'getCluster'], times: 5, answer: 503 },
  'fails the cancel': { on: 'cancel', times: 2, answer: 503 },
  'loses the answer to every write': {
    on: ['cancel', 'setMaintenancePolicy', 'updatePool'],
    answer: 'drop',
    applied: true,
  },
  throttles: { on: ['setMaintenancePolicy', 'updatePool'], times: 3, answer: 429 },
};

export function outages({ row }) {
  const add = row('outage');
  for (const [what, hooks] of Object.entries(API_FAULTS)) {
    for (const name of what.startsWith('hangs') ? ['move'] : ['spread', 'guard']) {
      add(
        `${name}, while the API server ${what}`,
        { ...STORIES[name], quick: name === 'spread' && what.startsWith('loses') },
        behindProxy(async (run, proxy) => {
          Object.assign(proxy.hooks, hooks());
          hurry(run);
          await playOut(run, STORIES[name]);
          expect(proxy.calls.filter(({ fault }) => fault)).not.toEqual([]);
        }),
      );
    }
  }

  add(
    'a page token expires',
    STORIES.hold,
    behindProxy(async (run, proxy) => {
      const expire = times(1, { status: 410, body: { kind: 'Status', code: 410, reason: 'Expired' } }, ({ query }) =>
        query.has('continue'),
      );
      proxy.hooks.before = (call) => {
        if (isPodList(call)) call.query.set('limit', '1');
        return expire(call);
      };
      await playOut(run, STORIES.hold);
      expect(proxy.calls.filter(({ query, answer }) => query.has('continue') && !answer)).toHaveLength(1);
    }),
  );

  add(
    'budgets may not be read, so nothing is guarded or called safe until they may',
    STORIES.guard,
    behindProxy(async (run, proxy) => {
      const body = {
        kind: 'Status',
        code: 403,
        reason: 'Forbidden',
        message: 'poddisruptionbudgets.policy is forbidden',
      };
      proxy.hooks.before = times(Infinity, { status: 403, body }, ({ path }) => path.endsWith('poddisruptionbudgets'));
      run.sandbox.gke.upgrade({ lead: Infinity });
      await run.round();
      expect((await run.incidents())[0].findings.map(({ code }) => code)).toContain('not-checked');
      expect(run.slack.transcript()).toMatch(/poddisruptionbudgets/i);
      expect(await run.sandbox.writesBy('drainguard')).toEqual([]);
      proxy.reset();
      await run.round();
      expect(await marked(run, 'guard', 'PodDisruptionBudget')).toHaveLength(1);
    }),
  );

  add(
    'a cluster that hangs ends at its deadline, and does not hold up another',
    STORIES.hold,
    behindProxy(async (run, proxy, healthy) => {
      proxy.hooks.before = () => 'hang';
      run.settings.clusters = [{ ...run.settings.clusters[0], name: 'hanging' }, healthy];
      await wantNode(run);
      let tally;
      void (await run.start()).sweep().then((result) => (tally = result));
      await until('the pods are held', async () => (await marked(run, 'held')).length === 2);
      expect(tally).toBeUndefined();
      await until('the sweep ends', () => tally, { timeoutMs: 90_000 });
      expect(run.logged('cluster-unreachable').map(({ cluster }) => cluster)).toContain(
        'example-project/us-central1/hanging',
      );
    }),
  );

  add('the API server restarts in mid-move', STORIES.move, async (run) => {
    const letPodsStart = run.sandbox.kubelet.holdStarts();
    await blockDrain(run);
    await run.until('the pod is released', async () => (await marked(run, 'released'))[0]);
    await run.sandbox.controlPlane.restartApiServer(() => run.instances[0].sweep());
    expect(run.logged('cluster-unreachable')).not.toEqual([]);
    letPodsStart();
    await run.until('the upgrade ends', () => run.sandbox.timeline.of('operation-ended')[0]);
  });

  const story = STORIES['pause and resume'];
  for (const [what, fault] of Object.entries(GKE_FAULTS)) {
    add(`pause and resume, while the GKE API ${what}`, story, async (run) => {
      const broken = [];
      run.sandbox.gke.fail({ ...fault, meanwhile: (call) => broken.push(call) });
      hurry(run);
      await playOut(run, story);
      expect(broken).not.toEqual([]);
    });
  }

  add('pause and resume, while the cluster is busy with another operation', story, async (run) => {
    const { gke } = run.sandbox;
    gke.settings.exclusionDuringOperation = 'busy';
    run.fault = async (call, proceed) => {
      if (call.id !== 'gke.setExclusion#1') return proceed();
      const free = gke.occupy();
      return proceed().finally(free);
    };
    await pause(run);
    expect(run.calls.map(({ id }) => id)).toContain('gke.setExclusion#2');
  });

  add(
    'Firestore is down: events are refused and nothing is written, and then the work is done',
    STORIES.move,
    async (run) => {
      await blockDrain(run);
      await run.sandbox.logs.delivered();
      const [instance] = run.instances;
      run.firestore.freeze();
      const answers = await Promise.all([instance.sweep(), instance.receive(run.queue.at(-1))]).finally(
        run.firestore.thaw,
      );
      expect(answers).toEqual([{ clusters: 1, failed: 1 }, false]);
      expect(await run.sandbox.writesBy('drainguard')).toEqual([]);
      await run.until('the upgrade ends', () => run.sandbox.timeline.of('operation-ended')[0]);
    },
  );

  add(
    'Firestore goes down just after a release, and the move is finished when it is back',
    STORIES.move,
    async (run) => {
      run.fault = (call, proceed) =>
        call.name === 'cluster.patchPod' && call.isWrite ? proceed().finally(run.firestore.freeze) : proceed();
      await blockDrain(run);
      expect(await run.instances[0].sweep().finally(run.firestore.thaw)).toEqual({ clusters: 1, failed: 1 });
      run.fault = (_, proceed) => proceed();
      expect(await run.sandbox.writesBy('drainguard')).toHaveLength(1);
      run.outlastLease();
      await run.until('the upgrade ends', () => run.sandbox.timeline.of('operation-ended')[0]);
    },
  );
}
