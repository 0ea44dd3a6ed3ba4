import { actionNamed } from '../actions/index.js';
import { isAboutPool, isUnderWay, type Action } from '../model/action.js';
import type { Incident } from '../model/incident.js';
import { list, type List } from './lists.js';
import { date, literal, named, person } from './markup.js';

function opening({ name, state, outcome }: Action): string {
  const { verb, doing, done } = actionNamed(name).wording;
  // An action that expired ran for its full term, so it reads as done.
  if (outcome?.code === 'expired') return done;
  const openings: Record<Action['state'], string> = {
    intended: doing,
    active: doing,
    done,
    undone: `Took back the attempt to ${verb}`,
    failed: `Failed to ${verb}`,
    denied: `Was not allowed to ${verb}`,
    observed: `Would ${verb}`,
    skipped: `Did not ${verb}`,
  };
  return openings[state];
}

/** What the message says elsewhere is left out: the causes of a pause, and that a person chose its end. */
function explanation(action: Action): string {
  const { name, state, reason, outcome, approvedBy } = action;
  const { asked } = actionNamed(name).wording;
  if (state === 'observed') return [asked ? '' : reason, outcome?.text].filter(Boolean).join(' ');
  const hasRun = isUnderWay(action) || state === 'done';
  return hasRun && isAboutPool(action) && (asked ?? approvedBy) ? '' : (outcome?.text ?? reason);
}

function statement(action: Action): string {
  const { name, state, subject, startedAt, until } = action;
  const { asked } = actionNamed(name).wording;
  if (asked && (state === 'active' || state === 'done')) return `${asked} ${named(subject)}, ${date(startedAt)}.`;
  const end = state === 'active' && until !== undefined ? `, until ${date(until)} at the latest` : '';
  return `${opening(action)} ${named(subject)}${end}.`;
}

const actionLine = (action: Action): string =>
  [
    statement(action),
    literal(explanation(action)),
    action.refusal && isUnderWay(action) ? `A step was refused: ${literal(action.refusal, 300)}` : '',
    action.approvedBy ? `Approved by ${person(action.approvedBy)}.` : '',
  ]
    .filter(Boolean)
    .join(' ');

// Guards come by the dozen, and must not crowd out a move or a pause.
const rank = (action: Action) => (actionNamed(action.name).isRoutine ? 2 : 0) + (isUnderWay(action) ? 0 : 1);

export function actionLists({ actions, omitted }: Incident): List[] {
  const sorted = actions.toSorted((a, b) => rank(a) - rank(b) || b.startedAt - a.startedAt);
  function group(title: string, states: Action['state'][], shed = 0): List[] {
    const items = sorted.filter(({ state }) => states.includes(state));
    const onTop = Math.min(2, items.filter(({ name }) => !actionNamed(name).isRoutine).length);
    return list({ title, items, line: actionLine, onTop, shed });
  }
  const onlyObserved = actions.length > 0 && actions.every(({ state }) => state === 'observed');
  return [
    ...group('What drainguard did', ['intended', 'active', 'done'], onlyObserved ? 0 : omitted.actions),
    ...group('What it did not or could not do', ['failed', 'denied', 'undone', 'skipped']),
    ...group('What it would have done', ['observed'], onlyObserved ? omitted.actions : 0),
  ];
}
