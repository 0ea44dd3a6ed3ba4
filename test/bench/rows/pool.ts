// `serve` in the upgrade of 1,000 nodes and 30,000 pods. One workload in fifteen lacks a budget, and some have all replicas on one node.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { MINUTE, SECOND } from '../../../shared/model/time.js';
import { isWrite } from '../../sandbox/audit.js';
import { freePort } from '../../sandbox/ports.js';
import { startProcess, temporaryFolder } from '../../support/processes.js';
import { until } from '../../support/wait.js';
import { insist, median, rounded } from '../figures.js';
import { CORDON, runningNode, runningWorkload } from '../objects.js';
import { DRAINGUARD, post, usageIn, whenListening } from '../programs.js';
import { compare, detail } from '../results.js';

/** Node sizes its heap by the memory that it sees, so it is told what a small instance would leave it. */
const SMALL_HEAP = ['--max-old-space-size=256', '--max-semi-space-size=8'];
const WITHOUT_BUDGET = 400;
const AIM = { drainSeconds: 3, leadSeconds: 90, followingMebibytes: 400 };
const MINUTES = Number(process.env.BENCH_MINUTES ?? 10);
const CORDON_EVERY = 30 * SECOND;
const PATIENCE = { timeoutMs: 3 * MINUTE };

const isGuard = ({ verb, resource }) => verb === 'create' && resource === 'poddisruptionbudgets';

/** What it writes would mislead the next row, so the cluster ends with it. */
async function* serving(shared, settings: object, measure) {
  const cluster = await shared.withPods(10_000);
  await cluster.growTo(30_000, { atRisk: true });
  cluster.setUpgrading(true);
  const folder = temporaryFolder();
  const config = join(folder.path, 'config.json');
  const limits = { guards: 1000 };
  writeFileSync(config, JSON.stringify({ ...JSON.parse(cluster.config()), limits, ...settings }));
  const port = await freePort();
  const serve = [...SMALL_HEAP, ...DRAINGUARD, 'serve', '--config', config, '--port', String(port)];
  const program = startProcess(process.execPath, serve, { env: { METADATA_SERVER_DETECTION: 'none' } });
  const writes = [];
  cluster.audit.subscribe((event) => {
    if (isWrite(event) && event.responseStatus.code < 300)
      writes.push({ verb: event.verb, ...event.objectRef, at: performance.now() });
  });
  const insistOn = (condition, problem) => insist(condition, `${problem}: ${program.output().slice(-2000)}`);
  async function when(description: string, find: () => unknown) {
    await until(description, () => find() || !program.running(), PATIENCE);
    insistOn(program.running(), 'it has died');
    return find();
  }

  try {
    await whenListening(program, port);
    yield* measure(cluster, {
      writes,
      sweep: () => post(`http://127.0.0.1:${port}/sweep`).catch(() => undefined),
      lastGuard: () => when('every guard to stand', () => writes.filter(isGuard)[WITHOUT_BUDGET - 1]),
      release: (workload: string) =>
        when(`${workload} to be released`, () =>
          writes.find(({ resource, name }) => resource === 'pods' && name.startsWith(`${workload}-`)),
        ),
      mebibytes: () => Number(execFileSync('ps', ['-o', 'rss=', '-p', String(program.child.pid)])) / 1024,
      async end() {
        insistOn(program.running(), 'it has died');
        const failures = program.output().match(/^.*(cluster-unreachable|not-following).*$/gm) ?? [];
        insist(failures.length === 0, `it met a failure:\n${failures.join('\n')}`);
        await Promise.all([once(program.child, 'close'), program.stop('SIGTERM')]);
        return usageIn(program.output());
      },
    });
  } finally {
    await program.stop();
    folder.remove();
    await shared.stop();
  }
}

/** Adds a node with a sole replica under a budget, and cordons it. */
async function cordonNew(cluster, name: string) {
  const objects = [runningNode(name), ...runningWorkload(name, 'team-000-0', [name])];
  await cluster.add(objects);
  await cluster.api.as('sandbox').patch('Node', name, CORDON);
  return objects;
}

/** The first sweep of an upgrade, which finds one node already in drain. */
export const pool = (shared) =>
  serving(shared, {}, async function* (cluster, { writes, sweep, lastGuard, release, end }) {
    await cordonNew(cluster, 'sole');
    const start = performance.now();
    const secondsTo = ({ at }) => (at - start) / SECOND;
    insist((await sweep())?.status === 200, 'the sweep failed');
    const seconds = secondsTo({ at: performance.now() });
    const [released, guarded] = [await release('sole'), await lastGuard()];
    const { peakMebibytes, cpuSeconds } = await end();

    const aim = { most: 1 };
    yield compare("1,000 nodes and 30,000 pods; a small function's memory", peakMebibytes, 512, 'MiB', aim);
    yield compare(
      'The same, first seen with a node in drain, to its write',
      secondsTo(released),
      AIM.drainSeconds,
      's',
      aim,
    );
    yield compare("The same, to the last of 400 guards; GKE's lead", secondsTo(guarded), AIM.leadSeconds, 's', aim);
    yield detail('The first guard, which waits for the whole cluster', `${rounded(secondsTo(writes.find(isGuard)))} s`);
    yield detail(
      'The whole sweep',
      `${writes.length} writes in ${rounded(seconds)} s, ${rounded(cpuSeconds)} s of CPU`,
    );
  });

/** Once the pool is guarded, nodes are cordoned and removed, and pods come and go. No log entry comes. */
export const endurance = (shared) =>
  // With no controllers a spread never ends, and would keep its place under the cap on moves.
  serving(
    shared,
    { actions: { spread: 'off' } },
    async function* (cluster, { sweep, lastGuard, release, mebibytes, end }) {
      await sweep();
      await lastGuard();
      const sizes: number[] = [];
      const waits: number[] = [];
      const timers = [setInterval(sweep, MINUTE), setInterval(() => sizes.push(mebibytes()), SECOND)];
      const others = Array.from({ length: 50 }, (_, index) => `team-${String(index).padStart(3, '0')}-node-0`);
      try {
        for (const stopAt = performance.now() + MINUTES * MINUTE; performance.now() < stopAt;) {
          const name = `sole${waits.length}`;
          const passing = runningWorkload(`passing${waits.length}`, 'team-001-0', others);
          await cluster.add(passing);
          const drained = await cordonNew(cluster, name);
          const start = performance.now();
          waits.push(((await release(name)).at - start) / SECOND);
          await cluster.remove([...drained.toReversed(), ...passing]);
          await until('the next turn', () => performance.now() >= start + CORDON_EVERY);
        }
      } finally {
        timers.forEach(clearInterval);
      }
      const { peakMebibytes } = await end();

      const third = Math.floor(sizes.length / 3);
      const [early, late] = [sizes.slice(0, third), sizes.slice(-third)].map(median);
      const aim = { most: 1 };
      yield compare(
        `Following that pool for ${MINUTES} minutes, peak memory`,
        peakMebibytes,
        AIM.followingMebibytes,
        'MiB',
        aim,
      );
      yield compare('The same, memory in the last third; in the first', late, early, 'MiB', { most: 1.1 });
      yield compare('The same, cordon to first write', median(waits), AIM.drainSeconds, 's', aim);
      yield compare(`The same, the slowest of ${waits.length}`, Math.max(...waits), AIM.drainSeconds, 's', aim);
      yield detail('Each cordon, in seconds', waits.map(rounded).join(', '));
    },
  );
