import { html, page, type Html } from '../../output/html.js';
import { CHART_CSS } from '../../output/time-axis.js';
import {
  describeIncomplete,
  describeProblems,
  describeReading,
  EXPORT_HINT,
  NOTHING_FOUND,
  type Explanation,
} from '../explanation.js';
import type { Line, Story } from '../timeline/timeline.js';
import { chart } from './chart.js';
import { clockOf, dayOf, settingOf } from './clock.js';

const CSS = `
.card h2 { margin-bottom: .1rem; }
.setting { margin: 0; font-size: .85rem; }
.summary { font-weight: 600; }
.when { width: 1%; white-space: nowrap; color: var(--muted); font-variant-numeric: tabular-nums; }
@media (max-width: 40rem) { .when { min-width: 6.5rem; white-space: normal; } }
`;

export function renderPage(explanation: Explanation): string {
  const { stories, problemCount, exportCommand } = explanation;
  const problems = html`<section class="card" role="alert">
    <h2 class="critical">${describeIncomplete(explanation)}</h2>
    <ul>
      ${describeProblems(explanation).map((problem) => html`<li>${problem}</li>`)}
    </ul>
  </section>`;
  const body = html`<h1>Drain timeline</h1>
    <p class="muted">${describeReading(explanation)} Times are in UTC.</p>
    ${problemCount > 0 && problems}
    ${stories.length === 0 ? html`<p class="card">${NOTHING_FOUND}</p>` : stories.map(section)}
    <details class="card" ${stories.length === 0 && 'open'}>
      <summary>${EXPORT_HINT}</summary>
      <pre>${exportCommand}</pre>
    </details>`;
  return page('drainguard: drain timeline', body, CSS + CHART_CSS);
}

function section(story: Story): Html {
  const { title, severity, summary, lines, next } = story;
  const table = html`<table>
    <thead>
      <tr>
        <th>Time</th>
        <th>What happened</th>
      </tr>
    </thead>
    <tbody>
      ${lines.map(row)}
    </tbody>
  </table>`;
  return html`<section class="card">
    <h2>${title}</h2>
    <p class="setting muted">${settingOf(story).join(' · ')}</p>
    ${summary && html`<p class="summary ${severity !== 'info' && severity}">${summary}</p>`}
    ${story.type !== 'notes' && story.last > story.first && lines.length > 0 && chart(story)}
    ${lines.length > 0 && table} ${next && html`<p>Would it happen again? <code>${next}</code></p>`}
  </section>`;
}

const row = ({ first, severity, text }: Line) =>
  html`<tr>
    <td class="when">${dayOf(first)} ${clockOf(first)}</td>
    <td class="${severity !== 'info' && severity}">${text}</td>
  </tr>`;
