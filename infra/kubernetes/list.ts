import { setImmediate as nextTurn } from 'node:timers/promises';
import { z } from 'zod';
import { failedWith, messageOf, OutsideError } from '../../shared/model/failure.js';
import { jsonText } from '../../shared/model/json.js';
import type { Objects, Resource } from '../../shared/model/objects.js';
import { API_RESOURCES, isOptional } from '../../shared/model/resources.js';
import { textAt } from '../../shared/parse/entries/peek.js';
import { parseObject } from '../../shared/parse/objects/index.js';
import type { ListQuery } from '../../shared/ports/cluster.js';
import { retryBriefly, withDeadline } from '../outside/deadline.js';
import { firstLine } from '../outside/failures.js';
import { collectionPath, selectorsFor } from './paths.js';
import { accepted } from './refusal.js';
import { API_SERVER, type KubeAnswer, type KubeRequest } from './request.js';

export const PAGE_SIZE = '500';
const RESTARTS = 2;

const listPage = jsonText.pipe(
  z.object({
    metadata: z.object({ continue: z.string().optional(), resourceVersion: z.string().optional() }),
    items: z.array(z.unknown()).nullable(),
  }),
);

export function pageIn(body: string, plural: string) {
  const page = listPage.safeParse(body).data;
  if (!page) throw new OutsideError('unavailable', `${API_SERVER} did not answer with a list of ${plural}`);
  return page;
}

export function listAll<R extends Resource>(
  request: KubeRequest,
  deadlines: { page: number; list: number },
  resource: R,
  query: ListQuery,
): Promise<Objects[R][]> {
  const { plural } = API_RESOURCES[resource];

  function listed(answer: KubeAnswer): string {
    // For an API group that is not installed, the server's 404 is plain text, like a proxy's.
    if (answer.code === 404 && isOptional(resource))
      throw new OutsideError('not-found', `The cluster does not serve ${plural}`);
    return accepted(answer);
  }

  async function readPage(token: string | undefined, whole: AbortSignal) {
    whole.throwIfAborted();
    query.signal?.throwIfAborted();
    const path = collectionPath(resource, query.namespace);
    const resourceVersion = query.mayLag && !token ? '0' : undefined;
    const parameters = { ...selectorsFor(query), limit: PAGE_SIZE, continue: token, resourceVersion };
    const body = await withDeadline(API_SERVER, deadlines.page, (deadline) =>
      retryBriefly(deadline, async () =>
        listed(await request({ method: 'GET', path, query: parameters }, deadline.signal)),
      ),
    );
    return pageIn(body, plural);
  }

  async function readPages(signal: AbortSignal) {
    const objects: Objects[R][] = [];
    const unparsable = new Map<string | undefined, string>();
    function keep(items: unknown[] | null) {
      query.signal?.throwIfAborted();
      for (const raw of items ?? []) {
        try {
          objects.push(parseObject(resource, raw));
        } catch (error) {
          const [namespace, name] = [textAt(raw, 'metadata', 'namespace'), textAt(raw, 'metadata', 'name')];
          const reason = firstLine(`${namespace ? `${namespace}/` : ''}${name} could not be read: ${messageOf(error)}`);
          // Leaving it out unsaid would make the list look complete.
          if (!query.onUnparsable) throw new OutsideError('denied', reason);
          unparsable.set(namespace || undefined, reason);
        }
      }
    }
    let page = await readPage(undefined, signal);
    while (page.metadata.continue) {
      // The request goes out first, so that the server makes the next page while we parse this one.
      [page] = await Promise.all([readPage(page.metadata.continue, signal), nextTurn(page.items).then(keep)]);
    }
    keep(page.items);
    for (const [namespace, reason] of unparsable) query.onUnparsable?.(namespace, reason);
    return objects;
  }

  return withDeadline(API_SERVER, deadlines.list, async ({ signal }) => {
    // An expired page token comes with a new one, but going on from there would mix two moments.
    for (let restarts = 0; restarts <= RESTARTS; restarts++) {
      try {
        return await readPages(signal);
      } catch (error) {
        if (!failedWith(error, 'conflict')) throw error;
      }
    }
    throw new OutsideError('unavailable', `The list of ${plural} kept expiring before its last page`);
  });
}
