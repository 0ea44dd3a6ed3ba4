// `npm run pool -- [--size N] [--speed N] [--way NAME]... [SEED...]`: what an upgrade of a whole pool costs, three ways.
import { loadavg } from 'node:os';
import { parseArgs } from 'node:util';
import { format } from 'prettier';
import { startSandbox } from '../../sandbox/sandbox.js';
import { darkness, lossOf } from './losses.js';
import { LARGE_POOL_SPEED } from './pace.js';
import { playPool, PRESET, type Run } from './play.js';
import { forced, lostMajority, PROMISES, secondsOf, unfinished } from './promises.js';

process.env.METADATA_SERVER_DETECTION = 'none';

const WAYS = { without: undefined, default: {}, preset: PRESET };
const HEADINGS = [
  ...['Seed', 'drainguard', 'Workloads dark', 'Seconds dark', 'Of them, can run two copies'],
  ...['Quorums lost', 'Jobs cut short', 'Forced', 'Upgrade'],
];

function readArguments() {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      size: { type: 'string', default: '150' },
      speed: { type: 'string', default: String(LARGE_POOL_SPEED) },
      way: { type: 'string', multiple: true, default: Object.keys(WAYS) },
    },
  });
  const whole = (what: string, text: string) => {
    if (!/^[1-9]\d*$/.test(text)) throw new Error(`${what} must be a whole number from 1, not ${JSON.stringify(text)}`);
    return Number(text);
  };
  if (!values.way.every((way) => Object.hasOwn(WAYS, way)))
    throw new Error(`--way must be one of ${Object.keys(WAYS).join(', ')}`);
  const seeds = positionals.length > 0 ? positionals.map((seed) => whole('A seed', seed)) : [1];
  return { seeds, ways: values.way, size: whole('--size', values.size), speed: whole('--speed', values.speed) };
}

function cellsOf(run: Run) {
  const { workloads, seconds } = darkness(run);
  const avoidable = darkness(
    run,
    run.workloads.filter(({ expected }) => expected === 'stays-up'),
  );
  const minutes = Math.round(secondsOf(run, run.endedAt - run.startedAt) / 60);
  return [
    ...[workloads, seconds, avoidable.workloads],
    ...[lostMajority, unfinished, forced].map((breaches) => breaches(run).length),
    `${run.outcome.toLowerCase()}, ${minutes} min`,
  ];
}

const notesOn = (run: Run) => [
  ...run.workloads.flatMap((workload) => {
    const loss = lossOf(run, workload);
    return loss ? [`- ${workload.key} (${workload.about}): ${loss}`] : [];
  }),
  ...Object.values(PROMISES).flatMap((breaches) => breaches(run).map((breach) => `- **Breach:** ${breach}`)),
];

async function compare({ seeds, ways, size, speed }: ReturnType<typeof readArguments>) {
  const rows = [HEADINGS, HEADINGS.map(() => '---')];
  const notes: string[] = [];
  const [load] = loadavg();
  const sandbox = await startSandbox();
  try {
    for (const seed of seeds) {
      for (const way of ways) {
        const run = await playPool(sandbox, { seed, size, speed, config: WAYS[way] });
        rows.push([seed, way, ...cellsOf(run)].map(String));
        console.error(`${rows.at(-1)?.join(' | ')}, at ${Math.round(process.uptime())} s`);
        if (way === 'preset') notes.push(`\nStill lost with the preset, seed ${seed}:\n`, ...notesOn(run));
      }
    }
  } finally {
    await sandbox.stop();
  }
  const about = `${size} workloads, in production's seconds, played ${speed} times as fast; load average ${load.toFixed(1)} at the start.`;
  const table = rows.map((cells) => `| ${cells.join(' | ')} |`);
  console.log(await format([about, '', ...table, ...notes].join('\n'), { parser: 'markdown' }));
}

try {
  await compare(readArguments());
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
