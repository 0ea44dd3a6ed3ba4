import { z } from 'zod';
import type { Source } from './objects.js';
import type { PatchSpec } from './patch-spec.js';

export const objectRef = z.object({ kind: z.string(), namespace: z.string().optional(), name: z.string() });

/** Worst first. */
export const SEVERITIES = ['critical', 'warning', 'info'] as const;
export type Severity = (typeof SEVERITIES)[number];

export const finding = z.object({
  /** A rule's code. Any text, so that an incident stored by a release with other rules still opens. */
  code: z.string(),
  severity: z.enum(SEVERITIES),
  object: objectRef,
  /** The evidence, in one sentence. */
  message: z.string(),
  fix: z.string(),
});

/** A JSON merge patch for an object in the user's Git, or a whole object to add to it. */
export interface Patch {
  type: 'merge' | 'create';
  target: z.infer<typeof objectRef>;
  body: { apiVersion?: string; kind?: string; metadata?: { name: string; namespace: string }; spec: PatchSpec };
  /** Where the target is defined or, for a new object, the workload that it belongs beside. */
  source?: Source;
}

/** What applies a live object, and would undo a change made in the cluster. */
export interface Manager {
  tool: 'config-sync' | 'argo-cd' | 'flux-helm-release' | 'flux-kustomization' | 'helm';
  /** Of the release, application or Kustomization. For Config Sync, the path of the file. */
  name: string;
  namespace?: string;
  /** Config Sync only. */
  repository?: string;
}

export interface Finding extends z.infer<typeof finding> {
  patch?: Patch;
  /** The rest of a fix that changes several objects. Apply all of them with `patch`, or none. */
  morePatches?: Patch[];
  /** What a person must decide before the patches are applied, as a question. Absent if they are safe as they are. */
  needsJudgement?: string;
  source?: Source;
  managedBy?: Manager;
  /** Its code is in the `drainguard/accept` annotation of its object or namespace. */
  accepted?: true;
}

/** Two findings may share a patch, and applying it twice changes nothing more. */
export const patchesOf = ({ patch, morePatches = [] }: Pick<Finding, 'patch' | 'morePatches'>): Patch[] =>
  patch ? [patch, ...morePatches] : [];
