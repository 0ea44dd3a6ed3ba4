import type { ProbeResult } from '../model/eviction.js';
import type { Finding } from '../model/finding.js';
import { userBudgets } from '../model/marks.js';
import { refOf, type Budget, type Meta, type Node, type ObjectRef, type Resource } from '../model/objects.js';
import { covers, type Workload } from '../model/snapshot.js';
import { isBudgetInDoubt, isWorkloadInDoubt, mayHaveUnknownBudget } from './doubts.js';
import { isGkeManaged, KUBE_SYSTEM, NO_FIX } from './gke-managed.js';
import { memo } from './memo.js';
import type { Survey } from './survey.js';
import { runsOnce, staysWithNode } from './workloads.js';

export interface Circumstances {
  isUpgraded: (node: Node) => boolean;
  canGrow: (node: Node) => boolean;
  probes: ProbeResult[];
  /** For a finding that names many objects, which cannot be filtered afterwards. */
  inScope: (object: ObjectRef) => boolean;
  /** The findings go into an incident's message, where only what bears on this drain belongs. */
  forIncident: boolean;
}

/** A finding, before it is given its rule's code. */
export type Occurrence = Omit<Finding, 'code'>;

interface Heading<Code> {
  /** Stable: users' scripts depend on it. */
  code: Code;
  title: string;
}

interface Rule<Code> extends Heading<Code> {
  check: Check<Finding>;
}

type Check<Found> = (survey: Survey, circumstances: Circumstances) => Found[];

/** The rule is silent where any of these was unreadable. */
interface Needs {
  needs?: Resource[];
}

export type Advice = Pick<Finding, 'fix' | 'patch' | 'morePatches' | 'needsJudgement'>;
export type Verdict = Advice & Pick<Finding, 'severity' | 'message'>;
type Judge<Subject> = (subject: Subject, survey: Survey, circumstances: Circumstances) => Verdict | undefined;

export const sourceOf = (object: Meta | undefined): Pick<Finding, 'source'> =>
  object?.source ? { source: object.source } : {};

/** It has an owner, and is not meant to end. An operator's own kind counts only behind a Service, as many run tasks. */
export const isLongRunning = (workload: Workload): boolean =>
  workload.ref.kind !== 'Pod' &&
  !runsOnce(workload) &&
  (workload.controller !== undefined || workload.ref.kind === 'Rollout' || workload.services.length > 0);

/** Those that a drain would evict, and that the input shows in full. */
export const judgedWorkloads = memo((survey: Survey) =>
  survey.workloads.filter(
    (workload) =>
      !staysWithNode(workload) &&
      (workload.replicas > 0 || workload.pods.some(({ terminating }) => !terminating)) &&
      !isWorkloadInDoubt(survey, workload),
  ),
);

/** What the user cannot fix must not fail a scan. */
const unfixable = ({ message }: Verdict): Verdict => ({ severity: 'info', message, fix: NO_FIX });

interface WorkloadOptions extends Needs {
  /** Where a finding keeps its severity. By default it drops to `info` in kube-system and on what GKE manages. */
  counts?: 'unless-gke-manages-it' | 'everywhere';
}

function capSeverity(
  verdict: Verdict,
  { ref, controller, pods }: Workload,
  counts: WorkloadOptions['counts'],
): Verdict {
  const object = controller ?? pods[0];
  if (counts === 'everywhere') return verdict;
  if (object && isGkeManaged(object)) return unfixable(verdict);
  return !counts && ref.namespace === KUBE_SYSTEM ? { ...verdict, severity: 'info' } : verdict;
}

export const rule = <Code extends string>({ code, title }: Heading<Code>, check: Check<Occurrence>): Rule<Code> => ({
  code,
  title,
  check: (survey, circumstances) => check(survey, circumstances).map((found) => ({ code, ...found })),
});

/** Judges each workload that a drain would evict. */
export const workloadRule = <Code extends string>(
  { needs = [], counts, ...heading }: Heading<Code> & WorkloadOptions,
  judge: Judge<Workload>,
): Rule<Code> =>
  rule(heading, (survey, circumstances) => {
    const found: Occurrence[] = [];
    for (const workload of judgedWorkloads(survey)) {
      const { ref, controller, pods } = workload;
      const verdict = judge(workload, survey, circumstances);
      if (!verdict || !needs.every((resource) => survey.couldRead(resource, ref.namespace))) continue;
      if (needs.includes('budgets') && mayHaveUnknownBudget(survey, workload)) continue;
      found.push({ object: ref, ...capSeverity(verdict, workload, counts), ...sourceOf(controller ?? pods[0]) });
    }
    return found;
  });

const judgedBudgets = memo((survey: Survey) =>
  userBudgets(survey.snapshot.budgets).filter(
    (budget) =>
      covers(survey.snapshot.namespacesRead, budget.namespace) &&
      survey.couldRead('pods', budget.namespace) &&
      !isBudgetInDoubt(survey, budget),
  ),
);

/** Judges each budget of the user's. Every such rule needs the pods. */
export const budgetRule = <Code extends string>(
  { needs = [], ...heading }: Heading<Code> & Needs,
  judge: Judge<Budget>,
): Rule<Code> =>
  rule(heading, (survey, circumstances) => {
    const found: Occurrence[] = [];
    for (const budget of judgedBudgets(survey)) {
      const verdict = judge(budget, survey, circumstances);
      if (!verdict || !needs.every((resource) => survey.couldRead(resource, budget.namespace))) continue;
      const capped = isGkeManaged(budget) ? unfixable(verdict) : verdict;
      found.push({ object: refOf(budget), ...capped, ...sourceOf(budget) });
    }
    return found;
  });
