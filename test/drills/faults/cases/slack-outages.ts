import { expect } from '@jest/globals';
import { HOUR, MINUTE } from '../../../../shared/model/time.js';
import { CLUSTERS_AT_A_TIME } from '../../../../shared/reconcile/reconcile.js';
import { until } from '../../../support/wait.js';
import { marked, playOut, STORIES, untilClean, wantNode } from '../stories.js';

const FAULTS = {
  'is down': { down: true },
  'rate-limits': { rateLimited: 30 },
  'times out after posting': { hangAfterPosts: 1 },
};

export function slackOutages({ row }) {
  const add = row('Slack outage');
  for (const [what, faults] of Object.entries(FAULTS)) {
    for (const name of ['move', 'pause and lift']) {
      add(
        `${name}, while Slack ${what}`,
        { ...STORIES[name], quick: name === 'pause and lift' && what === 'is down' },
        async (run) => {
          Object.assign(run.slack.faults, faults);
          await playOut(run, STORIES[name]);
          expect(run.slack.calls.some(({ error }) => error) || run.slack.faults.hangAfterPosts === 0).toBe(true);
          run.slack.heal();
          run.advance(MINUTE);
          await run.until('the message has come', () => run.slack.messages().length === 1);
        },
      );
    }
  }

  add('a deleted message is posted anew', STORIES.hold, async (run) => {
    await wantNode(run);
    run.slack.remove(await run.until('there is a message', () => run.slack.messages()[0]));
    run.advance(5 * HOUR);
    await untilClean(run);
    await run.until('it is back', () => run.slack.messages().length === 1);
  });

  // Each of these clusters is the one sandbox under another name, so only the last may write.
  const fleet = (run) =>
    Array.from({ length: 24 }, (_, index) => ({
      ...run.settings.clusters[0],
      name: `other-${index}`,
      mode: 'observe',
    }));
  add('a fleet whose messages all hang does not keep its last cluster waiting', STORIES.hold, async (run) => {
    run.settings.clusters.unshift(...fleet(run));
    run.fault = (call, proceed) => (call.port === 'chat' ? new Promise(() => {}) : proceed());
    // Others go first each minute. At the start of a cycle the order is the configured one.
    const cycle = run.settings.clusters.length * MINUTE;
    run.advance(cycle - (run.clock() % cycle));
    await wantNode(run);
    const instance = await run.start();
    void instance.sweep();
    await until('the pods are held', async () => (await marked(run, 'held')).length === 2, { timeoutMs: 40_000 });
    const hanging = () => run.calls.filter(({ port }) => port === 'chat');
    await until('enough messages hang to fill every turn', () => hanging().length >= CLUSTERS_AT_A_TIME);
    await instance.stop();
    run.fault = (_, proceed) => proceed();
    run.outlastLease();
  });
}
