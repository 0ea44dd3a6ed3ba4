import { z } from 'zod';
import { OutsideError, type FailureReason } from '../../shared/model/failure.js';
import { jsonText } from '../../shared/model/json.js';
import { SECOND } from '../../shared/model/time.js';
import { retryBriefly, withDeadline } from '../outside/deadline.js';
import { firstLine, retryAfter, unreachable } from '../outside/failures.js';
import type { Credentials } from './credentials.js';

/** Paths are relative to `/v1/`. A read is retried briefly, and a write is tried once. */
export interface GkeApi {
  get<T>(path: string, reply: z.ZodType<T>): Promise<T>;
  write<T>(method: 'POST' | 'PUT', path: string, body: object, reply: z.ZodType<T>): Promise<T>;
}

/** Google's other APIs answer in the same way. `name` is what errors call this one. */
export function gkeApi(
  endpoint: string,
  credentials: Credentials,
  deadlineMilliseconds = 15 * SECOND,
  name = 'The GKE API',
): GkeApi {
  const base = endpoint.replace(/\/?$/, '/');

  async function exchange<T>(path: string, init: RequestInit, reply: z.ZodType<T>): Promise<T> {
    const headers = { ...(await credentials()), 'content-type': 'application/json', 'user-agent': 'drainguard' };
    let response: Response;
    let text: string;
    try {
      response = await fetch(`${base}${path}`, { ...init, headers, redirect: 'manual' });
      text = await response.text();
    } catch (error) {
      throw unreachable(name, error);
    }
    if (!response.ok) throw refusal(name, response, text);
    const parsed = jsonText.pipe(reply).safeParse(text);
    if (parsed.success) return parsed.data;
    const where = parsed.error.issues[0]?.path.join('.');
    throw new OutsideError('unavailable', firstLine(`${name} gave an unreadable answer${where ? ` at ${where}` : ''}`));
  }

  return {
    get: (path, reply) =>
      withDeadline(name, deadlineMilliseconds, (deadline) =>
        retryBriefly(deadline, () => exchange(path, { signal: deadline.signal }, reply)),
      ),
    write: (method, path, body, reply) =>
      withDeadline(name, deadlineMilliseconds, ({ signal }) =>
        exchange(path, { method, body: JSON.stringify(body), signal }, reply),
      ),
  };
}

const errorReply = jsonText.pipe(z.object({ error: z.object({ message: z.string().default('') }) }));

/** A busy cluster answers 400, in one of three wordings; a spent quota may answer 403. */
const BUSY =
  /CLUSTER_ALREADY_HAS_OPERATION|incompatible operation|try again once it is done|RESOURCE_EXHAUSTED|RATE_LIMIT_EXCEEDED/;

function reasonFor(code: number, text: string, fromGoogle: boolean): FailureReason {
  if (code === 429 || (code < 500 && BUSY.test(text))) return 'busy';
  if (code === 401 || code === 403) return 'forbidden';
  if (code === 404) return fromGoogle ? 'not-found' : 'unavailable';
  if (code === 409 || code === 412) return 'conflict';
  return code === 400 || code === 501 ? 'denied' : 'unavailable';
}

function refusal(name: string, { status, headers }: Response, text: string): OutsideError {
  const message = errorReply.safeParse(text).data?.error.message;
  return new OutsideError(
    reasonFor(status, text, message !== undefined),
    `${name} answered ${status}${message ? `: ${firstLine(message)}` : ''}`,
    retryAfter(headers.get('retry-after')),
  );
}
