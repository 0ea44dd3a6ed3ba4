import type { Button, KnownBlock } from '@slack/types';
import { z } from 'zod';
import { actionNamed } from '../actions/index.js';
import type { Approval } from '../model/action.js';
import { clusterKey } from '../model/cluster.js';
import type { Incident } from '../model/incident.js';
import { jsonText } from '../model/json.js';
import { clip } from '../model/text.js';

/** The Stop button's `action_id`. Its value is the cluster's key. */
export const STOP = 'stop';

const plain = (text: string) => ({ type: 'plain_text', text, emoji: false }) as const;

const button = (label: string, actionId: string, value: string): Button => ({
  type: 'button',
  text: plain(label),
  action_id: actionId,
  value,
});

const encode = (...value: [string, string, number]) => Buffer.from(JSON.stringify(value)).toString('base64url');

export function approvalButtons(incident: Incident, { id, action, subject }: Approval): KnownBlock {
  // A message can be out of date, so a click carries the time of the newest cause that it showed.
  const causes = subject.kind === 'NodePool' ? (incident.upgrade?.causes ?? []) : [];
  const shownUpTo = Math.max(0, ...causes.map(({ since }) => since));
  const value = encode(incident.id, id, shownUpTo);
  return {
    type: 'actions',
    elements: [
      { ...button(actionNamed(action).wording.button, `approve:${action}`, value), style: 'primary' },
      button(actionNamed(action).wording.refusal ?? 'Reject', `reject:${action}`, value),
      ...(action === 'move' ? [button('Always', MOVE_ALWAYS, value)] : []),
    ],
  };
}

/** Its value is the incident, the channel, and when the newest of the questions that it counts was put. */
export const MOVE_ALL = 'approve:move-all';
/** Approves as Move all or one question's Move does, with that button's value, and is remembered for later upgrades. */
export const MOVE_ALWAYS = 'approve:move-always';

export function moveAllButton({ id: incident }: Incident, channel: string, counted: Approval[]): KnownBlock {
  const value = encode(incident, channel, Math.max(...counted.map(({ askedAt }) => askedAt)));
  return {
    type: 'actions',
    elements: [
      { ...button(`Move all ${counted.length}`, MOVE_ALL, value), style: 'primary' },
      button('Always move these', MOVE_ALWAYS, value),
    ],
  };
}

const id = z.string().min(1).max(700);
const buttonValue = jsonText.pipe(z.tuple([id, id, z.number()]));

export const readButtonValue = (value: string): [incident: string, target: string, shownUpTo: number] | undefined =>
  buttonValue.safeParse(Buffer.from(value, 'base64url').toString()).data;

export function stopButton({ cluster }: Incident): KnownBlock {
  const confirm = {
    title: plain('Stop drainguard?'),
    text: plain(
      `It will start nothing new in ${clip(cluster.name, 60)} until someone runs /drainguard start. ` +
        'Clean-up goes on. This does not stop GKE.',
    ),
    confirm: plain('Stop'),
    deny: plain('Cancel'),
  };
  return { type: 'actions', elements: [{ ...button('Stop drainguard', STOP, clusterKey(cluster)), confirm }] };
}
