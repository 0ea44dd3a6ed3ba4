import { describeLoss } from '../../../shared/model/account-words.js';
import { isGkesOwn, totalsOf, type Account, type AccountedWorkload } from '../../../shared/model/account.js';
import { clusterKey } from '../../../shared/model/cluster.js';
import type { Incident } from '../../../shared/model/incident.js';
import { keyOf } from '../../../shared/model/objects.js';
import { capitalised } from '../../../shared/model/text.js';
import { describeTime } from '../../../shared/model/time.js';
import { withAccount } from '../../../shared/tell/view.js';
import { html, page } from '../../output/html.js';
import { CHART_CSS } from '../../output/time-axis.js';
import { lastingFix } from '../lasting-fix.js';
import { overviewOf } from '../overview.js';
import { whatWouldSave } from '../words.js';
import { headed, REPORT_CSS, rows, tiles, type Column } from './parts.js';
import { timeline, TIMELINE_CSS } from './timeline.js';

const NAME: Column<AccountedWorkload> = {
  label: 'Workload',
  cell: (each) =>
    html`${keyOf(each)} ${each.priority === 'critical' && html`<span class="badge critical">critical</span>`}`,
  isLong: true,
};
const WHY: Column<AccountedWorkload> = { label: 'Why', cell: ({ reason }) => reason.text, isLong: true };
const OUTCOME: Column<AccountedWorkload> = { label: 'Outcome', cell: ({ outcome }) => outcome };

function outcomeTables(workloads: AccountedWorkload[]) {
  const ours = workloads.filter((each) => !isGkesOwn(each));
  const lost = ours.filter(({ outcome }) => outcome === 'lost');
  const others = ours.filter(({ outcome }) => outcome !== 'lost');
  const gkes = workloads.filter(isGkesOwn);
  const losses = rows(lost, [
    NAME,
    { label: 'Harm', cell: describeLoss, isLong: true },
    WHY,
    { label: 'Would save', cell: ({ wouldSave }) => wouldSave?.replace('-', ' ') },
    { label: 'Lasting fix', cell: lastingFix, isLong: true },
  ]);
  return [
    headed('Lost', lost, losses),
    headed('The other workloads', others, rows(others, [NAME, OUTCOME, WHY])),
    headed("GKE's own", gkes, rows(gkes, [NAME, OUTCOME])),
  ];
}

export function incidentPage(incident: Incident, account: Account): string {
  const { id, kind, cluster, mode, openedAt, actions } = incident;
  const told = withAccount(incident, account.workloads);
  const { nodePool, state } = overviewOf(told);
  const title = `${capitalised(kind)}${nodePool === undefined ? '' : ` of pool ${nodePool}`} in ${cluster.name}`;
  const totals = totalsOf(account.workloads);
  const otherHarm = rows(told.losses, [
    { label: 'Workload', cell: ({ subject }) => keyOf(subject), isLong: true },
    { label: 'Why', cell: ({ text }) => text, isLong: true },
  ]);
  const done = rows(actions, [
    { label: 'Action', cell: ({ name, subject }) => `${name} ${keyOf(subject)}`, isLong: true },
    { label: 'Started', cell: ({ startedAt }) => describeTime(startedAt) },
    { label: 'State', cell: (each) => each.state },
    { label: 'Why', cell: ({ reason, outcome }) => `${reason} ${outcome?.text ?? ''}`, isLong: true },
  ]);
  const body = html`<h1>${title}</h1>
    <p class="muted">${[id, clusterKey(cluster), describeTime(openedAt), `${mode} mode`, state].join(' · ')}</p>
    ${incident.totals ? tiles(totals) : html`<p>It has no account: no node has gone, or none was kept at the time.</p>`}
    ${whatWouldSave(totals, [incident]).map((text) => html`<p>${text}</p>`)} ${timeline(incident, account)}
    ${headed('Not saved', told.losses, otherHarm)} ${outcomeTables(account.workloads)}
    ${headed('Actions', actions, done)}`;
  return page(`drainguard: ${title}`, body, REPORT_CSS + CHART_CSS + TIMELINE_CSS);
}
