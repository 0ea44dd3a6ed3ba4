import type { HttpFunction } from '@google-cloud/functions-framework';
import { isRecord } from '../shared/model/is-record.js';
import type { Logger } from '../shared/ports/services.js';
import type { Responder } from '../shared/reconcile/responder.js';
import { respondHandler } from './respond.js';

/** Called by the schedule, and by Pub/Sub with each batch of a large fleet. */
export function sweepHandler(responder: Responder, log: Logger): HttpFunction {
  const takePush = respondHandler(responder, log);
  return async (request, response): Promise<unknown> => {
    if (request.method !== 'POST') return response.sendStatus(405);
    if (isRecord(request.body) && 'message' in request.body) return takePush(request, response);
    const tally = await responder.sweep();
    return response.status(tally.failed > 0 && tally.failed === tally.clusters ? 503 : 200).json(tally);
  };
}
