import { z } from 'zod';
import { jsonText } from '../model/json.js';
import { MAX_REQUEST_BYTES, type SignedRequest } from './slack-signature.js';

export interface Sender {
  user: string;
  /** The workspace that it was sent in, and the sender's own, which differ in a shared channel. */
  teams: string[];
  enterprise: string | undefined;
  channel: string | undefined;
  responseUrl: string | undefined;
}

export type SlackRequest =
  | { type: 'click'; sender: Sender; actionId: string; value: string }
  | { type: 'command'; sender: Sender; words: string[] };

const id = z.string().regex(/^[A-Za-z0-9_-]{1,40}$/);
const withId = z.object({ id }).nullish();
const url = z.string().max(2000).optional();

const click = z
  .object({
    type: z.literal('block_actions'),
    user: z.object({ id, team_id: id.optional() }),
    team: withId,
    enterprise: withId,
    channel: withId,
    response_url: url,
    // A link button has no value.
    actions: z.tuple([z.object({ action_id: z.string().max(255), value: z.string().max(2000) })]),
  })
  .transform(({ user, team, enterprise, channel, response_url, actions: [action] }): SlackRequest => {
    // On Enterprise Grid a user belongs to many workspaces, and `user.team_id` names only one, so it is left out.
    const teams = [team?.id, enterprise && team ? undefined : user.team_id].filter((each) => each !== undefined);
    return {
      type: 'click',
      sender: { user: user.id, teams, enterprise: enterprise?.id, channel: channel?.id, responseUrl: response_url },
      actionId: action.action_id,
      value: action.value,
    };
  });

const command = z
  .object({
    command: z.string(),
    text: z.string().default(''),
    user_id: id,
    team_id: id,
    enterprise_id: z.string().optional(),
    channel_id: id.optional(),
    response_url: url,
  })
  .transform((form): SlackRequest => ({
    type: 'command',
    sender: {
      user: form.user_id,
      teams: [form.team_id],
      enterprise: form.enterprise_id,
      channel: form.channel_id,
      responseUrl: form.response_url,
    },
    words: form.text.toLowerCase().split(/\s+/).filter(Boolean),
  }));

/** Undefined for anything but a click on a button with a value, or a slash command. */
export function parseSlackRequest(body: string): SlackRequest | undefined {
  const form = new URLSearchParams(body);
  return form.has('payload')
    ? jsonText.pipe(click).safeParse(form.get('payload')).data
    : command.safeParse(Object.fromEntries(form)).data;
}

const signed = z.object({ body: z.string().max(MAX_REQUEST_BYTES), timestamp: z.string(), signature: z.string() });
const forwarded = z.union([signed, z.object({ slackRequest: signed }).transform((message) => message.slackRequest)]);

/** Takes the message that the `slack` function published, or its `slackRequest`. */
export const parseForwarded = (message: unknown): SignedRequest | undefined => forwarded.safeParse(message).data;
