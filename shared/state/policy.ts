// What applies to one workload: the nearest annotation, then a rule, an Always click, the preset and the default.
import { judgeBudget } from '../assess/budget.js';
import { memo } from '../assess/memo.js';
import { controllerRef } from '../assess/owners.js';
import { SETTING_ANNOTATIONS } from '../config/annotations.js';
import type { Rule, WorkloadSettings } from '../config/settings.js';
import { userBudgets } from '../model/marks.js';
import type { Labels } from '../model/objects.js';
import { matchesPattern } from '../model/pattern.js';
import type { Workload } from '../model/snapshot.js';
import { isManagedNamespace } from '../model/well-known.js';
import { looksLikeDataStore, takesTraffic } from './serving.js';
import type { Facts } from './state.js';

interface Sourced<Value> {
  value: Value;
  /** Such as "rules[0]" or "the preset". */
  source: string;
}

export interface Policy extends Omit<WorkloadSettings, 'move'> {
  /** `restart`: nothing serves it, so it is neither moved nor asked about. */
  move: Sourced<WorkloadSettings['move'] | 'restart'>;
}

type Inputs = Pick<Facts, 'survey' | 'config' | 'always'>;

/** Where the pods of one workload disagree, the careful answer stands. */
const CAREFUL_FIRST: unknown[] = [true, 'off', 'approve', 'critical', 'normal'];
const carefulness = (value: unknown) =>
  CAREFUL_FIRST.includes(value) ? CAREFUL_FIRST.indexOf(value) : CAREFUL_FIRST.length;

/** What each place says of a setting, the nearest to the pod first. */
function annotationsOf<Name extends keyof WorkloadSettings>({ survey }: Inputs, workload: Workload, name: Name) {
  const { key, value: schema } = SETTING_ANNOTATIONS[name];
  const { pods, template, controller, ref } = workload;
  const nearestFirst: [string, ({ annotations: Labels } | undefined)[]][] = [
    ['pod', [template, ...pods]],
    [ref.kind, [controller]],
    ['namespace', [survey.find('namespaces', '', ref.namespace)]],
  ];
  return nearestFirst.flatMap(([place, objects]) => {
    const results = objects.flatMap((object) => object?.annotations[key] ?? []).map((text) => schema.safeParse(text));
    return results.length > 0 ? [{ results, source: `${key} on its ${place}` }] : [];
  });
}

function annotated<Name extends keyof WorkloadSettings>(inputs: Inputs, workload: Workload, name: Name) {
  for (const { results, source } of annotationsOf(inputs, workload, name)) {
    const values = results.flatMap((result) => (result.success ? [result.data] : []));
    const [value] = values.sort((a, b) => carefulness(a) - carefulness(b));
    if (value !== undefined) return { value, source };
  }
  return undefined;
}

/** Whoever wrote `move: "Off"` or `ignore: "yes"` may have meant that it must never run twice. */
function askingIfMistyped(inputs: Inputs, workload: Workload, move: Policy['move']): Policy['move'] {
  if (move.value !== 'auto') return move;
  const mistyped = (['move', 'ignore'] as const)
    .map((name) => annotationsOf(inputs, workload, name)[0])
    .find((nearest) => nearest?.results.some(({ success }) => !success));
  return mistyped ? { value: 'approve', source: `an unknown value of ${mistyped.source}` } : move;
}

function matches({ config }: Inputs, workload: Workload, { match }: Rule): boolean {
  const { ref, controller, template } = workload;
  const isAmong = (patterns: string[] | undefined, name: string) =>
    patterns?.some((each) => matchesPattern(each, name)) ?? true;
  const labels = { ...controller?.labels, ...template.labels };
  // The responder reads no CronJob, and each of its Jobs has a new name.
  const owner = controller && controllerRef(controller);
  const identities = owner?.kind === 'CronJob' ? [ref, owner] : [ref];
  return (
    isAmong(match.clusters, config.name) &&
    isAmong(match.namespaces, ref.namespace) &&
    identities.some(({ kind, name }) => isAmong(match.names, name) && isAmong(match.kinds, kind)) &&
    Object.entries(match.labels ?? {}).every(([key, value]) => labels[key] === value) &&
    (match.served === undefined || match.served === takesTraffic(workload))
  );
}

/** A sole replica may be a singleton, unless its owner has shown that two of it can run. */
function mayBeSingleton({ survey, config }: Inputs, workload: Workload): boolean {
  const { replicas, budgets, autoscaler, template } = workload;
  const isDataStore = config.preset !== 'none' && looksLikeDataStore(workload);
  // Two copies could corrupt a volume that they share. With none, a restart loses the data anyway.
  if (isDataStore && replicas <= 1 && template.spec.claims.length > 0) return true;
  // Many charts give a database `maxUnavailable: 1`, which asks for no second copy.
  const isBudgeted = userBudgets(budgets).some(
    (budget) => !isDataStore || judgeBudget(survey, budget).allowedAtFullHealth === 0,
  );
  return replicas <= 1 && !isBudgeted && (autoscaler?.maxReplicas ?? 1) <= 1;
}

function usualMove(inputs: Inputs, workload: Workload, isCritical: boolean): Policy['move'] {
  const { config, always } = inputs;
  if (!mayBeSingleton(inputs, workload)) return { value: 'auto', source: 'the default' };
  if (always.has(workload.key)) return { value: 'auto', source: 'an Always click' };
  if (config.preset === 'none') return { value: 'approve', source: 'the default' };
  if (looksLikeDataStore(workload)) return { value: 'approve', source: 'the preset, since it looks like a data store' };
  if (!takesTraffic(workload))
    return { value: isCritical ? 'approve' : 'restart', source: 'the preset, since nothing serves it' };
  // Its own rollouts run two copies, or it could not move at all. A volume that both would share is still a risk.
  return workload.template.spec.claims.length > 0
    ? { value: 'approve', source: 'the preset, since it has a volume' }
    : { value: 'auto', source: 'the preset' };
}

/** `actions.move` is the ceiling for a possible singleton. Above it, `spread` would move what `move` may not. */
function underCeiling(inputs: Inputs, workload: Workload, move: Policy['move']): Policy['move'] {
  const ceiling = inputs.config.actions.move ?? 'off';
  const isAbove = move.value === 'auto' && ceiling !== 'auto' && mayBeSingleton(inputs, workload);
  return isAbove ? { value: ceiling, source: 'actions.move' } : move;
}

function resolve(inputs: Inputs, workload: Workload): Policy {
  const { timing, rules } = inputs.config;
  const matching = rules.filter((rule) => matches(inputs, workload, rule));
  function given<Name extends keyof WorkloadSettings>(name: Name): Sourced<WorkloadSettings[Name]> | undefined {
    const byRule = matching.flatMap(({ source, ...rule }) => {
      const settings: Partial<WorkloadSettings> = rule;
      const value = settings[name];
      return value === undefined ? [] : [{ value, source }];
    });
    return annotated(inputs, workload, name) ?? byRule[0];
  }
  const priority = given('priority')?.value ?? 'normal';
  const wanted = given('move') ?? usualMove(inputs, workload, priority === 'critical');
  // Since the first release, an annotation has let it be spread whatever `actions.move` says.
  const move = annotated(inputs, workload, 'move') ?? underCeiling(inputs, workload, wanted);
  return {
    ignore: isManagedNamespace(workload.ref.namespace) || (given('ignore')?.value ?? false),
    priority,
    settle: given('settle')?.value ?? timing.settle,
    moveDeadline: given('moveDeadline')?.value ?? timing.moveDeadline,
    jobWait: given('jobWait')?.value ?? timing.jobWait,
    move: askingIfMistyped(inputs, workload, move),
  };
}

const policies = memo((inputs: Inputs) => memo((workload: Workload) => resolve(inputs, workload)));

export const policyOf = (inputs: Inputs, workload: Workload): Policy => policies(inputs)(workload);
