import { once } from 'node:events';
import { Agent, request } from 'node:http';
import { USERS } from '../../sandbox/identities.js';
import { sinkPush } from '../../sandbox/logs/entries.js';
import { startDeployment } from '../deployed.js';
import { cordonEntry, refusalEntry } from '../entries.js';
import { insist, sideBySide } from '../figures.js';
import { compare } from '../results.js';
import { startFunction } from '../programs.js';

const REQUESTS = 2000;
/** As many as Cloud Run sends to one instance. */
const AT_A_TIME = 20;

async function flood(url: string, entry: object) {
  const body = JSON.stringify(sinkPush(entry));
  const options = {
    method: 'POST',
    agent: new Agent({ keepAlive: true }),
    headers: { 'content-type': 'application/json' },
  };
  async function sender() {
    for (let sent = 0; sent < REQUESTS / AT_A_TIME; sent++) {
      const [response] = await once(request(url, options).end(body), 'response');
      insist(response.statusCode === 204, `the function answered ${response.statusCode}`);
      await once(response.resume(), 'end');
    }
  }
  const start = performance.now();
  await Promise.all(Array.from({ length: AT_A_TIME }, sender));
  options.agent.destroy();
  return { rate: REQUESTS / ((performance.now() - start) / 1000) };
}

export async function* events() {
  const deployment = await startDeployment();
  const [empty, respond] = [await startFunction('empty'), await startFunction('respond', deployment.settings)];
  try {
    async function rateOf(name: string, entry: object) {
      const { ours, baseline } = await sideBySide(
        { baseline: () => flood(empty.url, entry), ours: () => flood(respond.url, entry) },
        { rounds: 5, warmUps: 3 },
      );
      return compare(`${name} events; an empty function`, ours.rate, baseline.rate, 'a second', { least: 0.5 });
    }
    // Only the end of a long output is kept, so each flood is checked before the next.
    const logged = () => respond.output().match(/(?<="event":")(signal|junk|ignored)(?=")/g) ?? [];

    const repeated = await rateOf('Repeated', refusalEntry('cart-0'));
    insist(logged().join() === 'signal', 'it did not store just one');
    yield repeated;

    const ignored = await rateOf('Ignored', cordonEntry('node-0', { by: USERS.person }));
    insist([...new Set(logged().slice(1))].join() === 'ignored', 'it did not ignore them all');
    yield ignored;
  } finally {
    await Promise.all([empty.stop(), respond.stop(), deployment.stop()]);
  }
}
