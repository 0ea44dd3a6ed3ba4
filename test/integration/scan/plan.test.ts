import { describe, expect, test } from '@jest/globals';
import { node } from '../../sandbox/nodes.js';
import { service } from '../../sandbox/workloads.js';
import { workspace } from '../../support/explain.js';
import { scan, scanJson } from '../../support/scan.js';
import { running } from '../../support/world.js';

const { save } = workspace();
const DUMP = JSON.stringify([node('a'), node('b'), running('web', { on: ['a'] }), service('web')].flat(Infinity));
const cluster = (name, settings = {}) => ({ project: 'example-project', location: 'us-central1', name, ...settings });
const configured = (name, config) => ['-f', '-', '--config', save(name, JSON.stringify(config))];
const asksFirst = async (args) =>
  (await scanJson(args, DUMP)).plan.find(({ action }) => action !== 'guard').text.startsWith('Offered');

describe('scan --config', () => {
  test("plans with the file's preset, even for a cluster that is only observed", async () => {
    expect(await asksFirst(['-f', '-', '--plan'])).toBe(true);
    const config = { mode: 'observe', preset: 'recommended', clusters: [cluster('prod')] };
    expect(await asksFirst(configured('one.yaml', config))).toBe(false);
  });

  test('takes the settings of the cluster that --cluster names, and never guesses one', async () => {
    const args = configured('two.yaml', { clusters: [cluster('prod'), cluster('dev', { preset: 'recommended' })] });
    expect(await asksFirst([...args, '--cluster', 'dev'])).toBe(false);
    expect(await asksFirst([...args, '--cluster', 'example-project/us-central1/prod'])).toBe(true);
    for (const choice of [[], ['--cluster', 'staging']]) {
      const stderr = expect.stringMatching(/Say with --cluster.*\/prod and .*\/dev/);
      expect(await scan([...args, ...choice], DUMP)).toEqual({ status: 2, stdout: '', stderr });
    }
    expect((await scan([...args, '--cluster', 'staging'], DUMP)).stderr).toContain('No cluster is named staging.');
  });

  test('refuses --cluster without it', async () => {
    const stderr = expect.stringContaining('use --context');
    expect(await scan(['-f', '-', '--cluster', 'prod'], DUMP)).toEqual({ status: 2, stdout: '', stderr });
  });
});
