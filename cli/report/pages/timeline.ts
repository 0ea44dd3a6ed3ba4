// A lane for the pool, for each node and for each workload that went down or was acted on.
import { describeSeconds } from '../../../shared/model/account-words.js';
import type { Account } from '../../../shared/model/account.js';
import { isAboutPool, type Action } from '../../../shared/model/action.js';
import type { Incident } from '../../../shared/model/incident.js';
import { Multimap } from '../../../shared/model/multimap.js';
import { keyOf, nameOf } from '../../../shared/model/objects.js';
import { SECOND } from '../../../shared/model/time.js';
import { html, type Html } from '../../output/html.js';
import { timeAxis } from '../../output/time-axis.js';

/** For the nodes, and again for the workloads. */
const MAX_LANES = 100;

export const TIMELINE_CSS = `
.chart.card { padding-right: .25rem; }
.chart .bar { min-width: 3px; border-radius: 2px; opacity: 1; }
.chart .bar.info { height: 1.2rem; margin-top: -.6rem; opacity: .35; }
.legend .bar { display: inline-block; width: 1rem; margin: 0 .4rem 0 0 !important; vertical-align: middle; }
@media (max-width: 40rem) { .lane { display: block; padding: 0 1.25rem 0 .5rem; } .name { display: block; } .track { height: 1.3rem; } }
`;

interface Bar {
  tone: 'muted' | 'info' | 'warning' | 'critical';
  text: string;
  from: number;
  /** Absent if its end is not known. */
  to: number | undefined;
}

const actionBar = ({ name, state, startedAt, endedAt }: Action): Bar[] =>
  state === 'skipped'
    ? []
    : [{ tone: 'info', text: `${name} (${state})`, from: startedAt, to: state === 'observed' ? startedAt : endedAt }];

function lanesOf({ actions }: Incident, { nodes, workloads }: Account) {
  const actionsOn = Multimap.of(actions, ({ subject }) => keyOf(subject));
  const pool = {
    type: 'pool',
    name: actions.find(isAboutPool)?.subject.name ?? '',
    bars: actions.filter(isAboutPool).flatMap(actionBar),
  };
  const ofNodes = nodes.map(({ name, drainingAt, endedAt }) => {
    const bars: Bar[] = [{ tone: 'muted', text: 'drain', from: drainingAt, to: endedAt }];
    return { type: 'node', name, bars };
  });
  const ofWorkloads = workloads.map((workload) => {
    const outages = workload.outages.map(({ kind, from, to }): Bar =>
      kind === 'dark'
        ? { tone: 'critical', text: 'dark', from, to }
        : { tone: 'warning', text: 'no majority', from, to },
    );
    return {
      type: '',
      name: nameOf(workload),
      bars: [...actionsOn.all(keyOf(workload)).flatMap(actionBar), ...outages],
    };
  });
  const groups = [[pool], ofNodes, ofWorkloads].map((lanes) => lanes.filter(({ bars }) => bars.length > 0));
  const lanes = groups.flatMap((group) => group.slice(0, MAX_LANES));
  return { lanes, leftOut: groups.flat().length - lanes.length };
}

export function timeline(incident: Incident, account: Account): Html | false {
  const { lanes, leftOut } = lanesOf(incident, account);
  const times = lanes.flatMap(({ bars }) => bars.flatMap(({ from, to = from }) => [from, to]));
  if (times.length === 0) return false;
  const last = Math.max(...times);
  const { across, lane, scale } = timeAxis(Math.min(...times), last);
  const draw = ({ tone, text, from, to }: Bar) => {
    const length = to === undefined ? 'with no end seen' : `for ${describeSeconds((to - from) / SECOND)}`;
    const title = `${text}, from ${new Date(from).toISOString().slice(11, 19)} ${length}`;
    return html`<span class="bar ${tone}" style="${across(from, to ?? last)}" title="${title}"></span>`;
  };
  return html`<h2>Timeline</h2>
    <div class="chart card">
      ${scale}${lanes.map(({ type, name, bars }) => lane(type, name, html`${bars.map(draw)}`))}
      <div class="legend">
        <span><span class="bar muted"></span>drain</span>
        <span><span class="bar info"></span>action</span>
        <span><span class="bar critical"></span>dark</span>
        <span><span class="bar warning"></span>no majority</span>
        ${leftOut > 0 && html`<span>${leftOut} more lanes are not drawn</span>`}
      </div>
    </div>`;
}
