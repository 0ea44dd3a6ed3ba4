import { beforeAll, describe, expect, test } from '@jest/globals';
import { describeWith } from '../../support/needs.js';
import { useDrill } from '../drill.js';
import { LARGE_POOL_SPEED } from './pace.js';
import { playPool, PRESET } from './play.js';
import { forced, pauses, PROMISES, wentDark } from './promises.js';

/** Longer than GKE's hour on the drill's clock, so that a forced pod is reported as one. */
const LIMIT_MS = 1_500_000;

describeWith('control-plane', "a pool is upgraded at GKE's pace, with the preset and nobody awake", () => {
  const drill = useDrill();

  describe.each([
    ['150 workloads', { seed: 1, size: 150 }],
    ['30 workloads, and no log entry at all', { seed: 2, size: 30, logs: false }],
  ])('%s', (_name, options) => {
    let run;
    beforeAll(
      async () => void (run = await playPool(drill.sandbox, { config: PRESET, speed: LARGE_POOL_SPEED, ...options })),
      LIMIT_MS,
    );

    test.each(Object.entries(PROMISES))('%s', (_promise, breaches) => expect(breaches(run)).toEqual([]));

    test('every node was drained, and no pass failed', () => {
      expect(Object.keys(run.drains).sort()).toEqual(run.nodes.toSorted());
      expect(run.responder.logs.filter(({ message }) => message.startsWith('The pass failed'))).toEqual([]);
    });
  });

  test(
    "pairs under a user's budget, first seen at the cordon, are never dark behind their balancer",
    async () => {
      const run = await playPool(drill.sandbox, {
        config: PRESET,
        speed: LARGE_POOL_SPEED,
        seed: 3,
        size: 12,
        only: 'budgeted',
        firstSeenAtCordon: true,
      });
      expect(Object.keys(run.drains).sort()).toEqual(run.nodes.toSorted());
      expect([...wentDark(run), ...forced(run), ...pauses(run), ...run.marksLeft]).toEqual([]);
    },
    LIMIT_MS,
  );
});
