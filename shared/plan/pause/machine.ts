// A pause as one state machine. Its events are read off live state, so a crash between two passes loses nothing.
//
//   (none) ── cancelled ──▶ holding ◀── a cause comes or goes ──▶ clearing
//                              └──── a reason to end ──▶ lifting ◀────┘
//                                                           └── exclusion released ──▶ (none)
import type { Settings } from '../../config/settings.js';
import type { Outcome } from '../../model/action.js';
import { PAUSE_EXCLUSION } from '../../model/gke.js';
import type { Cause, NewNote, Pause } from '../../model/incident.js';
import { keyOf } from '../../model/objects.js';
import { DAY, describeTime, MINUTE, SECOND } from '../../model/time.js';
import { describeCauses } from '../../state/pauses.js';

export interface PauseTerms {
  now: number;
  pool: string;
  stopped: boolean;
  timing: Pick<Settings['timing'], 'pause' | 'pauseLimit'>;
  /** The time spent in this upgrade's earlier pauses. */
  pausedFor: number;
  supportEndsAt?: number | undefined;
}

export type PauseEvent =
  | {
      type: 'cancelled';
      action: string;
      reason: string;
      causes: Cause[];
      isApproved: boolean;
      /** GKE refused the cancel. */
      isRunning: boolean;
      isDraining: boolean;
      /** GKE accepted the cancel, and does not show it yet. */
      isSlow?: boolean;
    }
  | { type: 'causes-judged'; causes: Cause[] }
  | { type: 'ended'; ending: Outcome }
  /** `until` is 0 if GKE has no exclusion of ours. */
  | { type: 'exclusion-read'; until: number; wasRefused: boolean }
  | { type: 'exclusion-released'; isKeptForOthers: boolean };

type Event<Type> = Extract<PauseEvent, { type: Type }>;

export interface Transition {
  pause: Pause | undefined;
  notes: NewNote[];
}

const info = (text: string): NewNote => ({ level: 'info', text });
const page = (text: string, key?: string): NewNote => ({ level: 'page', text, key });

export function nextPause(pause: Pause | undefined, event: PauseEvent, terms: PauseTerms): Transition {
  if (event.type === 'cancelled') return begin(pause, event, terms);
  if (!pause) return { pause, notes: [] };
  if (pause.state === 'lifting') {
    if (event.type !== 'exclusion-released') return { pause, notes: [] };
    const caveat = event.isKeptForOthers
      ? ' The exclusion stays for another pool, and holds back automatic upgrades in the whole cluster.'
      : '';
    return { pause: undefined, notes: [info(`The pause on ${terms.pool} is over. ${pause.ending.text}${caveat}`)] };
  }
  switch (event.type) {
    case 'causes-judged':
      return { pause: withCauses(pause, event.causes, terms.now), notes: [] };
    case 'ended':
      return { pause: { ...pause, state: 'lifting', ending: event.ending }, notes: [] };
    case 'exclusion-read':
      return runOut(pause, terms) ?? maintainExclusion(pause, event, terms);
    case 'exclusion-released':
      return { pause, notes: [] };
  }
}

function periodFrom(since: number, { now, timing, pausedFor, supportEndsAt = Infinity }: PauseTerms) {
  // GKE refuses an exclusion that reaches the end of support.
  const latest = supportEndsAt - MINUTE > since ? supportEndsAt - MINUTE : Infinity;
  const limit = Math.min(since + timing.pauseLimit - pausedFor, latest);
  return { limit, until: Math.min(now + timing.pause, limit) };
}

function begin(earlier: Pause | undefined, event: Event<'cancelled'>, terms: PauseTerms): Transition {
  const { action, reason, isApproved, isRunning, isDraining } = event;
  const since = earlier?.since ?? terms.now;
  const causes = event.causes.filter(({ automatic }) => automatic || isApproved);
  const pause: Pause = { state: 'holding', action, since, ...periodFrom(since, terms), causes, exclusion: 'pending' };
  const say = (note: NewNote) => ({ pause, notes: [note] });
  const current = isDraining ? ' The drain that has begun still finishes: a pause saves only the next node.' : '';
  if (isRunning)
    return say(
      page(
        `The upgrade of ${terms.pool} is still running, because GKE refused to cancel it. drainguard asks for a maintenance exclusion, which may stop it. ${reason}`,
      ),
    );
  if (earlier && !isApproved)
    return say(info(`GKE started the upgrade of ${terms.pool} again, and it is paused again.${current}`));
  const news = event.isSlow
    ? `Pausing the upgrade of ${terms.pool}: GKE has accepted the cancel, and does not show it yet.`
    : `Paused the upgrade of ${terms.pool}.`;
  // Whoever approved it is awake already.
  return say((isApproved ? info : page)(`${news}${current} ${reason}`));
}

function withCauses(pause: Pause, found: Cause[], now: number): Pause {
  const { action, since, until, limit, exclusion } = pause;
  // A cause that only warrants an offer prolongs a pause only if a person paused for it.
  // Subjects are compared, and not keys, since a namespace's key changes with its webhooks.
  const chosen = new Set(pause.causes.flatMap(({ automatic, subject }) => (automatic ? [] : keyOf(subject))));
  const causes = found.filter(({ automatic, subject }) => automatic || chosen.has(keyOf(subject)));
  const fields = { action, since, until, limit, exclusion, causes };
  if (causes.length > 0) return { ...fields, state: 'holding' };
  return { ...fields, state: 'clearing', clearSince: pause.state === 'clearing' ? pause.clearSince : now };
}

const isRenewable = ({ causes, exclusion }: Pause, { stopped }: PauseTerms) =>
  !stopped && causes.length > 0 && (exclusion === 'set' || exclusion === 'pending');

function runOut(pause: Pause, terms: PauseTerms): Transition | undefined {
  const isAtLimit = terms.now >= periodFrom(pause.since, terms).limit;
  if (!isAtLimit && (terms.now < pause.until || isRenewable(pause, terms))) return undefined;
  const ending = isAtLimit
    ? { code: 'limit', text: 'It reached its limit.' }
    : { code: 'expired', text: 'It ran out.' };
  const text = `The pause on ${terms.pool} has run out, so GKE may go on, and its cause has not gone. ${describeCauses(pause.causes)}`;
  return { pause: { ...pause, state: 'lifting', ending }, notes: pause.causes.length > 0 ? [page(text)] : [] };
}

function exclusionOf({ exclusion, until }: Pause, event: Event<'exclusion-read'>, now: number): Pause['exclusion'] {
  if (event.until >= until - SECOND) return 'set';
  if (exclusion === 'pending' && event.wasRefused) return 'refused';
  return exclusion === 'set' && now < until ? 'vanished' : exclusion;
}

function maintainExclusion(before: Pause, event: Event<'exclusion-read'>, terms: PauseTerms): Transition {
  const { now, pool, timing } = terms;
  const { until, limit } = periodFrom(before.since, terms);
  const pause = { ...before, limit, exclusion: exclusionOf(before, event, now) };
  const notes: NewNote[] = [];
  if (pause.exclusion === 'vanished' && before.exclusion === 'set')
    notes.push(
      page(
        `The maintenance exclusion ${PAUSE_EXCLUSION} was removed or cut short, perhaps by a Terraform apply, so GKE may upgrade ${pool} again. If it does, drainguard pauses it anew.`,
      ),
    );
  const isRenewed = pause.until - now < timing.pause / 4 && until > pause.until && isRenewable(pause, terms);
  if (isRenewed) notes.push(info(`Renewed the pause until ${describeTime(until)}, since its cause lasts.`));
  if (pause.causes.length > 0 && limit - now < Math.min(DAY, timing.pauseLimit / 4))
    notes.push(
      page(
        `The pause on ${pool} ends for good at ${describeTime(limit)}, because security patches must land. ${describeCauses(pause.causes)}`,
        'limit near',
      ),
    );
  return { pause: isRenewed ? { ...pause, until, exclusion: 'pending' } : pause, notes };
}
