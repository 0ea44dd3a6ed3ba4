import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, test } from '@jest/globals';
import { z } from 'zod';
import { reachGoogle } from '../../../../infra/runtime/doctor/reach.js';
import { parseConfig } from '../../../../shared/config/config.js';

test.each([
  ['api', 'The GKE API'],
  ['projects', 'The Resource Manager API'],
  ['iam', 'The IAM API'],
  ['logging', 'The Logging API'],
])("a refusal of doctor's %s client names %s", async (client, name) => {
  const server = createServer((_, response) => response.writeHead(403, { connection: 'close' }).end());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const config = {
    clusters: [{ project: 'example-project', location: 'us-central1', name: 'prod' }],
    endpoints: { gke: `http://127.0.0.1:${server.address().port}/v1/` },
  };
  const google = reachGoogle(parseConfig(JSON.stringify(config), 'test'));
  const answer = google[client].get('anything', z.unknown()).finally(() => server.close());
  await expect(answer).rejects.toThrow(`${name} answered 403`);
});
