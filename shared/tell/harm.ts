// What is at risk, and what was lost.
import {
  mostImportantFirst,
  type BlockedDrain,
  type Cause,
  type Incident,
  type Loss,
  type Risk,
} from '../model/incident.js';
import { keyOf } from '../model/objects.js';
import { listOf } from '../model/text.js';
import { list, type List } from './lists.js';
import { date, literal, named } from './markup.js';
import { causesAhead, showsRisks } from './view.js';

const HARMS: Record<Risk['harm'], { risked: string; suffered: string }> = {
  dark: { risked: 'would go dark', suffered: 'went dark' },
  forced: { risked: 'would be forced past its budget', suffered: 'was forced out' },
  gap: { risked: 'may drop traffic', suffered: 'may have dropped traffic' },
};
const WORST_FIRST = Object.keys(HARMS);

const pods = (names: string[]) => listOf(names.map((name) => literal(name, 100)));

const lossLine = ({ subject, harm, text, pods: lost }: Loss) =>
  `${named(subject)} ${HARMS[harm].suffered}. ${literal(text)}${lost.length > 0 ? ` Pods lost: ${pods(lost)}.` : ''}`;

const drainLine = ({ node, since, forcedAt, refused }: BlockedDrain) =>
  `*${literal(node, 100)}* has waited since ${date(since)}${refused.length > 0 ? ` for ${pods(refused)}` : ''}.` +
  (forcedAt === undefined ? '' : ` GKE will force it at ${date(forcedAt)}.`);

/** What the account does not hold: a pod forced past its budget, a gap at a load balancer, or anything before it began. */
export const lossList = ({ losses, omitted, totals }: Incident): List[] =>
  list({
    title: 'Not saved',
    items: losses.toReversed(),
    line: lossLine,
    brief: ({ subject, harm }) => `${named(subject)} ${HARMS[harm].suffered}.`,
    onTop: 3,
    shed: totals ? 0 : omitted.losses,
  });

const causeLine = ({ subject, text }: Cause) =>
  `${subject.kind === 'Namespace' ? 'Namespace ' : ''}${named(subject)}: ${literal(text)}`;

const riskLine = ({ subject, harm, text }: Risk) => `${named(subject)} ${HARMS[harm].risked}. ${literal(text)}`;

/** A risk may also be a cause for a pause, and is told once. */
function besides<T extends Cause | Risk>(told: (Cause | Risk)[], items: T[]): T[] {
  const identity = ({ subject, text }: Cause | Risk) => `${keyOf(subject)} ${text.slice(0, 400)}`;
  const known = new Set(told.map(identity));
  return items.filter((item) => !known.has(identity(item)));
}

export function riskLists(incident: Incident): List[] {
  if (!showsRisks(incident)) return [];
  const { upgrade } = incident;
  const pausedFor = upgrade?.pause?.causes ?? [];
  const risks = besides(pausedFor, incident.risks).sort(
    (a, b) => mostImportantFirst(a, b) || WORST_FIRST.indexOf(a.harm) - WORST_FIRST.indexOf(b.harm),
  );
  return [
    ...list({
      title: upgrade?.phase === 'running' ? 'Why it should be paused' : 'Why it is paused',
      items: pausedFor,
      line: causeLine,
      brief: ({ subject }) => named(subject),
      onTop: 2,
    }),
    ...list({
      title: 'Blocked drains',
      items: incident.blockedDrains.toSorted((a, b) => a.since - b.since),
      line: (drain) => drainLine(drain) + (upgrade?.pause ? ' The pause does not prevent that.' : ''),
      onTop: 1,
    }),
    ...list({
      title: pausedFor.length > 0 ? 'Also at risk' : 'At risk',
      items: [...besides([...pausedFor, ...risks], causesAhead(incident)), ...risks],
      line: (item) => ('harm' in item ? riskLine(item) : causeLine(item)),
      brief: (item) => `${named(item.subject)}${'harm' in item ? ` ${HARMS[item.harm].risked}.` : ''}`,
      onTop: 3,
      shed: incident.omitted.risks,
    }),
  ];
}

export const stuckList = ({ stuckNodes }: Incident): List[] =>
  list({
    title: 'Nodes that the autoscaler could not remove',
    items: stuckNodes,
    line: ({ node, pod, text }) => `*${literal(node, 100)}*${pod ? `, kept by ${named(pod)}` : ''}: ${literal(text)}`,
    onTop: 3,
  });

export const unhealthyList = ({ summary }: Incident): List[] =>
  list({ title: 'Still unhealthy', items: summary?.unhealthy ?? [], line: named, onTop: 2 });
