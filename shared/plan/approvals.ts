// The life of a question: asked, answered, expired or withdrawn.
import { randomUUID } from 'node:crypto';
import type { ActionModule, Proposal } from '../actions/action.js';
import { actionNamed } from '../actions/index.js';
import { isAboutPool, isPending, type Approval, type Decision } from '../model/action.js';
import { addNote, isOpen, type Incident } from '../model/incident.js';
import { keyOf } from '../model/objects.js';
import { earlyAnswer } from '../state/forecasts.js';
import { canJudgeCauses } from '../state/pauses.js';
import type { Facts, State } from '../state/state.js';

/** More might not fit in the stored incident. The rest are put as these are refused or used. */
export const MAX_PENDING = 5000;

/** The question that counts for this proposal, which is put now if it `isNeeded`. A "no" or a silence is not asked again. */
export function askFor(
  state: State,
  module: ActionModule,
  proposal: Pick<Proposal, 'incident' | 'key' | 'subject' | 'targetUid' | 'question' | 'neededBy' | 'askAgainAfter'>,
  isNeeded: boolean,
): Approval | 'no-room' | undefined {
  const { now, config } = state;
  const { incident, key, subject, targetUid, question, neededBy } = proposal;
  const last = incident.approvals.findLast((each) => each.key === key && each.targetUid === targetUid);
  const hasLapsed = module.isWayOut
    ? now >= (last?.expiresAt ?? 0)
    : last?.state === 'expired' && last.expiresAt <= (proposal.askAgainAfter ?? 0);
  if (last && last.state !== 'withdrawn' && last.state !== 'used' && !hasLapsed) {
    if (last.state === 'open') Object.assign(last, { question, neededBy });
    return last;
  }
  if (!isNeeded) return undefined;
  const early = earlyAnswer(state, incident, module.name, subject);
  if (early) {
    incident.approvals.push({ ...early, id: randomUUID(), key, targetUid });
    return incident.approvals.at(-1);
  }
  if (!isAboutPool(proposal) && incident.approvals.filter(isPending).length >= MAX_PENDING) return 'no-room';
  const times = { askedAt: now, expiresAt: now + config.timing.approval, neededBy };
  const approval: Approval = {
    id: randomUUID(),
    action: module.name,
    key,
    subject,
    targetUid,
    question,
    state: 'open',
    ...times,
  };
  incident.approvals.push(approval);
  // The page about the pause has already called for attention.
  if (!module.isWayOut)
    addNote(incident, now, { level: 'ask', text: question, namespace: subject.namespace, approval: approval.id });
  return approval;
}

/** An approved action runs only if this pass, or a later one, still proposes it. */
export function recordDecision({ incidents, now, stopped }: Facts, decision: Decision): void {
  const { approved, by, at, shownUpTo = at } = decision;
  const incident = incidents.find(({ id }) => id === decision.incident);
  const approval = incident?.approvals.find(({ id }) => id === decision.approval);
  if (!incident || !approval || approval.decidedBy !== undefined) return;
  Object.assign(approval, { decidedBy: by, decidedAt: at } satisfies Partial<Approval>);
  // A click that was made in time counts, even if a pass has expired its question before reading it.
  if (!['open', 'expired'].includes(approval.state) || at >= approval.expiresAt) {
    sayNotDone(incident, approval, now);
    return;
  }
  approval.state = approved ? 'approved' : 'rejected';
  if (approved && stopped) {
    const text = `The ${approval.action} request for ${keyOf(approval.subject)} is approved, but waits: drainguard is stopped. It runs after /drainguard start, if it is still needed.`;
    addNote(incident, now, { level: 'ask', text, namespace: approval.subject.namespace });
  }
  const { upgrade } = incident;
  if (upgrade && actionNamed(approval.action).acceptsRisks === approval.state) {
    const shown = upgrade.causes.filter(({ since }) => since <= shownUpTo);
    upgrade.accepted = [...new Set([...upgrade.accepted, ...shown.map(({ key }) => key)])];
  }
}

export function expireApprovals({ incidents, now }: Facts): void {
  for (const approval of incidents.flatMap(({ approvals }) => approvals)) {
    if (isPending(approval) && now >= approval.expiresAt) approval.state = 'expired';
  }
}

/** Takes down the questions that no action asks any more. */
export function withdrawApprovals(state: State, rulings: { proposal: Proposal }[]): void {
  const { coverage, gke, now } = state;
  const wanted = new Set(
    rulings.map(({ proposal: { incident, key, targetUid } }) => `${incident.id} ${key} ${targetUid}`),
  );
  const wasConsidered = (approval: Approval) =>
    isAboutPool(approval)
      ? canJudgeCauses(state) && gke.cluster
      : coverage.hasNamespaces && coverage.includes(approval.subject);
  for (const incident of state.incidents) {
    for (const approval of incident.approvals.filter(isPending)) {
      const isEarly = incident.kind === 'forecast' && !isAboutPool(approval);
      const isWanted = isEarly || wanted.has(`${incident.id} ${approval.key} ${approval.targetUid}`);
      if (isOpen(incident) && (isWanted || !wasConsidered(approval))) continue;
      if (approval.state === 'approved') sayNotDone(incident, approval, now);
      approval.state = 'withdrawn';
    }
  }
}

function sayNotDone(incident: Incident, { action, subject }: Approval, now: number): void {
  const text = `The answer to the ${action} request for ${keyOf(subject)} changed nothing: by then, the request no longer stood.`;
  addNote(incident, now, { level: 'info', text, namespace: subject.namespace });
}
