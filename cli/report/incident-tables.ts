import { isGkesOwn, type Account, type AccountedWorkload } from '../../shared/model/account.js';
import type { Incident } from '../../shared/model/incident.js';
import { keyOf } from '../../shared/model/objects.js';
import { withAccount } from '../../shared/tell/view.js';
import { csv } from './csv.js';
import { lastingFix } from './lasting-fix.js';
import { overviewOf, overviewTable } from './overview.js';
import { table } from '../output/table.js';
import { describeTotals, whatWouldSave } from './words.js';

const time = (at: number | undefined) => (at === undefined ? undefined : `${new Date(at).toISOString().slice(0, 19)}Z`);

function part(title: string, head: string[], rows: (string | undefined)[][], shed = 0): string {
  if (rows.length + shed === 0) return '';
  return `\n${title}${shed > 0 ? ` (${shed} more were not kept)` : ''}\n${table(head, rows)}`;
}

const accountPart = (title: string, workloads: AccountedWorkload[]) =>
  part(
    title,
    ['OUTCOME', 'WORKLOAD', 'PRIORITY', 'DARK', 'WOULD SAVE', 'REASON'],
    workloads.map((each) => [
      each.outcome,
      keyOf(each),
      each.priority,
      each.darkSeconds === null ? undefined : `${each.darkSeconds} s`,
      each.wouldSave ?? undefined,
      each.reason.text,
    ]),
  );

export const accountCsv = ({ workloads }: Account): string =>
  csv(
    'kind,namespace,name,team,priority,outcome,dark_seconds,would_save,reason_code,reason,lasting_fix'.split(','),
    workloads.map((each) => [
      ...[each.kind, each.namespace, each.name, each.team, each.priority, each.outcome, each.darkSeconds],
      ...[each.wouldSave, each.reason.code, each.reason.text, each.outcome === 'lost' ? lastingFix(each) : ''],
    ]),
  );

/** Everything that is stored of an incident, with nothing cut for length. */
export function incidentTables(incident: Incident, { workloads }: Account): string {
  const { upgrade, risks, blockedDrains, stuckNodes, actions, approvals, summary, findings, notes, omitted } = incident;
  const told = withAccount(incident, workloads);
  const { totals } = told;
  return [
    overviewTable([overviewOf(told)]),
    totals ? `\n${[describeTotals(totals), ...whatWouldSave(totals, [incident])].join('\n')}\n` : '',
    accountPart(
      'Workloads',
      workloads.filter((each) => !isGkesOwn(each)),
    ),
    accountPart("GKE's own workloads", workloads.filter(isGkesOwn)),
    part(
      'Causes of the pause',
      ['SINCE', 'TYPE', 'SUBJECT', 'DETAIL'],
      (upgrade?.pause?.causes ?? []).map((each) => [time(each.since), each.type, keyOf(each.subject), each.text]),
    ),
    part(
      'At risk',
      ['SUBJECT', 'HARM', 'NODE', 'DETAIL'],
      risks.map((each) => [keyOf(each.subject), each.harm, each.node, each.text]),
      omitted.risks,
    ),
    part(
      'Blocked drains',
      ['NODE', 'SINCE', 'FORCED AT', 'PODS'],
      blockedDrains.map((each) => [each.node, time(each.since), time(each.forcedAt), each.refused.join(', ')]),
    ),
    part(
      'Nodes not removed',
      ['NODE', 'POD', 'DETAIL'],
      stuckNodes.map((each) => [each.node, each.pod && keyOf(each.pod), each.text]),
    ),
    part(
      'Actions',
      ['STARTED', 'ENDED', 'ACTION', 'SUBJECT', 'STATE', 'APPROVER', 'REASON AND OUTCOME'],
      actions.map((each) => [
        time(each.startedAt),
        time(each.endedAt),
        each.name,
        keyOf(each.subject),
        each.state,
        each.approvedBy,
        [each.reason, each.refusal, each.outcome?.text].filter(Boolean).join(' '),
      ]),
      omitted.actions,
    ),
    part(
      'Decisions',
      ['ASKED', 'ACTION', 'SUBJECT', 'STATE', 'BY', 'DECIDED', 'QUESTION'],
      approvals.map((each) => [
        time(each.askedAt),
        each.action,
        keyOf(each.subject),
        each.state,
        each.decidedBy,
        time(each.decidedAt),
        each.question,
      ]),
    ),
    part(
      'Outcomes',
      ['OUTCOME', 'SUBJECT', 'PODS', 'DETAIL'],
      [
        ...told.losses.map((each) => [
          `not saved (${each.harm})`,
          keyOf(each.subject),
          each.pods.join(', '),
          each.text,
        ]),
        ...(summary?.unhealthy ?? []).map((subject) => ['still unhealthy', keyOf(subject)]),
        ...(totals ? [] : (summary?.saved ?? [])).map((subject) => ['saved', keyOf(subject)]),
      ],
      omitted.losses,
    ),
    part(
      'Findings',
      ['SEVERITY', 'CODE', 'OBJECT', 'EVIDENCE AND FIX'],
      findings.map((each) => [each.severity, each.code, keyOf(each.object), `${each.message} ${each.fix}`]),
      omitted.findings,
    ),
    part(
      'History',
      ['TIME', 'LEVEL', 'NOTE'],
      notes.map((each) => [time(each.at), each.level, each.text]),
    ),
  ].join('');
}
