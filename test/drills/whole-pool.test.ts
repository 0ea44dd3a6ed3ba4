import { expect, test } from '@jest/globals';
import { describeWith } from '../support/needs.js';
import { isReady } from '../sandbox/pods.js';
import { budget, daemonSet, deployment, hpa, job, service, statefulSet, volume } from '../sandbox/workloads.js';
import { until } from '../support/wait.js';
import { useDrill } from './drill.js';

const NODES = 10;
const SETTLE_MS = 1500;
const node = (index) => `node-${(index % NODES) + 1}`;
const sole = (index) => ({ on: [node(index)] });
const together = (index) => ({ on: [node(index), node(index)] });
const apart = (index) => ({ on: [node(index), node(index + 3)] });
const OPTED_IN = { annotations: { 'drainguard/move': 'auto' } };

/** The cluster stamps readiness and eviction in whole seconds, so it proves that a pod has settled only a while after. */
function isProvenSettled({ status }) {
  const readyBy = Date.parse(status.conditions.find(({ type }) => type === 'Ready').lastTransitionTime) + 1000;
  return Math.floor(Date.now() / 1000) * 1000 >= readyBy + SETTLE_MS;
}

/** Each builds one workload that the design can protect, from its name and a place in the pool. */
const PROTECTED = {
  'sole-min': (name, at) => [deployment(name, sole(at)), budget(name), service(name)],
  'sole-max': (name, at) => [deployment(name, sole(at)), budget(name, { maxUnavailable: 0 }), service(name)],
  'sole-percent': (name, at) => [deployment(name, sole(at)), budget(name, { minAvailable: '100%' }), service(name)],
  'sole-hpa': (name, at) => [deployment(name, sole(at)), hpa(name, { min: 1, max: 3 }), service(name)],
  'sole-opted-in': (name, at) => [deployment(name, { ...sole(at), ...OPTED_IN }), service(name)],
  'pair-balanced': (name, at) => [deployment(name, together(at)), budget(name), service(name, { loadBalancer: true })],
  'pair-bare': (name, at) => [deployment(name, together(at)), service(name)],
  'pair-rigid': (name, at) => [deployment(name, together(at)), budget(name, { minAvailable: 2 }), service(name)],
  'pair-apart': (name, at) => [deployment(name, apart(at)), budget(name), service(name)],
  // A pod that came back under its name at once would keep its budget closed for two minutes.
  'stateful-bare': (name, at) => [statefulSet(name, { ...together(at), stopAfterMs: 1500 }), service(name)],
};
const protectedWorkloads = Object.entries(PROTECTED).flatMap(([kind, build], index) =>
  [0, 1, 2].map((copy) => ({ name: `${kind}-${copy}`, objects: build(`${kind}-${copy}`, index + 3 * copy) })),
);
const OTHERS = [
  ...[
    statefulSet('ledger', { on: ['node-7'], claim: 'ledger' }),
    ...volume('ledger'),
    budget('ledger'),
    service('ledger'),
  ],
  ...[deployment('scheduler', { on: ['node-4'] }), service('scheduler')],
  daemonSet('agent'),
  job('import', { on: ['node-2'] }),
];

describeWith('control-plane', 'a pool of 10 nodes that carries 33 workloads is upgraded', () => {
  const drill = useDrill({
    nodes: NODES,
    kubelet: { readyAfterMs: 400 },
    loadBalancer: { lagMs: 1000 },
    logs: { delay: 500 },
  });

  test('all that can be protected stays up, the rest pauses it once, and the summary agrees with the meter', async () => {
    const sandbox = await drill.begin();
    await sandbox.deploy([...protectedWorkloads.flatMap(({ objects }) => objects), ...OTHERS]);
    const responder = await drill.respond({ config: { timing: { settle: `${SETTLE_MS}ms` } } });
    const { timeline, gke } = sandbox;

    // A real node takes minutes to join, by when pods have settled and drainguard has had its sweep.
    const isCalm = async () => {
      const { actions, upgrade } = await responder.incident();
      const isMoving = actions.some(
        ({ name, state }) => ['move', 'spread'].includes(name) && ['intended', 'active'].includes(state),
      );
      const pods = sandbox.kubelet.pods.all();
      return upgrade.phase === 'running' && !isMoving && pods.every((pod) => isReady(pod) && isProvenSettled(pod));
    };
    const calm = () =>
      until('the cluster is calm', async () => (await isCalm()) && (await responder.sweep()) && isCalm());
    const onlyLedgerIsLeft = (name) =>
      until(
        'only the ledger is left',
        () => {
          const left = sandbox.kubelet.pods
            .all()
            .filter(({ spec, metadata }) => spec.nodeName === name && metadata.labels.app !== 'agent');
          if (timeline.of('node-removed', { node: name })[0]) return true;
          return (
            left.length === 1 &&
            left[0].metadata.labels.app === 'ledger' &&
            timeline.of('eviction-refused', { pod: 'default/ledger-0' })[0]
          );
        },
        { timeoutMs: 400_000 },
      );

    expect(await gke.upgrade({ lead: Infinity }).done).toBe('CANCELED');
    gke.configurePool({ lead: 0, beforeCordon: calm, drainLimit: onlyLedgerIsLeft });
    const resume = await until('the offer to resume', () =>
      responder.slack.buttons().find(({ actionId }) => actionId === 'approve:resume-upgrade'),
    );
    expect((await responder.incident()).upgrade.causes.filter(({ automatic }) => automatic)).toMatchObject([
      { type: 'budget-never-opens', subject: { kind: 'StatefulSet', name: 'ledger' } },
    ]);
    await responder.click(resume);
    await timeline.waitFor('operation-ended', { reason: 'SUCCEEDED' }, { timeoutMs: 400_000 });
    const incident = await drill.closed(responder);

    await sandbox.meter.recovered();
    const measured = await sandbox.meter.read();
    if (process.env.DRILL_FIGURES) process.stderr.write(`figure: ${JSON.stringify(measured)}\n`);
    for (const { name } of protectedWorkloads)
      expect([name, measured[`default/${name}`]]).toEqual([name, { darkMs: 0, forced: 0 }]);
    expect(timeline.of('cordon')).toHaveLength(NODES);
    expect(timeline.of('operation-cancelled')).toHaveLength(1);

    const namesWhere = (isSo) =>
      Object.keys(measured)
        .filter((key) => isSo(measured[key]))
        .map((key) => key.replace('default/', ''))
        .sort();
    const lost = (...harms) =>
      incident.losses
        .filter(({ harm }) => harms.includes(harm))
        .map(({ subject }) => subject.name)
        .sort();
    expect(namesWhere(({ darkMs }) => darkMs > 0)).toEqual(['ledger', 'scheduler']);
    expect(lost('dark', 'gap', 'forced')).toEqual(namesWhere(({ darkMs }) => darkMs > 0));
    expect(lost('forced')).toEqual(namesWhere(({ forced }) => forced > 0));
    // Their own budgets would have kept a pod of these Ready, so they may be only `unaffected`.
    const inDanger = protectedWorkloads.map(({ name }) => name).filter((name) => !/^pair-(apart|balanced)/.test(name));
    expect(inDanger.filter((name) => !incident.summary.saved.some((saved) => saved.name === name))).toEqual([]);
    expect(namesWhere(({ darkMs }) => darkMs === 0)).toEqual(
      expect.arrayContaining(incident.summary.saved.map(({ name }) => name)),
    );
    expect(responder.slack.messages()).toHaveLength(1);
    expect(await responder.incidents()).toHaveLength(1);
  }, 600_000);
});
