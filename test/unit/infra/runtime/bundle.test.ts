import { createServer } from 'node:http';
import { expect, test } from '@jest/globals';
import { gatherBundle } from '../../../../infra/runtime/doctor/bundle.js';
import { openStore } from '../../../../infra/runtime/stores.js';
import { parseConfig } from '../../../../shared/config/config.js';
import { loadClusterState, saveClusterState } from '../../../../shared/records/cluster-state.js';
import { listenOnLoopback } from '../../../sandbox/ports.js';

const cluster = { project: 'example-project', location: 'us-central1', name: 'prod' };
const missedDrain = { silence: { node: 'node-1', at: 0 } };
const check = (status: string, detail: string) => ({ status, detail: expect.stringContaining(detail) });

test.each([
  ['a finished search', missedDrain, {}, [check('ok', 'none that drainguard reads as a drain')]],
  ['an unfinished search', missedDrain, { nextPageToken: 'more' }, [check('warn', 'did not finish')]],
  ['a cluster with no missed drain', { lastSweepAt: 0 }, {}, []],
  ['a cluster with no stored state', undefined, {}, [check('warn', 'nothing is stored')]],
])("doctor's bundle reports on %s", async (_, state, page, expected) => {
  const store = await openStore({ store: 'memory' });
  if (state) await saveClusterState(store, { ...(await loadClusterState(store, cluster)), value: state });
  const logging = await listenOnLoopback(createServer((_, response) => response.end(JSON.stringify(page))));
  const endpoints = { gke: `http://127.0.0.1:${logging.port}/v1/` };
  const config = parseConfig(JSON.stringify({ clusters: [cluster], endpoints }), 'test');
  const { checks } = await gatherBundle(config, config.clusters, store).finally(logging.close);
  expect(checks).toMatchObject(expected);
});
