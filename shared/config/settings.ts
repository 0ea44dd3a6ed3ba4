// The part of the configuration that the pure steps read.
import parseDuration from 'parse-duration';
import { z } from 'zod';
import type { ClusterRef } from '../model/cluster.js';
import { DAY, describeDuration, MINUTE, SECOND } from '../model/time.js';

const DURATION_HINT = 'must be a duration with a unit, such as 90s, 15m, 4h or 7d';

const duration = (least: number, most: number) =>
  z
    .string(DURATION_HINT)
    // The parser alone would read "soon 5" as 5 ms, and "1M" as a minute.
    .regex(/^(\d+(\.\d+)? ?(ms|s|m|h|d) ?)+$/, DURATION_HINT)
    .transform((text) => parseDuration(text) ?? 0)
    .refine(
      (value) => value >= least && value <= most,
      `must be from ${describeDuration(least)} to ${describeDuration(most)}`,
    );

const oneOf = <const Values extends readonly string[]>(...values: Values) =>
  z.enum(values, `must be one of ${values.join(', ')}`);

export const mode = z.enum(['act', 'observe']);
export const preset = oneOf('recommended', 'none');

export const actionSetting = z.enum(['auto', 'approve', 'off']);
export type ActionSetting = z.infer<typeof actionSetting>;

export const timing = z.strictObject({
  /**
   * How long a replacement must be Ready before drainguard evicts the old pod. Keep it above your load balancer's lag.
   */
  settle: duration(0, DAY),
  /** How long a move waits for a replacement before the pod is put back. */
  moveDeadline: duration(SECOND, DAY),
  /** How long a drain may be blocked before the upgrade is paused. */
  blockedDrain: duration(SECOND, DAY),
  /** How long a hold keeps a node from the autoscaler. */
  hold: duration(SECOND, 7 * DAY),
  // GKE refuses longer exclusions of the only scope that every cluster accepts.
  /** How long one exclusion lasts. It is renewed while its cause remains. */
  pause: duration(SECOND, 30 * DAY),
  /** The most that all pauses of one pool for one version may add up to. */
  pauseLimit: duration(SECOND, 90 * DAY),
  /** How long a button can be used. */
  approval: duration(SECOND, 30 * DAY),
  /** How long a cluster waits for an instance that has died. */
  lease: duration(SECOND, DAY),
  /** The time between probes in one namespace. */
  probe: duration(SECOND, DAY),
  /** How long a drain waits for a pod that runs once to finish. */
  jobWait: duration(0, DAY),
  /** How long a delayed eviction stays delayed if drainguard dies. Keep it above two sweeps; the most is `3m`. */
  delay: duration(SECOND, 3 * MINUTE),
});

const DEFAULT_TIMING = timing.parse({
  settle: '60s',
  moveDeadline: '15m',
  blockedDrain: '20m',
  hold: '4h',
  pause: '24h',
  pauseLimit: '7d',
  approval: '24h',
  lease: '2m',
  probe: '5m',
  jobWait: '0s',
  delay: '150s',
});

export const limits = z.strictObject({
  /** Workloads that move at once, ahead of their drains. Those with local traffic are not counted. */
  movingWorkloads: z.int().min(1).max(50),
  /** Nodes that are held at once. */
  heldNodes: z.int().min(1).max(50),
  /** Guards that stand at once, ahead of their drains. */
  guards: z.int().min(1).max(1000),
});

const DEFAULT_LIMITS = { movingWorkloads: 10, heldNodes: 5, guards: 100 };

export const PRESETS = {
  none: { timing: DEFAULT_TIMING, limits: DEFAULT_LIMITS },
  recommended: { timing: { ...DEFAULT_TIMING, jobWait: 45 * MINUTE }, limits: { ...DEFAULT_LIMITS, guards: 1000 } },
};

/** What a rule or an annotation can say of one workload. */
export const workloadSettings = z.strictObject({
  /**
   * `critical`, `normal` or `low`: who comes first under a cap. A `critical` workload that nothing can save pauses the
   * upgrade, and its loss pages.
   */
  priority: oneOf('critical', 'normal', 'low'),
  /** `auto` moves it unasked, `approve` asks first, and `off` never moves it. */
  move: oneOf('off', 'approve', 'auto'),
  /** Its own `timing.settle`. */
  settle: timing.shape.settle,
  /** Its own `timing.moveDeadline`. */
  moveDeadline: timing.shape.moveDeadline,
  /** Its own `timing.jobWait`. */
  jobWait: timing.shape.jobWait,
  /** If `true`, it gets findings only: no action, and no pause. */
  ignore: z.boolean('must be true or false'),
});
export type WorkloadSettings = z.output<typeof workloadSettings>;

const anyOf = (item: z.ZodString) => z.array(item, 'must be a list').min(1, 'must not be empty');
const names = anyOf(z.string().regex(/^[a-z0-9*][a-z0-9.*-]*$/, 'must be a name, in which * stands for anything'));

export const rule = workloadSettings
  .partial()
  .extend({
    match: z
      .strictObject({
        clusters: names,
        namespaces: names,
        names,
        kinds: anyOf(z.string().regex(/^[A-Z]\w*$/, 'must be a kind, such as Deployment')),
        labels: z.record(z.string(), z.string('must be a string: put it in quotes')),
        served: z.boolean('must be true or false'),
      })
      .partial()
      .default({}),
  })
  .refine((given) => Object.keys(given).length > 1, `must give one of ${workloadSettings.keyof().options.join(', ')}`);
export type Rule = z.output<typeof rule>;

/** One cluster's settings, with the fleet's filled in. */
export interface Settings extends ClusterRef {
  mode: z.infer<typeof mode>;
  preset: z.infer<typeof preset>;
  /** The cluster's own come first. `source` is where each stands in the configuration. */
  rules: (Rule & { source: string })[];
  /** By action name. */
  actions: Partial<Record<string, ActionSetting>>;
  probe: boolean;
  /** The key of the label that names a workload's team. */
  teamLabel: string;
  timing: z.output<typeof timing>;
  limits: z.output<typeof limits>;
}
