import { z } from 'zod';
import { ACTION_NAMES } from '../actions/index.js';
import { isLoopback } from './loopback.js';
import { actionSetting, limits, mode, preset, rule, timing } from './settings.js';

const matching = (pattern: RegExp, hint: string) => z.string(`must be ${hint}`).regex(pattern, `must be ${hint}`);

const actions = z.partialRecord(z.enum(ACTION_NAMES), actionSetting);
const channel = matching(/^[CG][A-Z0-9]+$/, 'a channel id such as C0123, not its name');
const approvers = z.array(matching(/^[UWS][A-Z0-9]+$/, 'a user id such as U0123 or a user group id such as S0123'));
const url = z
  .url({ protocol: /^https?$/, error: 'must be an http or https URL', abort: true })
  .refine(
    (text) => /^https:/i.test(text) || isLoopback(text),
    'must be https, since it is sent a token, unless it is a loopback address',
  );

/** The fleet may set these, and so may each cluster. */
const tuning = {
  /** `recommended` or `none`, which is the default. */
  preset: preset.optional(),
  /** Settings for the workloads that each rule matches. */
  rules: z.array(rule, 'must be a list of rules').default([]),
  /** Waits and deadlines. */
  timing: timing.partial().default({}),
  /** Caps on what drainguard does at once. */
  limits: limits.partial().default({}),
};

const cluster = z
  .strictObject({
    project: matching(/^[a-z][a-z0-9.:-]*$/, 'a project id such as example-project, not its number'),
    location: matching(/^[a-z*][a-z0-9*-]*$/, 'a region or zone such as us-central1, in which * stands for anything'),
    name: matching(/^[a-z*][a-z0-9*-]*$/, 'a cluster name such as prod, in which * stands for anything'),
    labels: z.record(z.string(), z.string('must be a string: put it in quotes'), 'must be a map of labels').optional(),
    mode: mode.optional(),
    actions: actions.optional(),
    ...tuning,
    probe: z.boolean().optional(),
    endpoint: z.enum(['dns', 'public', 'private']).optional(),
    kubeconfig: z.string().min(1).optional(),
    context: z.string().min(1).optional(),
    snapshot: z.string().min(1).optional(),
  })
  .refine(({ kubeconfig, snapshot }) => !(kubeconfig && snapshot), {
    path: ['snapshot'],
    error: 'cannot be set together with kubeconfig',
  })
  .refine(({ kubeconfig, context }) => kubeconfig ?? !context, { path: ['context'], error: 'needs kubeconfig' });

const route = z
  .strictObject({
    clusters: z
      .array(
        matching(
          /^([a-z0-9.:*-]+\/[a-z0-9*-]+\/)?[a-z*][a-z0-9*-]*$/,
          'a cluster name or PROJECT/LOCATION/NAME, in which * stands for anything',
        ),
      )
      .min(1)
      .optional(),
    namespaces: z
      .array(matching(/^[a-z0-9][a-z0-9-]*\*?$/, 'a namespace, or the start of one followed by *'))
      .min(1)
      .optional(),
    channel,
    approvers: approvers.default([]),
  })
  .refine(({ clusters, namespaces }) => clusters ?? namespaces, 'needs clusters, namespaces or both');

const topic = (example: string) =>
  matching(/^projects\/[^/]+\/topics\/[^/]+$/, `a topic such as projects/example-project/topics/${example}`).optional();

export const configFile = z.strictObject({
  /** `act` changes clusters, so it must be asked for. `observe` only says what it would do. */
  mode: mode.default('observe'),
  /**
   * Required. Each has a `project` id, a `location` and a `name`, and may have `labels`, an `endpoint` and its own
   * `mode`, `preset`, `rules`, `timing`, `limits`, `actions` and `probe`.
   */
  clusters: z.array(cluster, 'must be a list of clusters').min(1, 'must name at least one cluster'),
  /** `auto`, `approve` or `off`, for each action by name. */
  actions: actions.default({}),
  /** Whether to try dry-run evictions during an upgrade, which needs the right to evict. By default, only in `act`. */
  probe: z.boolean().optional(),
  ...tuning,
  /**
   * `team`, `channel`, `approvers` and `routes`, all by id. `doctor` checks `requestUrl`, the address that Slack calls;
   * `interactive: false` says that there is none.
   */
  slack: z
    .strictObject({
      team: matching(/^[TE][A-Z0-9]+$/, 'a workspace id such as T0123'),
      channel,
      approvers: approvers.default([]),
      requestUrl: url.optional(),
      interactive: z.boolean().optional(),
      routes: z.array(route).default([]),
    })
    .optional(),
  /** The label, on a workload or its namespace, that names its team in reports. */
  teamLabel: matching(/^([a-z0-9.-]+\/)?[A-Za-z0-9]([\w.-]*[A-Za-z0-9])?$/, 'a label key such as team').default('team'),
  /** `memory` or `firestore`. Memory ends with the process, and `report`, `stop` and `start` cannot reach it. */
  store: z.enum(['memory', 'firestore']).default('memory'),
  /** The Firestore database, if not the project's default. */
  database: z.string().min(1).optional(),
  /** The Pub/Sub topic to which `serve` publishes clicks. Without one it handles them itself. */
  decisionsTopic: topic('decisions'),
  /** The topic that sweeps more than three clusters in batches. For `serve`, push it to `/sweep`. */
  sweepsTopic: topic('sweeps'),
  /** The log sink's topic, on which `doctor --end-to-end` listens. */
  eventsTopic: topic('events'),
  /** For local use: the addresses of stand-ins for `gke` and `slack`. A loopback address gets no Google credentials. */
  endpoints: z.strictObject({ gke: url.optional(), slack: url.optional() }).optional(),
});

export type ConfigFile = z.output<typeof configFile>;
