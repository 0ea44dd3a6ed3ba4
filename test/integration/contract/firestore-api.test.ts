// What the emulator never does: ask for credentials, sit behind a proxy, or fail halfway. Stand-ins do it here.
import { writeFileSync } from 'node:fs';
import { createServer, type IncomingMessage } from 'node:http';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { proxyFor } from '../../../infra/outside/proxy.js';
import { firestoreStore } from '../../../infra/store/firestore.js';
import { listenOnLoopback } from '../../sandbox/ports.js';
import { temporaryFolder } from '../../support/processes.js';
import { until } from '../../support/wait.js';

const MISSING = [{ missing: 'a name' }];
const NOTE = { body: '', tags: [] };
const refusal = (status: string) => ({ error: { status, message: 'said the stand-in' } });
const environment = { ...process.env };

let listener: Awaited<ReturnType<typeof listenOnLoopback>>;
let folder: ReturnType<typeof temporaryFolder>;
let origin: string;
let calls: IncomingMessage[];
let tunnels: string[];
let answer: [number, unknown];
let tokenDelay: Promise<unknown> | undefined;
let tokensAsked: number;

beforeEach(async () => {
  [calls, tunnels, answer, tokenDelay, tokensAsked] = [[], [], [200, MISSING], undefined, 0];
  const server = createServer(async (request, response) => {
    response.setHeader('content-type', 'application/json');
    if (request.url === '/token') {
      tokensAsked++;
      await tokenDelay;
      return response.end(JSON.stringify({ access_token: 'stand-in-token', expires_in: 3600 }));
    }
    calls.push(request);
    const [code, body] = answer;
    return response.writeHead(code).end(typeof body === 'string' ? body : JSON.stringify(body));
  }).on('connect', ({ url }, socket) => {
    tunnels.push(url);
    socket.end('HTTP/1.1 403 Forbidden\r\ncontent-length: 0\r\n\r\n');
  });
  listener = await listenOnLoopback(server);
  origin = `http://127.0.0.1:${listener.port}`;

  folder = temporaryFolder();
  const [subject, file] = [join(folder.path, 'subject'), join(folder.path, 'account.json')];
  const account = {
    type: 'external_account',
    audience: 'example',
    subject_token_type: 'urn:ietf:params:oauth:token-type:jwt',
    token_url: `${origin}/token`,
    credential_source: { file: subject },
    quota_project_id: 'billed',
  };
  writeFileSync(subject, 'stand-in');
  writeFileSync(file, JSON.stringify(account));
  for (const name of Object.keys(process.env)) if (/_proxy$/i.test(name)) delete process.env[name];
  Object.assign(process.env, { GOOGLE_APPLICATION_CREDENTIALS: file, METADATA_SERVER_DETECTION: 'none' });
});
afterEach(async () => {
  process.env = { ...environment };
  folder.remove();
  await listener.close();
});

const open = (deadlineMilliseconds = 60_000, at = origin) =>
  firestoreStore({ project: 'p', database: 'd', server: { origin: at, isEmulator: false }, deadlineMilliseconds });

test('sends the token, the quota project and the routing of a named database, over one connection', async () => {
  const store = open();
  await store.get('inbox', 'a');
  await store.find('inbox', 'a', 1);

  const signed = { authorization: 'Bearer stand-in-token', 'x-goog-user-project': 'billed' };
  expect(calls.map(({ url, headers }) => [url, headers])).toMatchObject([
    [
      '/v1/projects/p/databases/d/documents:batchGet',
      { ...signed, 'x-goog-request-params': 'database=projects%2Fp%2Fdatabases%2Fd' },
    ],
    [
      '/v1/projects/p/databases/d/documents:runQuery',
      { ...signed, 'x-goog-request-params': 'parent=projects%2Fp%2Fdatabases%2Fd%2Fdocuments' },
    ],
  ]);
  expect([tokensAsked, new Set(calls.map(({ socket }) => socket)).size]).toEqual([1, 1]);
});

test.each([
  ['a missing right', 403, [refusal('PERMISSION_DENIED')], 'forbidden'],
  ['a missing database', 404, refusal('NOT_FOUND'), 'not-found'],
  ['an error after the first entry', 200, [...MISSING, refusal('INVALID_ARGUMENT')], 'denied'],
  ['an answer that leaves the document out', 200, [], 'unavailable'],
  ["a page that is not Google's", 404, '<html>', 'unavailable'],
])('does not take %s for a missing document', async (_, code, body, reason) => {
  answer = [code, body];

  await expect(open().get('inbox', 'a')).rejects.toMatchObject({ name: 'OutsideError', reason });
});

test('does not wait again for a token that hung, and sends no write once its caller has given up', async () => {
  let release;
  tokenDelay = new Promise((resolve) => (release = resolve));
  const store = open(500);
  const failure = store.put('inbox', 'a', NOTE, undefined).catch((error) => error);
  await until('the request for a token', () => tokensAsked === 1);
  expect(await failure).toMatchObject({ reason: 'unavailable' });

  tokenDelay = undefined;
  await until('a read', () => store.find('inbox', 'a', 1));
  release();
  await open().get('inbox', 'a');
  expect(calls.filter(({ url }) => url.endsWith(':commit'))).toEqual([]);
});

test('goes through the proxy that the environment names', async () => {
  // The token service is exempt, and `localhost` is not.
  Object.assign(process.env, { https_proxy: origin, no_proxy: '127.0.0.1' });
  const target = `localhost:${listener.port}`;

  await expect(open(60_000, `http://${target}`).get('inbox', 'a')).rejects.toThrow(/HTTP 403/);
  expect([new Set(tunnels), calls]).toEqual([new Set([target]), []]);
});

test.each([
  ['example.com, .googleapis.com', false],
  ['googleapis.com', false],
  ['*.googleapis.com', false],
  ['*', false],
  ['apis.com', true],
])('with NO_PROXY=%s, using the proxy is %s', async (NO_PROXY, isUsed) => {
  Object.assign(process.env, { HTTPS_PROXY: origin, NO_PROXY });

  expect((await proxyFor('firestore.googleapis.com')) !== undefined).toBe(isUsed);
});
