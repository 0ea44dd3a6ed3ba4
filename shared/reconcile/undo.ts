import { setTimeout as sleep } from 'node:timers/promises';
import { isMarked } from '../actions/index.js';
import { UNEXCLUDE } from '../actions/pausing/exclusion.js';
import type { ClusterConfig } from '../config/config.js';
import type { Change } from '../model/change.js';
import { failedWith, messageOf } from '../model/failure.js';
import { PAUSE_EXCLUSION } from '../model/gke.js';
import { isOurBudget, MARKED_LABEL } from '../model/marks.js';
import { keyOf, type Meta } from '../model/objects.js';
import type { FollowUp } from '../model/plan.js';
import type { Snapshot } from '../model/snapshot.js';
import { SECOND } from '../model/time.js';
import { observeMarks } from '../observe/observe.js';
import { planUndo } from '../plan/preview.js';
import type { ClusterReader, ClusterWriter } from '../ports/cluster.js';
import type { GkeReader, GkeWriter } from '../ports/gke.js';
import type { Clock, Services } from '../ports/services.js';
import { enqueue } from '../records/inbox.js';
import { applyToCluster, applyToGke, fallbackFor, targetOf } from '../write/apply.js';

export interface UndoOptions {
  dryRun: boolean;
  /** Told of each change once it is made or, in a dry run, once it is planned. */
  report: (change: string) => void;
}

/** A pod that is put back needs a moment to be adopted before its last mark can go. */
const MAX_PASSES = 20;
const BETWEEN_PASSES = SECOND / 2;

const couldNot = ({ text }: Change, error: unknown) => `Could not ${text}: ${messageOf(error)}`;

/** Takes back every change by its mark, with no store. Returns what is left, and why. */
export async function undoMarks(
  cluster: ClusterReader & ClusterWriter,
  clock: Clock,
  { dryRun, report }: UndoOptions,
): Promise<string[]> {
  /** By object. A final failure is a refusal, which trying again would not help. */
  const failures = new Map<string, { text: string; isFinal: boolean }>();
  const isWorthATry = (key: string) => !failures.get(key)?.isFinal;

  async function takeBack(followUp: FollowUp): Promise<void> {
    const { change } = followUp;
    if (!('object' in change)) return;
    try {
      await applyToCluster(cluster, change);
      failures.delete(targetOf(change));
      report(change.text);
    } catch (error) {
      const fallback = fallbackFor(followUp, error);
      if (fallback) return takeBack(fallback);
      failures.set(targetOf(change), {
        text: couldNot(change, error),
        isFinal: failedWith(error, 'denied', 'forbidden'),
      });
    }
  }

  for (let passes = 1; ; passes += 1) {
    const { followUps, awaited, problems } = whatIsLeft(await observeMarks(cluster, clock()));
    if (dryRun) {
      for (const { change } of followUps) report(change.text);
      return problems;
    }
    const targets = followUps.map(({ change }) => targetOf(change));
    const left = [...new Set([...targets, ...awaited])];
    if (!left.some(isWorthATry) || passes === MAX_PASSES)
      return [...problems, ...left.map((key) => failures.get(key)?.text ?? `${key} is still marked.`)];
    for (const [index, followUp] of followUps.entries()) {
      const target = targetOf(followUp.change);
      // A second write to one object would carry a stale version, so it waits for the next pass.
      if (targets.indexOf(target) === index && isWorthATry(target)) await takeBack(followUp);
    }
    await sleep(BETWEEN_PASSES);
  }
}

/** `awaited` has the keys of the objects whose marks should go, now or in a moment. */
function whatIsLeft(snapshot: Snapshot): { followUps: FollowUp[]; awaited: string[]; problems: string[] } {
  const { followUps, stranded } = planUndo(snapshot);
  const unread = [...new Set(snapshot.unreadable.map(({ reason }) => `Could not read the cluster: ${reason}`))];
  const labelled = [...snapshot.pods, ...snapshot.nodes, ...snapshot.budgets].filter(
    ({ labels, terminating }) => MARKED_LABEL in labels && !terminating,
  );
  const isOurs = (object: Meta) => (object.kind === 'PodDisruptionBudget' ? isOurBudget(object) : isMarked(object));
  const awaited = labelled.filter((object) => isOurs(object) && !stranded.some((each) => each.stranded === object));
  const foreign = labelled.filter((object) => !isOurs(object));
  return {
    followUps,
    awaited: unread.length > 0 ? [] : awaited.map(keyOf),
    problems: [...unread, ...stranded.map(({ text }) => text), ...foreign.map(describeForeign)],
  };
}

const describeForeign = (object: Meta) =>
  `${keyOf(object)} has the label ${MARKED_LABEL}, but its mark is damaged, copied from another object or of a newer format. It was left alone.`;

/** Ends the cluster's pause, so that the responder does not take the missing exclusion for drift. */
export async function undoPause(
  services: Services,
  config: ClusterConfig,
  gke: GkeReader & GkeWriter,
  { dryRun, report }: UndoOptions,
): Promise<string[]> {
  const now = services.clock();
  // If the store is down, that costs a needless page, and the exclusion still has to go.
  if (!dryRun)
    await enqueue(services.store, { cluster: config, id: `undo ${now}`, arrival: { type: 'undo' }, now }).catch(
      () => undefined,
    );
  try {
    if (!(await gke.cluster()).exclusions.some(({ name }) => name === PAUSE_EXCLUSION)) return [];
  } catch (error) {
    return [`Could not read the maintenance policy: ${messageOf(error)}`];
  }
  try {
    if (!dryRun) await applyToGke(gke, UNEXCLUDE);
  } catch (error) {
    return [couldNot(UNEXCLUDE, error)];
  }
  report(UNEXCLUDE.text);
  return [];
}
