// Tries the patches in memory, and withholds any that would not help or would do harm.
import { patchesOf, type Finding } from '../../model/finding.js';
import { Multimap } from '../../model/multimap.js';
import { keyOf, type ObjectRef } from '../../model/objects.js';
import type { Workload } from '../../model/snapshot.js';
import { judgeBudget } from '../budget.js';
import { localMemo } from '../memo.js';
import { isAtLeast } from '../severity.js';
import { survey as surveyOf, type Survey } from '../survey.js';
import { applyPatches } from './apply.js';

const BUDGET = 'PodDisruptionBudget';

/** The last finding of a code on an object. Few codes are ever asked for, so each is indexed when it is. */
function indexOf(findings: Finding[]): (code: string, object: ObjectRef) => Finding | undefined {
  const byCode = Multimap.of(findings, ({ code }) => code);
  const byKey = localMemo((code: string) => new Map(byCode.all(code).map((one) => [keyOf(one.object), one])));
  return (code, object) => (byCode.has(code) ? byKey(code).get(keyOf(object)) : undefined);
}

function workloadsAt(survey: Survey, ref: ObjectRef): Workload[] {
  const budget = ref.kind === BUDGET && survey.find('budgets', ref.namespace ?? '', ref.name);
  if (budget) return survey.workloadsOf(budget);
  const workload = survey.workload(keyOf(ref));
  return workload ? [workload] : [];
}

/** Only a change to a budget or to a number of replicas can alter what another patch does. */
const changesCounts = (fix: Finding): boolean =>
  patchesOf(fix).some(({ body: { spec } }) => Object.keys(spec).some((key) => key !== 'template'));

function byWorkload(survey: Survey, fixes: Finding[]): Multimap<Workload, Finding> {
  const index = new Multimap<Workload, Finding>();
  function add(fix: Finding, object: ObjectRef): void {
    for (const workload of workloadsAt(survey, object))
      if (index.get(workload)?.at(-1) !== fix) index.add(workload, fix);
  }
  for (const fix of fixes) {
    // Any other target is the finding's own workload, or what scales it or holds its template.
    const budgets = patchesOf(fix).filter(({ target }) => target.kind === BUDGET);
    add(fix, fix.object);
    for (const { target } of budgets) add(fix, target);
  }
  return index;
}

/** A budget of the fix that holds up a drain, where none did before. */
const closedBy = (fix: Finding, before: Survey, after: Survey): ObjectRef | undefined =>
  patchesOf(fix).find(({ target: { kind, namespace = '', name } }) => {
    const budget = kind === BUDGET && after.find('budgets', namespace, name);
    if (!budget || after.workloadsOf(budget).length === 0 || judgeBudget(after, budget).allowed > 0) return false;
    const old = before.find('budgets', namespace, name);
    return !old || before.workloadsOf(old).length === 0 || judgeBudget(before, old).allowed > 0;
  })?.target;

/** `fix --only` applies the patches of one code, and plain `fix` those that need no judgement. Each must be safe too. */
function partialSelections(survey: Survey, fixes: Finding[]): Finding[][] {
  const groups = [...byWorkload(survey, fixes.filter(changesCounts)).values()];
  const overlapping = [
    ...new Set(groups.filter((group) => group.some(({ patch }) => patch !== group[0]?.patch)).flat()),
  ];
  return [...Multimap.of(overlapping, ({ code }) => code).values(), overlapping.filter((fix) => !fix.needsJudgement)];
}

/** `judge` gives the findings that a patch could end or cause. */
export function withSafePatches(before: Survey, findings: Finding[], judge: (survey: Survey) => Finding[]): Finding[] {
  const known = indexOf(findings);
  const hasRoom = ({ ref }: Workload) => !known('no-room', ref);
  // Two replicas without a budget are still safer than one.
  const isNew = ({ code, object, severity }: Finding) =>
    !(code === 'no-budget' && known('single-replica', object)) &&
    !isAtLeast(known(code, object)?.severity ?? 'info', severity);
  /** Why each fix loses its patches, as a clause that follows "it would". */
  const withheld = new Map<Finding, string>();

  function tryTogether(fixes: Finding[]): void {
    const after = surveyOf(applyPatches(before, [...new Set(fixes.flatMap(patchesOf))], hasRoom));
    const found = judge(after);
    const remaining = indexOf(found);
    for (const fix of fixes) if (remaining(fix.code, fix.object)) withheld.set(fix, 'not end this finding');

    const arisen = found.filter(isNew);
    const suspects = byWorkload(after, arisen.length > 0 ? fixes.filter(changesCounts) : []);
    for (const { code, severity, object } of arisen) {
      for (const fix of workloadsAt(after, object).flatMap((workload) => suspects.all(workload))) {
        // A budget that is as closed as before has only changed the name of its finding.
        if (isAtLeast(severity, fix.severity) || code === 'budget-exhausted')
          withheld.set(fix, `bring ${code} on ${keyOf(object)}`);
      }
    }
    for (const fix of fixes) {
      const budget = closedBy(fix, before, after);
      if (budget) withheld.set(fix, `leave budget ${budget.name} closed, with the pods that are Ready or have room`);
    }
  }

  /** Once a patch is withheld, the others in its namespace are tried again, since they may have relied on it. */
  function settle(fixes: Finding[]): void {
    for (let left = fixes.filter((fix) => !withheld.has(fix)); left.length > 0;) {
      tryTogether(left);
      const changed = new Set(left.filter((fix) => withheld.has(fix)).map(({ object }) => object.namespace));
      left = left.filter((fix) => !withheld.has(fix) && changed.has(fix.object.namespace));
    }
  }

  const fixes = findings.filter(({ patch }) => patch);
  for (const selection of [...partialSelections(before, fixes), fixes]) settle(selection);

  return findings.map((finding) => {
    const why = withheld.get(finding);
    if (!why) return finding;
    const { code, object, severity, message, fix, source } = finding;
    return {
      code,
      object,
      severity,
      message,
      fix: `${fix} No patch is offered: as things are, it would ${why}.`,
      ...(source && { source }),
    };
  });
}
