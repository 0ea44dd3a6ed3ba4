import { MINUTE } from '../../../shared/model/time.js';
import { podOf, type Fact } from './facts.js';
import { DRAIN_PATIENCE, removesPod, type Run } from './runs.js';

/** One line of a timeline: what every log said about one happening. */
export interface Step extends Run {
  /** For a pod that was evicted or deleted: the last refusal or failure before that. */
  after?: Step;
  /** For a refusal: the eviction or deletion that ended it. */
  endedBy?: Step;
}

/** GKE's notice of a forced pod and the deletion itself are logged apart. */
const SAME_REMOVAL = 10 * MINUTE;

/** How many of a subject's steps a later entry may belong to. Keeps the work linear in a long export. */
const LOOK_BACK = 20;

export const isRefusal = ({ kind }: Fact): boolean => kind === 'eviction-blocked' || kind === 'eviction-failed';

/** Takes the runs of one episode, in order of time. */
export function stepsOf(runs: Run[]): Step[] {
  const steps: Step[] = [];
  const bySubject = new Map<string, Step[]>();
  for (const run of runs) {
    const subject = subjectOf(run.fact);
    const earlier = bySubject.get(subject) ?? [];
    bySubject.set(subject, earlier);

    const same = earlier.findLast((step) => step.fact.kind === run.fact.kind && !differ(step.fact, run.fact));
    if (same && continues(same, run, earlier.at(-1))) {
      merge(same, run);
      continue;
    }
    const step: Step = { ...run };
    if (removesPod(run.fact)) link(step, earlier);
    if (earlier.push(step) > LOOK_BACK) earlier.shift();
    steps.push(step);
  }
  return steps;
}

function subjectOf(fact: Fact): string {
  if (fact.kind === 'scale-down-failed' && fact.node !== undefined) return fact.node;
  const budget = fact.budget && `${fact.budget.namespace}/${fact.budget.name}`;
  const version = fact.kind === 'upgrade-available' || fact.kind === 'upgrade-scheduled' ? fact.targetVersion : '';
  return podOf(fact) ?? fact.node ?? budget ?? [fact.nodePool, fact.operation, version, fact.startsAt].join(' ');
}

/** Whether two facts contradict each other. A field that only one of them has is no contradiction. */
const differ = (a: Fact, b: Fact) =>
  (['code', 'cause', 'webhook', 'reason', 'node', 'result'] as const).some(
    (key) => a[key] !== undefined && b[key] !== undefined && a[key] !== b[key],
  ) ||
  (a.pod !== undefined && b.pod !== undefined && a.pod.name !== b.pod.name) ||
  (a.code !== undefined && b.code !== undefined && a.cause !== b.cause);

function continues(step: Step, run: Run, latest: Step | undefined): boolean {
  const gap = run.first - step.last;
  // GKE's notice of a blocked drain may trail the eviction that ended it.
  if (isRefusal(run.fact)) return step.endedBy ? run.fact.source === 'notification' && gap <= SAME_REMOVAL : true;
  if (run.fact.kind === 'pod-evicted') return false;
  if (run.fact.kind === 'pod-forced') return gap <= SAME_REMOVAL && step.fact.source !== run.fact.source;
  if (run.fact.node === undefined) return true;
  if (run.fact.kind === 'scale-down-failed') return gap <= 2 * MINUTE;
  // The autoscaler may give a node up and pick it again.
  return step === latest && (run.fact.by === 'gke' || gap <= DRAIN_PATIENCE);
}

function merge(step: Step, run: Run): void {
  // Only the audit log has an entry for each refusal; a notification adds the node.
  const counted = ({ fact, count }: Run) => (isRefusal(fact) && fact.code === undefined ? 0 : count);
  step.count = Math.max(1, counted(step) + counted(run));
  if (!step.endedBy) step.last = Math.max(step.last, run.last);
  step.fact = { ...run.fact, ...step.fact };
}

function link(removal: Step, earlier: Step[]): void {
  const waits = earlier.filter((step) => isRefusal(step.fact) && !step.endedBy);
  for (const wait of waits) wait.endedBy = removal;
  const latest = earlier.at(-1);
  const granted = removal.fact.kind === 'pod-forced' && latest?.fact.kind === 'pod-evicted' ? latest : undefined;
  const after = waits.sort((a, b) => a.last - b.last).at(-1) ?? granted;
  if (after && removal.first - after.last <= DRAIN_PATIENCE) removal.after = after;
}
