import { z } from 'zod';
import type { EvictionAnswer } from '../model/eviction.js';
import { jsonText } from '../model/json.js';
import { clip } from '../model/text.js';
import { maybe } from './entries/fields.js';

const MESSAGE_LENGTH = 500;

const status = z.object({
  message: z.string().catch(''),
  details: maybe(z.object({ causes: z.array(z.object({ reason: z.string().optional() })) })),
});

// One pattern, so that the API server's own words come first and win over whatever a webhook added to them.
const ADMISSION = new RegExp(
  [
    'admission webhook "(?<denier>[^"]{1,253})" denied the request',
    'failed calling (?:admission )?webhook "(?<broken>[^"]{1,253})"',
    "ValidatingAdmissionPolicy '[^']+'(?: with binding '[^']+')? denied request(?<fault>: (?:expression '.*' resulted in error|compilation error|failed to configure))?",
    'GKE Warden authz \\[denied by',
  ].join('|'),
  's',
);

/** What the eviction API meant. `body` is a Status, as an object or as JSON, or the plain text of a proxy or a throttle. */
export function readEvictionAnswer(code: number, body: unknown): EvictionAnswer {
  const parsed = status.safeParse(typeof body === 'string' ? jsonText.safeParse(body).data : body).data;
  const text = (parsed?.message ?? (typeof body === 'string' ? body : '')).slice(0, 8192).trim();
  const answer = (outcome: EvictionAnswer['outcome'], webhook?: string): EvictionAnswer => ({
    outcome,
    code,
    message: clip(text, MESSAGE_LENGTH),
    ...(webhook !== undefined && { webhook }),
  });

  if (code >= 200 && code < 300) return answer('granted');

  const admission = ADMISSION.exec(text)?.groups;
  if (admission) {
    const { denier, broken, fault } = admission;
    return (broken ?? fault) ? answer('failed', broken) : answer('denied', denier);
  }

  const fromProxy = !parsed && text !== '';
  switch (code) {
    case 0:
    case 401:
      return answer('unknown');
    case 403:
      if (/in namespace \S+ because it is being terminated/.test(text)) return answer('gone');
      return answer(!parsed || /is forbidden: User ".*" cannot /.test(text) ? 'unknown' : 'failed');
    case 404:
      return answer(fromProxy ? 'unknown' : 'gone');
    case 409:
      return answer(/UID in (the )?precondition/i.test(text) ? 'gone' : 'failed');
    case 429: {
      const named = parsed?.details?.causes.some(({ reason }) => reason === 'DisruptionBudget') ?? false;
      return answer(named || /disruption budget/i.test(text) ? 'budget' : 'unknown');
    }
    case 502:
    case 503:
      return answer(fromProxy ? 'unknown' : 'failed');
    default:
      return answer('failed');
  }
}
