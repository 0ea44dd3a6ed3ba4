// Firestore's REST API. Google's client loads all of gRPC even when it prefers REST, which is over a third of a cold start.
import { Agent, request as plainRequest, type IncomingMessage, type RequestOptions } from 'node:http';
import { Agent as SecureAgent, request as secureRequest } from 'node:https';
import { text } from 'node:stream/consumers';
import { GoogleAuth } from 'google-auth-library';
import { z } from 'zod';
import { messageOf, OutsideError } from '../../shared/model/failure.js';
import { jsonText } from '../../shared/model/json.js';
import { SECOND } from '../../shared/model/time.js';
import { cached } from '../outside/cached.js';
import type { Deadline } from '../outside/deadline.js';
import { unreachable } from '../outside/failures.js';
import { emulatorAt, googleFailure } from '../outside/google.js';
import { proxyFor } from '../outside/proxy.js';

export const FIRESTORE = 'Firestore';

const SCOPES = ['https://www.googleapis.com/auth/cloud-platform'];
/** An idle connection is dropped before a NAT on the way can forget it in silence. */
const KEEP_ALIVE = { keepAlive: true, timeout: 50 * SECOND };

export interface FirestoreSettings {
  /** By default, that of the credentials. */
  project?: string | undefined;
  database?: string | undefined;
  /** By default Google, or the emulator that the environment names. */
  server?: { origin: string; isEmulator: boolean };
}

function defaultServer() {
  const emulator = emulatorAt('FIRESTORE_EMULATOR_HOST');
  const origin = emulator ? `http://${emulator.host}:${emulator.port}` : 'https://firestore.googleapis.com';
  return { origin, isEmulator: emulator !== undefined };
}

export function firestoreApi({ project, database = '(default)', server = defaultServer() }: FirestoreSettings) {
  const { origin, isEmulator } = server;
  const signIn = () => new GoogleAuth({ scopes: SCOPES, projectId: project });
  let auth = signIn();
  const direct = origin.startsWith('https:') ? new SecureAgent(KEEP_ALIVE) : new Agent(KEEP_ALIVE);
  const agent = cached(async () => (isEmulator ? undefined : await proxyFor(new URL(origin).hostname)) ?? direct);

  async function prepare(signal: AbortSignal) {
    // The library would make later calls wait on a request for a token that hung.
    const startAfresh = () => (auth = signIn());
    signal.addEventListener('abort', startAfresh);
    try {
      const credentials = isEmulator ? {} : Object.fromEntries(await auth.getRequestHeaders());
      const name = `projects/${project ?? (await auth.getProjectId())}/databases/${database}`;
      return { credentials, name, agent: await agent.get() };
    } catch (error) {
      throw googleFailure(FIRESTORE, undefined, messageOf(error));
    } finally {
      signal.removeEventListener('abort', startAfresh);
    }
  }

  return {
    /** One attempt. `bodyFor` gets the path that the names of the database's documents start with. */
    async call<T>(
      { signal, left }: Deadline,
      method: 'batchGet' | 'commit' | 'runQuery',
      bodyFor: (documents: string) => object,
      reply: z.ZodType<T>,
    ): Promise<T> {
      const { credentials, name, agent } = await prepare(signal);
      // Credentials can be slow to come, and a write must not go out after its caller has given up.
      signal.throwIfAborted();
      const documents = `${name}/documents`;
      const headers = {
        ...credentials,
        'content-type': 'application/json',
        'user-agent': 'drainguard',
        // As Google's clients do, to have the call routed to a named database.
        'x-goog-request-params': String(
          new URLSearchParams(method === 'runQuery' ? { parent: documents } : { database: name }),
        ),
        'x-server-timeout': String(Math.ceil(left() / SECOND)),
      };
      const body = JSON.stringify(bodyFor(documents));
      const answer = await post(`${origin}/v1/${documents}:${method}`, { headers, agent, signal }, body);
      return readAnswer(answer, reply);
    },
    close: () => direct.destroy(),
  };
}

async function post(url: string, options: RequestOptions, body: string) {
  const request = url.startsWith('https:') ? secureRequest : plainRequest;
  try {
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      request(url, { ...options, method: 'POST' }, resolve)
        .on('error', reject)
        .end(body);
    });
    return { code: response.statusCode, body: await text(response) };
  } catch (error) {
    throw unreachable(FIRESTORE, error);
  }
}

const refusal = z.object({ error: z.object({ status: z.string(), message: z.string().default('') }) });

function readAnswer<T>({ code, body }: Awaited<ReturnType<typeof post>>, reply: z.ZodType<T>): T {
  const json = jsonText.safeParse(body).data;
  // A read's answer is a list. If the read fails halfway, the error is its last entry, and the code is still 200.
  const error = refusal.safeParse(Array.isArray(json) ? json.at(-1) : json).data?.error;
  if (error) throw googleFailure(FIRESTORE, error.status, `${error.status}: ${error.message}`);
  const parsed = reply.safeParse(json);
  if (code === 200 && parsed.success) return parsed.data;
  throw new OutsideError('unavailable', `${FIRESTORE} gave an unreadable answer, with HTTP ${code}`);
}
