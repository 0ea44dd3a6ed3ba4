// What a drain would hurt as things stand. A risk of the last pass whose pods a drain has taken becomes a loss.
import { obstacleToMove } from '../../actions/moving/conditions.js';
import { lagsBehindBalancer } from '../../assess/traffic.js';
import { isBatch, staysWithNode } from '../../assess/workloads.js';
import { isOpen, mostImportantFirst, type Risk } from '../../model/incident.js';
import { DELAYED } from '../../model/marks.js';
import { keyOf, type Pod } from '../../model/objects.js';
import type { Workload } from '../../model/snapshot.js';
import { capitalised, itsReadyPodsAre } from '../../model/text.js';
import { importanceOf } from '../../state/importance.js';
import { disruptionOf, isDraining, isTakenByGke, sharedDisruption } from '../../state/nodes.js';
import { policyOf } from '../../state/policy.js';
import type { Disruption, State } from '../../state/state.js';
import { hasSettled, isPaced, releasedPods, servingPods } from '../../state/workloads.js';
import { neverOpens } from '../pause/never-opens.js';
import { newestPodAt, recordLossIfDrained } from './drained.js';

export function recordRisks(state: State): void {
  const { survey, coverage } = state;
  const found = survey.workloads.flatMap((workload) => riskTo(state, workload) ?? []);
  const urgency = ({ node }: Risk) => Number(!isDraining(state, node));
  for (const incident of state.incidents.filter(isOpen)) {
    const isJudged = ({ subject }: Risk) => coverage.includes(subject);
    const unexplained = incident.risks
      .filter(isJudged)
      .flatMap((risk) => recordLossIfDrained(state, incident, risk) ?? []);
    incident.risks = [
      ...unexplained,
      ...incident.risks.filter((risk) => !isJudged(risk)),
      ...found.filter(({ disruption }) => disruption.incident === incident).map(({ risk }) => risk),
    ].sort(
      (a, b) => urgency(a) - urgency(b) || mostImportantFirst(a, b) || keyOf(a.subject).localeCompare(keyOf(b.subject)),
    );
    if (coverage.isWhole) incident.omitted.risks = 0;
  }
}

function riskTo(state: State, workload: Workload): { risk: Risk; disruption: Disruption } | undefined {
  if (staysWithNode(workload) || isBatch(workload)) return undefined;
  const at = (disruption: Disruption, harm: Risk['harm'], pods: Pod[], text: string) => ({
    disruption,
    risk: {
      subject: workload.ref,
      harm,
      node: disruption.node.name,
      podUids: pods.slice(0, 5).map(({ uid }) => uid),
      newestPodAt: harm === 'gap' ? newestPodAt(workload, pods) : undefined,
      text,
      importance: policyOf(state, workload).ignore ? [-1] : importanceOf(state, workload),
    },
  });
  const takenByGke = workload.pods.filter((pod) => isTakenByGke(state, pod));
  const stuck = neverOpens(state, workload, takenByGke);
  const drain = stuck && disruptionOf(state, stuck.pod);
  if (stuck && drain) return at(drain, 'forced', [stuck.pod], stuck.text);

  const serving = servingPods(workload);
  const whole = sharedDisruption(state, serving);
  const [first] = serving;
  if (whole && first && !(whole.honoursBudgets && isPaced(state.survey, first))) {
    const text = `${capitalised(itsReadyPodsAre(serving.length))} on ${whole.node.name}, and no budget makes the drain wait.`;
    return at(whole, 'dark', serving, text + whyNoHelp(state, workload, first));
  }
  const settled = serving.filter((pod) => hasSettled(pod, state.now, policyOf(state, workload).settle));
  // A delay holds the drain until a new pod has settled, so the old pod's going is then no loss.
  if (workload.budgets.some((budget) => DELAYED.of(budget))) return undefined;
  const carrying = whole ? serving : settled;
  const carried = sharedDisruption(state, carrying);
  if (!carried || !first || !lagsBehindBalancer(state.survey, workload)) return undefined;
  const text = `It serves only from ${carried.node.name}, and a drain does not wait for its load balancer to see a new pod.`;
  return at(carried, 'gap', carrying, text + whyNoHelp(state, workload, first));
}

function whyNoHelp(state: State, workload: Workload, pod: Pod): string {
  if (policyOf(state, workload).ignore) return ' drainguard leaves it alone.';
  if (releasedPods(workload).length > 0) return '';
  const obstacle = obstacleToMove(state, workload, pod);
  if (obstacle?.isLasting) return ` It cannot move: ${obstacle.text}.`;
  const { value, source } = policyOf(state, workload).move;
  if (value === 'restart') return ' Nothing serves it, so it is left to restart.';
  if (value !== 'approve') return '';
  return source === 'the default'
    ? ' It may be a singleton, so it moves only if a person approves.'
    : ` It moves only if a person approves, because of ${source}.`;
}
