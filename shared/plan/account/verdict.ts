// From the evidence to one outcome. What the evidence does not show is `unknown`.
import { isBatch } from '../../assess/workloads.js';
import type { AccountedWorkload, Reason } from '../../model/account.js';
import type { Incident } from '../../model/incident.js';
import type { Entry, Help } from '../../model/ledger.js';
import { keyOf } from '../../model/objects.js';
import type { Look } from './looks.js';
import { darkSecondsOf, wentDown } from './outages.js';
import { UNFORESEEN, whatWentWrong } from './prospects.js';

type Verdict = Pick<AccountedWorkload, 'outcome' | 'darkSeconds' | 'reason' | 'wouldSave'>;

const HELP: Record<Help, (node: string) => string> = {
  moved: (node) => `A replacement was started before ${node} took its pods.`,
  guarded: (node) => `The drain of ${node} was made to wait for it.`,
  held: (node) => `The autoscaler was kept from ${node} until it was safe.`,
};

const OFF_BALANCER =
  'It stayed Ready, but only on nodes in drain, which a load balancer may drop under externalTrafficPolicy: Local.';

/** Work is lost unless a Job tries it again. Read it while the Job is still there. */
export function judgeWork({ workload }: Look, { kind, evidence }: Entry): void {
  const job = workload && isBatch(workload) ? workload.controller : undefined;
  if (job) evidence.isLastTry = job.hasFailed === true || (job.backoffLimit === 0 && !job.ignoresDisruption);
  else evidence.isLastTry ??= kind !== 'Job';
  if (evidence.cutShort && evidence.isLastTry) evidence.cutShort = 'for-good';
}

/** Whether the last question about it had a yes in time. */
function wasApproved({ approvals }: Incident, entry: Entry): boolean {
  const last = approvals.findLast(({ subject }) => keyOf(subject) === keyOf(entry));
  return last?.decidedBy !== undefined && last.state !== 'rejected' && last.state !== 'expired';
}

/** `isWatched`: a follower is at work, and its next report may cover the gap. */
export function verdictOn(look: Look, entry: Entry, isWatched: boolean): Verdict {
  const { gap, cutShort, awaits, threats } = entry.evidence;
  if (wentDown(entry) || cutShort) return ofHarm(look, entry, gap !== undefined && !isWatched);
  const verdict = (outcome: Verdict['outcome'], code: Reason['code'], text: string): Verdict => ({
    outcome,
    darkSeconds: outcome === 'unknown' ? null : 0,
    reason: { code, text },
    wouldSave: null,
  });
  if (gap && !isWatched) return verdict('unknown', 'not-watched', 'Nothing was watching when its node was drained.');
  if (gap ?? awaits === 'end-of-drain') return verdict('unknown', 'in-progress', 'Its node is being drained.');
  if (entry.evidence.wasOffBalancer) return verdict('unknown', 'local-traffic', OFF_BALANCER);
  const { node, help } =
    threats.find((each) => each.help && look.ledger.nodes.get(each.node)?.drainingAt !== undefined) ?? {};
  return node && help
    ? verdict('saved', help, HELP[help](node))
    : verdict('unaffected', 'stayed-up', 'It needed no help.');
}

function ofHarm({ state, ledger, incident, actions }: Look, entry: Entry, hasGap: boolean): Verdict {
  const { evidence } = entry;
  evidence.prospect ??= UNFORESEEN;
  const { code } = evidence.prospect.reason;
  // The reason is settled at the first harm, since the records of actions do not last, and the mode may change.
  const isDue = incident.mode === 'act' && entry.outcome !== 'lost' && entry.outcome !== 'restarted';
  if (isDue && (code === 'observe-mode' || (code === 'not-approved' && wasApproved(incident, entry))))
    evidence.prospect = whatWentWrong(state, actions, entry);
  const { reason, wouldSave } = evidence.prospect;
  const isLost =
    evidence.sort === 'work'
      ? evidence.cutShort === 'for-good'
      : evidence.sort === 'missed' || evidence.majority !== undefined;
  const isTimed = !hasGap && entry.outages.length > 0;
  return {
    outcome: isLost ? 'lost' : 'restarted',
    darkSeconds: isTimed ? darkSecondsOf(ledger, entry) : null,
    reason,
    wouldSave: isLost ? wouldSave : null,
  };
}
