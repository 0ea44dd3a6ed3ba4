// The top message takes what matters most until it is full. What is left over goes into the thread.
import type { KnownBlock } from '@slack/types';
import type { Approval } from '../model/action.js';
import { clusterKey } from '../model/cluster.js';
import { capitalised, countOf } from '../model/text.js';
import type { ChatMessage } from '../ports/chat.js';
import { closingLines, gkesOwnLosses, lesserOutcomeLists, lostList, savedList } from './account.js';
import { actionLists } from './actions.js';
import { decidedList } from './approvals.js';
import { largestThatFits, section, sections, smallPrint } from './blocks.js';
import { stopButton } from './buttons.js';
import { findingList, uncheckedList } from './findings.js';
import { lossList, riskLists, stuckList, unhealthyList } from './harm.js';
import { progressOf, titleOf, troublesOf } from './headline.js';
import { list, listLines, LONGEST_LIST, type Line, type List } from './lists.js';
import { logsLink } from './logs-link.js';
import { word } from './markup.js';
import { questionPages, urgentQuestions } from './questions.js';
import { Screen } from './screen.js';
import { openApprovals, type Told, type View } from './view.js';

const LONGEST_TITLE = 20;
/** Lines of lists above the first button. */
const LINES_ABOVE = 5;

/** A reply that is edited in place, as the top message is. */
export interface Page {
  key: string;
  message: ChatMessage;
  /** Otherwise it is not posted, only kept current if it has been. */
  isNeeded: boolean;
}

export function emptyPage(key: string): Page {
  const text = `${capitalised(key)}: nothing is left to show.`;
  return { key, message: { text, blocks: [smallPrint(text)] }, isNeeded: false };
}

function iconOf(incident: Told, troubled: boolean): string {
  const { losses, omitted, totals, upgrade, closedAt, summary } = incident;
  if (losses.length > 0 || (totals ? totals.outcomes.lost : omitted.losses) > 0) return '🔴';
  if (upgrade?.phase === 'paused' && closedAt === undefined) return '⏸️';
  if (troubled) return '🟠';
  const isClean = !totals?.outcomes.unknown && gkesOwnLosses(incident).length + omitted.losses === 0;
  return summary && upgrade?.phase === 'finished' && isClean ? '🟢' : '🔵';
}

/** The harm that was done and the harm ahead stand above the questions, and the rest below. */
function listsOf({ own, elsewhere }: View): Record<'done' | 'ahead' | 'below', List[]> {
  const others = list({
    title: 'In other channels',
    items: elsewhere,
    line: ({ channel, part }) => `<#${channel}> ${troublesOf(part).join(', ')}`.trim(),
    onTop: 3,
  });
  return {
    done: [...lostList(own), ...lossList(own), ...unhealthyList(own)],
    ahead: [...riskLists(own), ...stuckList(own)],
    below: [
      ...uncheckedList(own),
      ...others,
      ...savedList(own),
      ...actionLists(own),
      ...decidedList(own),
      ...findingList(own),
      ...lesserOutcomeLists(own),
    ],
  };
}

function topOf({ title, lines, count }: List, chosen: Screen): KnownBlock[] {
  const shown = lines.flatMap((line) => chosen.get(line) ?? []);
  const rest = count > shown.length && `${count - shown.length} more in the thread`;
  return shown.length > 0 ? sections(listLines(title, shown, rest)) : [];
}

function detailPage(status: Line[], lists: List[], chosen: Screen): Page {
  const isLeft = (line: Line) => !chosen.hasWhole(line);
  function restOf({ title, lines, count }: List, limit: number): KnownBlock[] {
    const left = lines.filter(isLeft);
    const shown = left.slice(0, limit).map(({ text }) => text);
    const beyond = count - lines.length + left.length - shown.length;
    return shown.length + beyond > 0 ? sections(listLines(title, shown, beyond > 0 && `${beyond} more not shown`)) : [];
  }
  const blocks = largestThatFits([LONGEST_LIST, 55, 40, 25, 15, 10, 6, 4, 2, 1, 0], (limit) => [
    ...sections(status.filter(isLeft).map(({ text }) => text)),
    ...lists.flatMap((each) => restOf(each, limit)),
  ]);
  if (blocks.length === 0) return emptyPage('details');
  return { key: 'details', message: { text: 'Details', blocks }, isNeeded: true };
}

/** It depends on the incident alone, never on the time, so an unchanged incident needs no update. */
export function renderMessages(view: View): { top: ChatMessage; pages: Page[] } {
  const { whole, own, overview } = view;
  const subject = overview ? whole : own;
  const title = titleOf(subject).split(/\s+/, LONGEST_TITLE).join(' ');
  const troubles = capitalised(troublesOf(subject).join(', '));
  const headline = [`${iconOf(subject, troubles !== '')} *${title}*`, ...(troubles ? [`${troubles}.`] : [])];
  const footer = `${word(clusterKey(whole.cluster), 200)} · ${logsLink(whole)} · In full: \`drainguard report ${word(whole.id, 200)}\``;
  const canStop = overview && whole.mode === 'act' && whole.closedAt === undefined && !whole.stopped;
  const stop = canStop ? [stopButton(whole)] : [];

  const closing = closingLines(subject).map((text) => ({ text }));
  const progress = progressOf(own).map((text) => ({ text }));
  const status = [...closing, ...progress];
  const questions = urgentQuestions(view);
  const { done, ahead, below } = listsOf(view);
  const above = [...done, ...ahead];
  const chosen = new Screen();
  const pointer = (count: number) => `${countOf(count, 'more question')} in the thread.`;
  const ask = (some: typeof questions) =>
    some.forEach((question) => chosen.take(question, question.caution, [question.buttons]));
  // A link's address takes no room on the screen.
  chosen.reserve([...headline, footer.replace(/<[^|]*/, ''), questions[0] ? pointer(2) : ''].join(' '), stop);
  ask(questions.slice(0, 1));
  for (const line of closing) chosen.take(line);
  for (const lists of [done, ahead]) chosen.takeFrom(lists.slice(0, 1), 1);
  for (const line of progress) chosen.take(line);
  ask(questions.slice(1));
  chosen.takeFrom(above, LINES_ABOVE - 2);
  chosen.takeFrom(below);

  const put = questions.filter((question) => chosen.has(question));
  const isPut = ({ action, id }: Approval) =>
    put.some(({ approval }) => (approval ? approval.id === id : action === 'move'));
  const unput = openApprovals(own).filter((approval) => !isPut(approval)).length;
  const blocks = [
    ...sections([...headline, ...status.flatMap((line) => chosen.get(line) ?? [])]),
    ...above.flatMap((each) => topOf(each, chosen)),
    ...put.flatMap((question) => [
      section(chosen.get(question) ?? ''),
      ...(question.caution ? [smallPrint(question.caution)] : []),
      question.buttons,
    ]),
    ...(unput > 0 ? [smallPrint(pointer(unput))] : []),
    ...below.flatMap((each) => topOf(each, chosen)),
    smallPrint(footer),
    ...stop,
  ];
  const whollyPut = new Set(put.flatMap((question) => (chosen.hasWhole(question) ? (question.approval ?? []) : [])));
  return {
    top: { text: troubles ? `${title}. ${troubles}.` : title, blocks },
    pages: [
      detailPage(status, [...above, ...below], chosen),
      ...questionPages(own, whollyPut).map((page, at) => ({ key: `questions, page ${at + 1}`, ...page })),
    ],
  };
}
