// What a pass's own look at a workload adds to the evidence.
import { endOfWait } from '../../actions/guarding/run-once.js';
import { isMove } from '../../actions/moving/conditions.js';
import { hasQuorum } from '../../assess/budget-limits.js';
import { namedUntil } from '../../assess/budget.js';
import { isBatch, runsOnce } from '../../assess/workloads.js';
import type { Action } from '../../model/action.js';
import type { Incident } from '../../model/incident.js';
import type { Entry, Ledger } from '../../model/ledger.js';
import { GUARD, isGuard, userBudgets } from '../../model/marks.js';
import { keyOf, type Pod } from '../../model/objects.js';
import type { Workload } from '../../model/snapshot.js';
import { SECOND } from '../../model/time.js';
import { disruptionOf, isDraining } from '../../state/nodes.js';
import { policyOf } from '../../state/policy.js';
import { hasLocalTraffic, takesTraffic } from '../../state/serving.js';
import type { State } from '../../state/state.js';
import { isBeingDeleted, isPaced, servingPods } from '../../state/workloads.js';
import { endUnwantedOutages, wentDown } from './outages.js';
import { prospectOf } from './prospects.js';
import { threatsTo } from './threats.js';

const MAX_LISTED = 9;
const shortUid = ({ uid }: Pod) => uid.slice(-12);

export interface Look {
  state: State;
  incident: Incident;
  ledger: Ledger;
  /** Absent if it is gone, as a bare pod is once it has been evicted. */
  workload: Workload | undefined;
  /** The incident's, on this workload. */
  actions: Action[];
}

export function recordTraits(state: State, entry: Entry, workload: Workload): void {
  const { controller, template, ref, replicas, budgets } = workload;
  const { evidence } = entry;
  entry.priority = policyOf(state, workload).priority;
  entry.team = [controller, template, state.survey.find('namespaces', '', ref.namespace)]
    .map((object) => object?.labels ?? {})
    .find((labels) => Object.hasOwn(labels, state.config.teamLabel))?.[state.config.teamLabel];
  const isMissed = takesTraffic(workload) || userBudgets(budgets).length > 0 || entry.priority === 'critical';
  if (runsOnce(workload)) entry.runsOnce = true;
  evidence.sort = runsOnce(workload) || ref.kind === 'Pod' ? 'work' : isMissed ? 'missed' : 'unmissed';
  evidence.majority = hasQuorum(workload, replicas) ? Math.floor(replicas / 2) + 1 : undefined;
}

export function recordLook(look: Look, entry: Entry): void {
  const { state, ledger, workload, incident } = look;
  const { evidence } = entry;
  const isHere = ({ node = '' }: Pod) => ledger.nodes.has(node) && ledger.nodes.get(node)?.endedAt === undefined;
  const here = workload?.pods.filter(isHere) ?? [];
  const going = here.filter(({ terminating }) => !terminating);
  const nodesOf = (pods: Pod[]) => [...new Set(pods.map(({ node = '' }) => node))];
  const drainingSince = (name: string) => ledger.nodes.get(name)?.drainingAt;
  const drained = [...evidence.nodes, ...nodesOf(here)].filter((name) => drainingSince(name) !== undefined);
  const serving = workload ? servingPods(workload) : [];
  // Work is lost with any one of its pods. Anything else needs only some pod to serve.
  const watched = evidence.sort === 'work' ? going : serving;

  if (wantsNoPods(look, entry)) endUnwantedOutages(entry, state.now);
  if (drained.length > 0 || evidence.isDown) compareWithLastLook(look, entry, drained);
  if (workload) evidence.threats = threatsTo(state, ledger, { ...look, workload, going }, evidence);
  evidence.hasMetDrain ||= drained.length > 0 || evidence.threats.some(({ node }) => drainingSince(node) !== undefined);

  const inDrain = going.filter(({ node }) => isDraining(state, node));
  if (workload && hasLocalTraffic(workload) && serving.length > 0 && serving.every((each) => inDrain.includes(each)))
    evidence.wasOffBalancer = true;
  const pod = inDrain.find(({ ready }) => ready) ?? going.find(({ ready }) => ready) ?? going[0];
  const drain = pod && disruptionOf(state, pod);
  const isHarmed = wentDown(entry) || evidence.cutShort !== undefined;
  if (workload && drain?.incident === incident && pod && (!evidence.prospect || (inDrain.length > 0 && !isHarmed)))
    evidence.prospect = prospectOf(state, { workload, pod, drain });

  const pods = watched.map(shortUid).sort().slice(0, MAX_LISTED);
  if (inDrain.length > 0 || pods.join() !== evidence.pods.join()) evidence.lookedAt = state.now;
  evidence.pods = pods;
  // Not for a Job: its pod ends by itself, so one that is deleted was cut short, guard or not.
  if (workload && entry.runsOnce && !isBatch(workload) && going.length > 0)
    evidence.keptUntil = Math.min(...going.map((each) => keptUntil(state, workload, each)));
  evidence.nodes = nodesOf([...inDrain, ...going]).slice(0, MAX_LISTED);
  evidence.awaits = inDrain.length > 0 ? 'end-of-drain' : going.length > 0 ? 'drain' : 'nothing';
  evidence.isPaced = serving.some((each) => isPaced(state.survey, each)) && drain?.honoursBudgets !== false;
}

function keptUntil(state: State, workload: Workload, pod: Pod): number {
  const [budget, second] = state.survey.budgetsOf(pod);
  return budget && !second && isGuard(budget) ? Math.min(namedUntil(budget, pod), endOfWait(state, workload, pod)) : 0;
}

/** Forgets `keptUntil` once a guard or a node has gone, since the pod may then have been taken early. */
export function checkGuards({ state }: Look, { namespace, evidence }: Entry): void {
  if (!evidence.keptUntil) return;
  const guarded = state.survey.inNamespace('budgets', namespace).flatMap((budget) => GUARD.of(budget)?.pod ?? []);
  const doStand = evidence.pods.every((short) => guarded.some((uid) => uid.endsWith(short)));
  if (!doStand || evidence.nodes.some((name) => !state.survey.node(name))) evidence.keptUntil = 0;
}

/** It has been deleted, or scaled to zero. Where an owner is not read, the lack of pods shows neither. */
function wantsNoPods({ state, workload }: Look, { kind, namespace, name }: Entry): boolean {
  if (isBeingDeleted(state.survey, namespace)) return true;
  if (workload?.controller) return workload.controller.terminating || workload.replicas === 0;
  if (kind === 'Rollout')
    return !state.survey
      .inNamespace('replicaSets', namespace)
      .some(
        ({ owners, replicas }) => replicas > 0 && owners.some((owner) => owner.kind === kind && owner.name === name),
      );
  return kind === 'Deployment' || (kind === 'StatefulSet' && state.survey.couldRead('statefulSets', namespace));
}

/** `drained` are the nodes that were in drain between the two. What the looks cannot show becomes a gap. */
function compareWithLastLook(look: Look, entry: Entry, drained: string[]): void {
  const { state, workload } = look;
  const { evidence } = entry;
  const isProven = evidence.sort === 'work' ? hasKeptItsPods(look, entry) : hasStayedUp(look, entry);
  if (evidence.sort !== 'work') {
    const needed = evidence.majority ?? 1;
    const isShort =
      workload !== undefined &&
      workload.replicas > 0 &&
      !wantsNoPods(look, entry) &&
      servingPods(workload).length < needed;
    // One that was down already, for reasons of its own, is no loss of the drain's.
    const hasLostPods = evidence.pods.length >= needed && !hasKeptItsPods(look, entry);
    evidence.isDown = isShort && (evidence.isDown || hasLostPods);
    evidence.wasDown ||= evidence.isDown;
  }
  if (isProven) return;
  const { from = evidence.lookedAt, nodes = [] } = evidence.gap ?? {};
  evidence.gap = { from, to: state.now, nodes: [...new Set([...nodes, ...drained])].slice(0, MAX_LISTED) };
}

/** Whether each pod of the last look is still there, or has ended by itself. */
function hasKeptItsPods({ state }: Look, { namespace, evidence }: Entry): boolean {
  const isKept = (pod: Pod) => pod.phase === 'Succeeded' || (!pod.terminating && pod.phase !== 'Failed');
  const kept = new Set(state.survey.inNamespace('pods', namespace).filter(isKept).map(shortUid));
  return evidence.pods.every((uid) => kept.has(uid));
}

/** Whether the looks alone prove it: enough pods have served since the last one, or a budget kept one of them. */
function hasStayedUp({ state, incident, workload, actions }: Look, entry: Entry): boolean {
  const { lookedAt, pods, majority, isPaced: wasPaced } = entry.evidence;
  const serving = workload ? servingPods(workload) : [];
  // The API server drops the fraction of the second in which a pod turned Ready.
  const readyBy = (pod: Pod) => (pod.readyChangedAt ?? 0) + (pods.includes(shortUid(pod)) ? 0 : SECOND);
  if (serving.filter((pod) => readyBy(pod) <= lookedAt).length >= (majority ?? 1)) return true;
  if (!workload || !wasPaced || majority !== undefined || serving.length === 0) return false;
  const wasForced = incident.losses.some(({ subject }) => keyOf(subject) === workload.key);
  const couldOpen = workload.replicas > 1 || actions.some((each) => isMove(each) && each.state !== 'failed');
  return couldOpen && !wasForced && serving.some((pod) => state.survey.budgetsOf(pod).length === 1);
}
