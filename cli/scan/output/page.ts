import { stringify } from 'yaml';
import { patchesOf, type Finding, type Patch } from '../../../shared/model/finding.js';
import { keyOf } from '../../../shared/model/objects.js';
import { describeTime } from '../../../shared/model/time.js';
import { html, page, type Html } from '../../output/html.js';
import type { Report } from '../report.js';
import { groupAlike } from './groups.js';
import { anchorOf, MAP_CSS, renderMap } from './map.js';
import { describeProblem, describeScope, INCOMPLETE, NOTHING_PLANNED, placeOf, tally, titleOf } from './words.js';

const CSS = `${MAP_CSS}
.finding { border-left: 3px solid currentColor; }
.finding > * { color: var(--text); }
.finding p { margin: .4rem 0; }
.finding ul { margin: .6rem 0 0; padding: 0; list-style: none; }
.finding li { padding: .3rem 0; border-top: 1px solid var(--line); scroll-margin-top: 9rem; }
.finding li:target { background: color-mix(in srgb, var(--warning) 14%, transparent); }
.finding summary { color: var(--info); font-size: .85rem; }
`;

const patchDetails = ({ type, target, body }: Patch) =>
  html`<details>
    <summary>${type === 'merge' ? 'Merge patch for' : 'New'} ${keyOf(target)}</summary>
    <pre>${stringify(body, { compat: 'yaml-1.1' })}</pre>
  </details>`;

const objectRow = (finding: Finding) =>
  html`<li id="${anchorOf(finding)}">
    <b>${keyOf(finding.object)}</b> <code class="muted">${placeOf(finding)}</code>
    ${finding.needsJudgement && html`<p class="muted">Decide first: ${finding.needsJudgement}</p>`}
    ${patchesOf(finding).map(patchDetails)}
  </li>`;

const findingCard = ({ first: { severity, code, message, fix }, members }: ReturnType<typeof groupAlike>[number]) =>
  html`<article class="card finding ${severity}">
    <h3><span class="badge ${severity}">${severity}</span> ${titleOf(code)} <code class="muted">${code}</code></h3>
    <p>${message}</p>
    <p><b>Fix:</b> ${fix}</p>
    <ul>
      ${members.map(objectRow)}
    </ul>
  </article>`;

function planSection(plan: NonNullable<Report['plan']>): Html {
  const rows = plan.map(
    ({ action, subject, text }) =>
      html`<tr>
        <td><span class="badge info">${action}</span></td>
        <td><b>${keyOf(subject)}</b><br />${text}</td>
      </tr>`,
  );
  const table = html`<table>
    ${rows}
  </table>`;
  return html`<h2>What drainguard would do</h2>
    <div class="card">${rows.length > 0 ? table : NOTHING_PLANNED}</div>`;
}

export function renderPage(report: Report): string {
  const { findings, problems, notes, plan } = report;
  const badges = tally(findings).map(({ severity, text }) => html`<span class="badge ${severity}">${text}</span> `);
  const incomplete = html`<div class="card critical" role="alert">
    <b>${INCOMPLETE}</b>${problems.map((problem) => html`<br /><code>${describeProblem(problem)}</code>`)}
  </div>`;
  const body = html`<h1>What a drain would do</h1>
    <p>
      ${badges.length > 0 ? badges : html`<span class="badge good">no findings</span>`}
      ${report.accepted > 0 && html`<span class="badge muted">${report.accepted} accepted</span>`}
      <span class="muted">${describeScope(report)}, ${describeTime(report.takenAt)}</span>
    </p>
    ${!report.complete && incomplete} ${renderMap(report)} ${plan && planSection(plan)}
    ${
      findings.length > 0 &&
      html`<h2>Findings</h2>
        ${groupAlike(findings).map(findingCard)}`
    }
    ${notes.map((note) => html`<p class="muted">${note}</p>`)}`;
  return page('drainguard scan', body, CSS);
}
