// The drawn timeline: a lane for the pool and for each node and pod, on one time axis.
import { Multimap } from '../../../shared/model/multimap.js';
import { html, type Html } from '../../output/html.js';
import { timeAxis } from '../../output/time-axis.js';
import { podOf } from '../timeline/facts.js';
import { isRefusal } from '../timeline/steps.js';
import type { Line, Story } from '../timeline/timeline.js';
import { clockOf } from './clock.js';

const MAX_LANES = 60;

export function chart(story: Story): Html {
  const { at, across, lane, scale } = timeAxis(story.first, story.last);

  const bar = (from: number, to: number, { severity, text }: Pick<Line, 'severity' | 'text'>) =>
    to > from && html`<span class="bar ${severity}" style="${across(from, to)}" title="${text}"></span>`;
  const draw = (line: Line) => [
    (isRefusal(line.fact) || line.fact.kind === 'scale-down-blocked') && bar(line.first, line.last, line),
    html`<span
      class="point ${line.severity} ${line.fact.kind}"
      style="${at(line.first)}"
      title="${clockOf(line.first)} ${line.text}"
    ></span>`,
  ];

  const lanes = [...Multimap.of(story.lines, (line) => laneOf(line).join(' ')).values()];
  const shown = new Set(lanes.toSorted((a, b) => urgencyOf(b) - urgencyOf(a)).slice(0, MAX_LANES));
  const drawLane = (lines: Line[]) => {
    const [type, name] = lines[0] ? laneOf(lines[0]) : ['', ''];
    const end = lines.find(({ fact }) => fact.kind === 'upgrade-finished')?.first ?? story.last;
    const whole = type === 'pool' && bar(story.first, end, { severity: 'info', text: story.title });
    return lane(type, name, html`${whole}${lines.map(draw)}`);
  };

  return html`<div class="chart" role="img" aria-label="Timeline. The table below says the same.">
    ${scale} ${lanes.filter((lines) => shown.has(lines)).map(drawLane)}
    <div class="legend">
      <span><span class="point info"></span>start, cordon or end</span>
      <span><span class="point warning"></span>held up</span>
      <span><span class="point good"></span>evicted</span>
      <span><span class="point critical"></span>failed</span>
      <span><span class="point critical pod-forced"></span>deleted by GKE</span>
      ${lanes.length > MAX_LANES && html`<span>${lanes.length - MAX_LANES} more are in the table only</span>`}
    </div>
  </div>`;
}

function laneOf({ fact }: Line): [type: string, name: string] {
  const pod = fact.kind.startsWith('scale-down') ? undefined : podOf(fact);
  if (pod !== undefined) return ['pod', pod];
  return fact.node === undefined ? ['pool', fact.nodePool ?? ''] : ['node', fact.node];
}

function urgencyOf(lines: Line[]): number {
  if (lines.some(({ fact, severity }) => severity === 'critical' || fact.kind.startsWith('upgrade'))) return 2;
  return Number(lines.some(({ severity }) => severity === 'warning'));
}
