// What the pure steps hand to `write`.
import type { Action, Ending } from './action.js';
import type { Change } from './change.js';
import type { EvictionAnswer } from './eviction.js';
import type { Incident } from './incident.js';
import type { Pod } from './objects.js';

/** The writes that begin an action which has been admitted. */
export interface Start {
  incident: Incident;
  action: Action;
  changes: Change[];
}

/** A write that finishes or takes back an earlier action. It needs no approval, and goes on when stopped. */
export interface FollowUp {
  actionId: string;
  change: Change;
  /** How the action ends with this write. */
  ending?: Ending | undefined;
  /** It is written last, and so gives way to any other write to its object. */
  canWait?: boolean;
  /** What to do in its place if it is an eviction, and gets one of these answers. */
  otherwise?: { on: EvictionAnswer['outcome'][]; change: Change; ending: Ending } | undefined;
}

export type Step = Start | FollowUp;

export interface ProbeTask {
  incident: string;
  pod: Pod;
  /** A release to try as a dry run too. */
  release: Change | undefined;
}

/** What a pass leaves for the follower, for as long as nodes are going. */
export interface Following {
  /** When a pass next has something to do, even if nothing changes. */
  dueAt?: number | undefined;
}
