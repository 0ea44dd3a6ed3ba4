import type { Forecast } from '../../../shared/assess/forecast.js';
import type { Finding } from '../../../shared/model/finding.js';
import { Multimap } from '../../../shared/model/multimap.js';
import { keyOf } from '../../../shared/model/objects.js';
import type { Workload } from '../../../shared/model/snapshot.js';
import { countOf, digest } from '../../../shared/model/text.js';
import { html, type Html } from '../../output/html.js';
import { codeAndObject } from '../gate/identity.js';
import type { Report } from '../report.js';
import { explained, OUTCOME_LABELS } from './words.js';

export const MAP_CSS = `
.map { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(21rem, 100%), 1fr)); gap: .75rem; }
.map .card { margin: 0; padding: 1rem; }
.node { border-top: 3px solid currentColor; }
.node header { display: flex; justify-content: space-between; align-items: start; gap: .5rem; }
.node strong, .node li { color: var(--text); }
.node ul { margin: .6rem 0 0; padding-left: 1.1rem; font-size: .85rem; }
.chips { display: flex; flex-wrap: wrap; gap: .3rem; margin-top: .6rem; }
.chip { padding: .05rem .5rem; border: 1px solid color-mix(in srgb, currentColor 45%, transparent); border-radius: 5px; font-size: .85rem; text-decoration: none; background: color-mix(in srgb, currentColor 8%, transparent); }
a.chip:hover { text-decoration: underline; }
`;

export const anchorOf = (finding: Finding): string => `finding-${digest(codeAndObject(finding))}`;

/** The worst finding about each workload, its budgets or its Services. */
function worstFindings({ findings, workloads }: Report): Map<string, Finding | undefined> {
  const positions = Multimap.of(findings.entries(), ([, { object }]) => keyOf(object));
  const worst = ({ ref, budgets, services }: Workload) =>
    [ref, ...budgets, ...services].flatMap((object) => positions.all(keyOf(object))).sort(([a], [b]) => a - b)[0]?.[1];
  return new Map(workloads.map((workload) => [workload.key, worst(workload)]));
}

function chip(ref: Workload['ref'], pods: number, tone: string, state: string, finding: Finding | undefined): Html {
  const label = `${ref.name}${pods > 1 ? ` ×${pods}` : ''}`;
  const title = `${keyOf(ref)}: ${state}`;
  return finding
    ? html`<a class="chip ${tone}" title="${title}" href="#${anchorOf(finding)}">${label}</a>`
    : html`<span class="chip ${tone}" title="${title}">${label}</span>`;
}

function nodeCard(forecast: Forecast, worst: Map<string, Finding | undefined>): Html {
  const { text, tone } = OUTCOME_LABELS[forecast.outcome];
  const chips = forecast.workloads.map(({ object, pods, outcome }) =>
    chip(object, pods, OUTCOME_LABELS[outcome].tone, OUTCOME_LABELS[outcome].text, worst.get(keyOf(object))),
  );
  const reasons = explained(forecast).map(({ object, reason }) => html`<li><b>${object.name}</b>: ${reason}.</li>`);
  return html`<article class="card node ${tone}">
    <header><strong>${forecast.node}</strong><span class="badge">${text}</span></header>
    <div class="chips">${chips.length > 0 ? chips : html`<span class="muted">Nothing to evict.</span>`}</div>
    ${
      reasons.length > 0 &&
      html`<ul>
        ${reasons}
      </ul>`
    }
  </article>`;
}

/** Nodes by pool, with what runs on each. Manifests have no nodes, so there it is workloads by namespace. */
export function renderMap(report: Report): Html {
  const worst = worstFindings(report);
  if (report.forecasts.length > 0) {
    const pools = [...Multimap.of(report.forecasts, ({ pool }) => pool)].map(
      ([pool = 'No pool', nodes]) =>
        html`<h3>${pool} <span class="muted">· ${countOf(nodes.length, 'node')}</span></h3>
          <div class="map">${nodes.map((node) => nodeCard(node, worst))}</div>`,
    );
    return html`<h2>If each node were drained now, without drainguard</h2>
      ${pools}`;
  }
  const namespaces = [...Multimap.of(report.workloads, ({ ref }) => ref.namespace)].map(([namespace, workloads]) => {
    const chips = workloads.map(({ key, ref, replicas }) => {
      const finding = worst.get(key);
      return chip(ref, replicas, finding?.severity ?? 'good', finding?.code ?? 'no findings', finding);
    });
    return html`<article class="card">
      <strong>${namespace}</strong>
      <div class="chips">${chips}</div>
    </article>`;
  });
  if (namespaces.length === 0) return html``;
  return html`<h2>Workloads by namespace</h2>
    <div class="map">${namespaces}</div>`;
}
