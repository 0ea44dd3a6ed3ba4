// The most urgent questions stand in the top message. Every other can be answered in the thread.
import type { KnownBlock } from '@slack/types';
import { actionNamed } from '../actions/index.js';
import { isAboutPool, isUnderWay, type Approval } from '../model/action.js';
import type { Incident } from '../model/incident.js';
import { keyOf } from '../model/objects.js';
import { listOf } from '../model/text.js';
import type { ChatMessage } from '../ports/chat.js';
import { request, verdictOf } from './approvals.js';
import { largestThatFits, section, smallPrint } from './blocks.js';
import { approvalButtons, moveAllButton } from './buttons.js';
import type { Line } from './lists.js';
import { date, literal, named } from './markup.js';
import { endOfPause, isWayOut, openApprovals, openMoves, type View } from './view.js';

const QUESTIONS_A_PAGE = 10;

/** A sentence with its buttons. */
export interface Question extends Line {
  buttons: KnownBlock;
  /** Small print above the buttons. */
  caution?: string;
  /** Absent where it answers several at once. */
  approval?: Approval;
}

/** Once a hold ends, the node goes, however long the button lasts. */
function deadline({ kind, actions }: Incident, { subject, neededBy, expiresAt }: Approval): number {
  const held =
    kind === 'scale-down' ? actions.filter((each) => actionNamed(each.name).holdsNode && isUnderWay(each)) : [];
  const holdEnds = held.find((action) => keyOf(action.subject) === keyOf(subject))?.until;
  return Math.min(neededBy ?? holdEnds ?? expiresAt, expiresAt);
}

/** Its button lasts a day, but the next node may go in a minute. */
const isPressing = ({ upgrade }: Incident, { neededBy }: Approval) =>
  upgrade?.phase === 'running' && neededBy === undefined;

function urgencyOf(incident: Incident, approval: Approval): string {
  if (isWayOut(approval)) {
    // Its button is renewed for as long as the pause is.
    const end = endOfPause(incident);
    return end === undefined ? 'If you wish' : `Decide by ${date(end)}`;
  }
  if (incident.upgrade?.pause && approval.neededBy === undefined) return 'Decide before it goes on';
  return isPressing(incident, approval) ? 'Decide now' : `Decide by ${date(deadline(incident, approval))}`;
}

/** The text of a question about a pool only says what would follow, so it gets the request as a heading. */
function questionOf(incident: Incident, approval: Approval, length = 1000): Question {
  const urgency = `*${urgencyOf(incident, approval)}:*`;
  const heading = isAboutPool(approval) ? `${request(approval)}?\n` : '';
  return {
    approval,
    text: `${urgency} ${heading}${literal(approval.question, length)}`,
    brief: `${urgency} ${request(approval)}? Read why in the thread first.`,
    buttons: approvalButtons(incident, approval),
  };
}

const byDeadline = (incident: Incident, approvals: Approval[]) =>
  approvals
    .map((approval) => ({ approval, at: isPressing(incident, approval) ? Infinity : deadline(incident, approval) }))
    .sort((a, b) => a.at - b.at || 0)
    .map(({ approval }) => approval);

function allMoves({ own: incident, channel }: View, moves: Approval[]): Question[] {
  const [first] = moves;
  if (!first) return [];
  const urgent = moves.find((move) => isPressing(incident, move)) ?? first;
  const brief = `*${urgencyOf(incident, urgent)}:* move ${moves.length} workloads?`;
  const names = listOf(moves.map(({ subject }) => named(subject)));
  const caution = 'Each would run an extra pod for a while. The thread asks about each.';
  return [{ text: `${brief} ${names}.`, brief, caution, buttons: moveAllButton(incident, channel, moves) }];
}

/** What concerns the whole pool comes first, then the moves as one, then the nearest deadline. */
export function urgentQuestions(view: View): Question[] {
  const { own: incident } = view;
  const open = byDeadline(incident, openApprovals(incident));
  const moves = openMoves(incident).length > 1 ? byDeadline(incident, openMoves(incident)) : [];
  const each = (approvals: Approval[]) => approvals.slice(0, 3).map((approval) => questionOf(incident, approval));
  const [first, ...more] = each(open.filter(isAboutPool));
  const others = each(open.filter((approval) => !isAboutPool(approval) && !moves.includes(approval)));
  return [...(first ? [first] : []), ...allMoves(view, moves), ...more, ...others];
}

/**
 * Each question keeps its page and its place, answered or not, so that no button moves under a finger.
 * A page `isNeeded` while it holds an open question that the top message does not put in full.
 */
export function questionPages(incident: Incident, onTop: Set<Approval>): { message: ChatMessage; isNeeded: boolean }[] {
  const asked = new Set(openApprovals(incident).filter((approval) => !onTop.has(approval)));
  function blocksOf(approval: Approval, length: number): KnownBlock[] {
    if (asked.has(approval)) {
      const { text, buttons } = questionOf(incident, approval, length);
      return [section(text), buttons];
    }
    const state = onTop.has(approval) ? 'in the top message' : verdictOf(approval);
    return [smallPrint(`Request to ${request(approval)}: ${state}.`)];
  }
  return Array.from({ length: Math.ceil(incident.approvals.length / QUESTIONS_A_PAGE) }, (_, page) => {
    const approvals = incident.approvals.slice(page * QUESTIONS_A_PAGE, (page + 1) * QUESTIONS_A_PAGE);
    const text = `Questions, page ${page + 1}`;
    const blocks = largestThatFits([1000, 500, 200, 50], (length) => [
      section(`*${text}*`),
      ...approvals.flatMap((approval) => blocksOf(approval, length)),
    ]);
    return { message: { text, blocks }, isNeeded: approvals.some((approval) => asked.has(approval)) };
  });
}
