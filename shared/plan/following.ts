// Whether a cluster is worth following, and when a pass will next have something to do although nothing has changed.
import { actionNamed } from '../actions/index.js';
import { detailsDueAt } from '../actions/pausing/evidence.js';
import { isAboutPool, isUnderWay } from '../model/action.js';
import { isOpen } from '../model/incident.js';
import type { Ledgers } from '../model/ledger.js';
import { releaseOf } from '../model/marks.js';
import { keyOf, type Node } from '../model/objects.js';
import type { Following } from '../model/plan.js';
import type { Workload } from '../model/snapshot.js';
import { HOUR, SECOND } from '../model/time.js';
import { SOFT_TAINT } from '../model/well-known.js';
import { isDraining } from '../state/nodes.js';
import { policyOf } from '../state/policy.js';
import type { State } from '../state/state.js';
import { servingPods, settledAt } from '../state/workloads.js';
import { awaitsFollower } from './account/account.js';
import { retryAt } from './admit.js';
import { secondTries } from './pause/probes.js';

export function following(state: State, ledgers: Ledgers, before: Following | undefined): Following | undefined {
  const { coverage, gke, now } = state;
  if (!isAnyNodeGoing(state) && !awaitsFollower(state, ledgers) && (!before || (coverage.hasNodes && gke.operations)))
    return undefined;
  const times = [
    ...deadlines(state),
    ...evidenceTimes(state),
    ...settlingTimes(state),
    coverage.isWhole ? undefined : before?.dueAt,
  ];
  const dueAt = times.reduce<number>((first, time = 0) => (time > now ? Math.min(first, time) : first), Infinity);
  return { dueAt: dueAt < Infinity ? dueAt : undefined };
}

/** The soft taint's value is when it was set. A node that has outlasted the usual ten minutes by far may stay for good. */
const isLingering = ({ taints }: Node, now: number) =>
  taints.some(({ key, value }) => key === SOFT_TAINT && Number(value) * SECOND < now - HOUR);

/** A hold may last for hours, and maintenance is announced days ahead. Nothing happens to the node meanwhile. */
function isAnyNodeGoing({ upgrades, disruptions, incidents, survey, now }: State): boolean {
  return (
    upgrades.some(({ operation }) => operation) ||
    [...disruptions.values()].some(
      ({ stage, cause, node }) =>
        stage === 'draining' || (stage === 'going' && cause !== 'maintenance' && !isLingering(node, now)),
    ) ||
    (incidents.some(({ actions }) => actions.some(isUnderWay)) && survey.snapshot.pods.some((pod) => releaseOf(pod)))
  );
}

function deadlines({ incidents, config: { timing } }: State): (number | undefined)[] {
  return incidents
    .filter(isOpen)
    .flatMap(({ actions, blockedDrains, upgrade }) => [
      ...actions.filter(isUnderWay).map(({ until }) => until),
      ...actions.filter(({ state }) => state === 'failed').map(retryAt),
      ...blockedDrains.flatMap(({ since }) => [since + timing.blockedDrain / 2, since + timing.blockedDrain]),
      upgrade?.drainingSince && upgrade.drainingSince + timing.blockedDrain / 2,
    ]);
}

/** A pause races the next cordon, so what it waits for is not left to the sweep. */
const evidenceTimes = (state: State): (number | undefined)[] =>
  state.upgrades.flatMap(({ upgrade, operation }) => [
    ...upgrade.causes.map(({ provenAt }) => provenAt),
    ...secondTries(upgrade),
    operation && upgrade.causes.length > 0 ? detailsDueAt(state, operation) : undefined,
  ]);

/** Of the pods that may take over from one that is being moved or drained. */
function settlingTimes(state: State): number[] {
  const acting = state.incidents
    .flatMap(({ actions }) => actions)
    .filter((action) => isUnderWay(action) && !isAboutPool(action) && !actionNamed(action.name).isRoutine);
  const subjects = new Set(acting.map(({ subject }) => keyOf(subject)));
  const isWaiting = ({ key, pods }: Workload) => subjects.has(key) || pods.some(({ node }) => isDraining(state, node));
  return state.survey.workloads.filter(isWaiting).flatMap((workload) => {
    const waits = [policyOf(state, workload).settle, (workload.controller?.minReadySeconds ?? 0) * SECOND];
    return servingPods(workload).flatMap((pod) => waits.map((wait) => settledAt(pod, wait)));
  });
}
