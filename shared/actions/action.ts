// What an action's module holds. Its functions read the state and change nothing.
import type { ActionSetting, Settings } from '../config/settings.js';
import { done, undone, type Action, type Approval, type Ending } from '../model/action.js';
import { markedPatch, type Change, type Fields } from '../model/change.js';
import type { Incident, NewNote } from '../model/incident.js';
import type { Entry, Help, Prospect } from '../model/ledger.js';
import { MARK_FORMAT, MARK_PREFIX, type MarkType, type Stamp } from '../model/marks.js';
import { nameOf, refOf, type ObjectRef, type Pod } from '../model/objects.js';
import type { FollowUp } from '../model/plan.js';
import type { Workload } from '../model/snapshot.js';
import { digest } from '../model/text.js';
import type { Disruption, PoolUpgrade, State } from '../state/state.js';

/** Something that an action wants to do. `admit` decides whether it runs, is put to a person, or is only recorded. */
export interface Proposal
  extends
    Pick<Action, 'key' | 'trigger' | 'subject' | 'node' | 'reason' | 'until'>,
    Pick<Approval, 'targetUid' | 'question' | 'neededBy'> {
  incident: Incident;
  pods: Pod[];
  /** A person must approve it, even where the action is `auto`. */
  mustAsk?: boolean;
  /** A question about it that had expired by this time is put again. */
  askAgainAfter?: number | undefined;
  /** `later`: it can be approved now, but not yet done. A function is called only if the proposal gets a place. */
  changes: Change[] | 'later' | (() => Change[] | 'later');
}

/** Something to tell people, where an action cannot do what it is for. */
export interface Remark {
  incident: Incident;
  note: NewNote;
}

export type Proposer<Subject> = (state: Readonly<State>, subject: Subject) => (Proposal | Remark)[];

/** A mark in the cluster, which proves that an action's write was made. */
export interface Trace {
  name: string;
  mark: Stamp;
  subject: ObjectRef;
  pod?: Pod;
}

/** How a begun action goes on: by a write, by ending with no write, or by a page about a pod that it cannot clean up. */
export type Finish =
  FollowUp | { actionId: string; ending: Ending } | { actionId: string; stranded: Pod; text: string };

/** A workload with a pod on a node that is going. */
export interface Exposure {
  workload: Workload;
  pod: Pod;
  drain: Disruption;
}

/** A sentence on why the action does not apply. It is told only if no module has a prospect. */
export interface Aside {
  aside: string;
}

/** Actions that give the same cap share its places. */
interface Cap {
  limit: keyof Settings['limits'];
  /** What takes up one place. */
  placeOf: (action: Pick<Action, 'key' | 'subject' | 'node'>) => string | undefined;
  whenFull: (limit: number) => string;
  /** Whether an action that is under way leaves its place to a proposal for this workload. */
  givesWay?: (state: Readonly<State>, holder: Workload, to: Workload) => boolean;
}

/** RBAC, the admission policies and `doctor`'s checks are made from these. */
export interface Rights {
  calls: Change['call'][];
  podLabels?: string[];
  podAnnotations?: string[];
}

/** `verb`, `doing` and `done` are each followed by the name of the action's subject. */
interface Wording {
  verb: string;
  doing: string;
  done: string;
  button: string;
  /** The other button, where "Reject" would not say what follows. */
  refusal?: string;
  /** Replaces `doing` and `done` where drainguard only asks GKE, and the head of the message says what came of it. */
  asked?: string;
  /** The notes in the thread, if any, when it begins and when it ends. A failure always has one. */
  begun?: (subject: string) => string;
  ended?: (subject: string, ending: Ending) => string | undefined;
}

export interface ActionModule {
  name: string;
  byDefault: ActionSetting;
  /** Under `preset: recommended`, if that differs. */
  recommended?: ActionSetting;
  wording: Wording;
  rights: Rights;
  /** Each is asked about every workload before the next is, so the most urgent comes first. */
  forWorkload?: Proposer<Workload>[];
  /** Asked once the workloads' proposals have been admitted, and the causes for a pause are known. */
  forUpgrade?: Proposer<PoolUpgrade>;
  /** Asked about each forecast that is still open. */
  forNotice?: Proposer<Incident>;
  cap?: Cap;
  marks?: MarkType[];
  traces?: (state: Readonly<State>) => Trace[];
  finish?: (state: Readonly<State>) => Finish[];
  /** In place of `usualEnding`. */
  conclude?: (state: Readonly<State>, action: Action, remaining: Pod[]) => Ending | undefined;
  /** For the account: whether it would save this workload in act mode, and if not, why. Undefined if it does not apply. */
  prospect?: (state: Readonly<State>, exposure: Exposure) => Prospect | Aside | undefined;
  /** For the account: how it is keeping a drain from this pod now, so that the workload counts as saved. */
  help?: (state: Readonly<State>, workload: Workload, pod: Pod) => Help | undefined;
  /** For the account: why the workload was lost despite this action, where the action's outcome would not say. */
  explainLoss?: (action: Action, entry: Entry) => Prospect | undefined;
  /** It keeps the autoscaler from a node, so other questions about its workload must be answered before it ends. */
  holdsNode?: boolean;
  /** Written before all else. */
  isUrgent?: boolean;
  /** It comes by the hundred and lasts a whole upgrade, so it is listed last, and a renewal replaces its record. */
  isRoutine?: boolean;
  /** A way out of a pause is offered for as long as the pause lasts, with no note of its own. */
  isWayOut?: boolean;
  /** The answer by which a person accepts the causes for a pause that the message showed. */
  acceptsRisks?: 'approved' | 'rejected';
}

export const actionId = (key: string, now: number): string => digest(`${key} ${now}`, 12);

/** The fields that tie a mark to the proposal with this key. */
export const stampFor = ({ now }: State, key: string, until: number): Stamp => ({
  v: MARK_FORMAT,
  action: actionId(key, now),
  since: now,
  until,
});

export const tellOutcome = (subject: string, { outcome }: Ending): string => `${subject}: ${outcome.text}`;

/** Each pod that bears this type of mark. */
export const markedPods = <Mark extends Stamp>({ coverage }: State, type: { of: (pod: Pod) => Mark | undefined }) =>
  coverage.pods.flatMap((pod) => {
    const mark = type.of(pod);
    return mark ? [{ pod, mark }] : [];
  });

export const tracesOnPods = (name: string, type: MarkType) => (state: State) =>
  markedPods(state, type).map(({ pod, mark }): Trace => ({
    name,
    mark,
    pod,
    subject: state.survey.workloadOf(pod)?.ref ?? refOf(pod),
  }));

/** Takes a mark off a pod, and gives these annotations their old values. */
export const unmark = (pod: Pod, { annotation }: MarkType, annotations: Fields, labels: Fields = {}): Change => ({
  call: 'patch-pod',
  name: 'unmark',
  text: `take the "${annotation.slice(MARK_PREFIX.length)}" mark and its annotation off pod ${nameOf(pod)}`,
  object: pod,
  patch: markedPatch(pod, { [annotation]: null }, { annotations, labels }),
});

/**
 * How an action ended, once its mark has gone. `remaining` are its pods that still run.
 * Undefined if its write was never made: it is then forgotten, and proposed again if it is still needed.
 */
export function usualEnding({ state, ending, pods }: Action, remaining: Pod[]): Ending | undefined {
  if (state === 'intended') return undefined;
  const hasLostItsPods = pods.length > 0 && remaining.length === 0;
  return (
    ending ??
    (hasLostItsPods ? done('pod-gone', 'The pod is gone.') : undone('taken-back', 'Someone else took it back.'))
  );
}
