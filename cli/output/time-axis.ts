// Lanes on one time axis, for `explain` and `report`.
import { DAY, HOUR, MINUTE, SECOND } from '../../shared/model/time.js';
import { html, type Html } from './html.js';

const MAX_TICKS = 7;
const TICK_STEPS = [SECOND, MINUTE, HOUR].flatMap((unit) =>
  (unit === HOUR ? [1, 2, 3, 6, 12] : [1, 2, 5, 10, 15, 30]).map((count) => count * unit),
);

export const CHART_CSS = `
.chart { margin: 1.25rem 0; font-size: .8rem; }
.lane { display: grid; grid-template-columns: minmax(7rem, 30%) 1fr; gap: 1rem; align-items: center; padding-right: 1.5rem; }
.lane:hover { background: var(--page); }
.name { overflow: hidden; white-space: nowrap; text-overflow: ellipsis; }
.name small { display: inline-block; width: 2.6rem; color: var(--muted); }
.track { position: relative; height: 1.75rem; }
.track > * { position: absolute; }
.grid { top: 0; bottom: 0; border-left: 1px solid var(--line); }
.tick { bottom: .2rem; transform: translateX(-50%); color: var(--muted); white-space: nowrap; }
.bar { top: 50%; height: .7rem; margin-top: -.35rem; border-radius: .35rem; background: currentColor; opacity: .35; }
.point { top: 50%; width: .8rem; height: .8rem; margin: -.4rem; border-radius: 50%; background: currentColor; outline: 2px solid var(--card); }
.point.pod-forced { border-radius: 1px; transform: rotate(45deg); }
.legend { display: flex; flex-wrap: wrap; gap: .25rem 1.25rem; margin-top: .75rem; color: var(--muted); }
.legend .point { display: inline-block; margin: 0 .4rem -.1rem 0; }
@media (max-width: 40rem) { .tick:nth-child(even) { display: none; } .name small { display: none; } }
`;

function ticksOf(start: number, span: number): { time: number; label: string }[] {
  const step = TICK_STEPS.find((length) => span / length <= MAX_TICKS) ?? Math.ceil(span / MAX_TICKS / DAY) * DAY;
  const ticks = [];
  for (let time = Math.ceil(start / step) * step; time <= start + span; time += step) {
    const iso = new Date(time).toISOString();
    ticks.push({ time, label: time % DAY === 0 ? iso.slice(0, 10) : iso.slice(11, step < MINUTE ? 19 : 16) });
  }
  return ticks;
}

/** `at` and `across` give the style that places a point or a bar in a track. */
export function timeAxis(first: number, last: number) {
  const span = Math.max(last - first, SECOND);
  const percent = (length: number) => ((100 * length) / span).toFixed(2);
  const at = (time: number) => `left:${percent(time - first)}%`;
  const ticks = ticksOf(first, span);
  const grid = ticks.map(({ time }) => html`<span class="grid" style="${at(time)}"></span>`);
  return {
    at,
    across: (from: number, to: number) => `${at(from)};width:${percent(to - from)}%`,
    lane: (type: string, name: string, marks: Html) =>
      html`<div class="lane">
        <span class="name" title="${name}"><small>${type}</small>${name}</span>
        <div class="track">${grid}${marks}</div>
      </div>`,
    scale: html`<div class="lane">
      <span class="muted">UTC</span>
      <div class="track">
        ${ticks.map(({ time, label }) => html`<span class="tick" style="${at(time)}">${label}</span>`)}
      </div>
    </div>`,
  };
}
