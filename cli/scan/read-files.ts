import { resolve } from 'node:path';
import { readText } from '../../infra/runtime/read-text.js';
import { isDumpWithoutBudgets } from '../../shared/assess/doubts.js';
import { UsageError } from '../../shared/model/failure.js';
import { keyOf } from '../../shared/model/objects.js';
import { ALL_RESOURCES } from '../../shared/model/resources.js';
import type { Snapshot } from '../../shared/model/snapshot.js';
import { countOf, listOf } from '../../shared/model/text.js';
import { noManifests, parseManifests } from '../../shared/parse/manifests.js';
import { parseKustomization } from '../../shared/parse/objects/kustomization.js';
import { findFiles } from '../files.js';
import { isKustomization, namespacesGiven, type ManifestFile } from './kustomize.js';
import { merge } from './merge.js';
import type { Progress } from './progress.js';
import type { Input } from './report.js';

const LIMIT_MEBIBYTES = 128;
export const EXTENSIONS = ['.yaml', '.yml', '.json', '.jsonl', '.ndjson'];

const FROM_MANIFESTS =
  'Manifests do not show where pods run, whether they are Ready, the room on nodes, or whether evictions work. ' +
  'Every replica was taken to be Ready, and nothing to exist beyond these files.';
const FROM_PODS =
  'These files hold running pods but no nodes, so room and node versions were not judged. Nothing was taken to exist beyond them.';
const FROM_DUMP = 'These files hold nodes and running pods, so they were read as a dump of a whole cluster.';
const NO_BUDGETS =
  'This dump holds no PodDisruptionBudget at all, and "kubectl get all" leaves them out. ' +
  'If the cluster has budgets, the findings and the forecast may be false: dump it again with pdb.';
const NOT_BUILT =
  'These files hold a Kustomization, of which at most the namespace was applied. For the rest, build it first with kustomize.';

async function readManifests(
  path: string,
  read: typeof readText,
  namespace?: string,
  onProgress?: (line: number) => void,
): Promise<ManifestFile> {
  const file = path === '-' ? 'stdin' : path;
  try {
    const text = await read(path, LIMIT_MEBIBYTES);
    const kustomization = isKustomization(path) ? parseKustomization(text) : undefined;
    return { ...parseManifests(text, file, namespace, onProgress), file, kustomization };
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    return { ...noManifests(), file, problems: [{ file, line: 1, message: error.message }] };
  }
}

export async function readFiles(paths: string[], namespaces: string[] | undefined, progress: Progress): Promise<Input> {
  const { files } = await findFiles(paths, EXTENSIONS);
  return readFound(files, namespaces, progress);
}

/** `fix` gives its own `read`, to judge text that is not saved yet. */
export async function readFound(
  files: string[],
  namespaces: string[] | undefined,
  progress: Progress,
  read = readText,
): Promise<Input & { namespaceIn: (file: string) => string }> {
  const kustomizations = new Map<string, ManifestFile>();
  for (const file of files.filter(isKustomization)) kustomizations.set(file, await readManifests(file, read));
  const given = namespacesGiven([...kustomizations.values()]);
  /** The namespace of an object in this file that names none. */
  const namespaceIn = (file: string) => namespaces?.[0] ?? given.get(resolve(file)) ?? 'default';

  const parts: ManifestFile[] = [];
  for (const file of files) {
    const reading = `Reading ${file === '-' ? 'standard input' : file} (${parts.length + 1} of ${files.length})`;
    progress.show(reading);
    // Parsing holds the event loop, so no timer could show this.
    const onProgress = (line: number) => progress.show(`${reading}, line ${line}`);
    parts.push(kustomizations.get(file) ?? (await readManifests(file, read, namespaceIn(file), onProgress)));
  }
  const { lists, others, problems, doubts, fragments } = merge(parts);
  const description = files.length > 1 ? countOf(files.length, 'file') : files.join().replace(/^-$/, 'standard input');
  // A failed `helm template` pipes in nothing, and that must not pass as a clean result.
  if (
    problems.length + others.length + fragments.length === 0 &&
    ALL_RESOURCES.every((resource) => lists[resource].length === 0)
  ) {
    throw new UsageError(`Found no Kubernetes object in ${description}.`);
  }

  const customResources = others.filter(({ group }) => group.includes('.') && !/(^|\.)k8s\.io$/.test(group));
  const judged = [...ALL_RESOURCES.map((resource) => lists[resource]), customResources.filter(({ store }) => store)];
  const present = [...new Set(judged.flatMap((objects) => objects.map(({ namespace }) => namespace)))].filter(Boolean);
  // A misspelt namespace must not pass as a clean result either.
  const absent = namespaces?.find((namespace) => !present.includes(namespace));
  if (absent && problems.length === 0) {
    throw new UsageError(
      `Found nothing to judge in namespace ${absent} of ${description}. Namespaces there: ${listOf(present, 10) || 'none'}.`,
    );
  }

  const hasRunningPods = lists.pods.some(({ node, phase }) => node && phase);
  const isDump = hasRunningPods && lists.nodes.length > 0;
  const snapshot: Snapshot = {
    ...lists,
    origin: isDump ? 'cluster' : 'manifests',
    takenAt: Date.now(),
    namespacesRead: namespaces ? new Set(namespaces) : 'all',
    nodesRead: 'all',
    unreadable: [],
    doubts,
    customResources,
  };
  const hasKustomization =
    parts.some(({ kustomization }) => kustomization) || others.some(({ group }) => group === 'kustomize.config.k8s.io');
  const customKinds = [...new Set(customResources.flatMap(({ kind, mayMakePods }) => (mayMakePods ? kind : [])))];
  const placed = parts.reduce((sum, part) => sum + (given.has(resolve(part.file)) ? 0 : part.placed), 0);
  const notes = [
    isDump ? FROM_DUMP : hasRunningPods ? FROM_PODS : FROM_MANIFESTS,
    isDumpWithoutBudgets(snapshot) && NO_BUDGETS,
    hasKustomization && NOT_BUILT,
    fragments.length > 0 &&
      `Not judged, since with no selector they can only be patches: ${listOf(fragments.map(keyOf))}.`,
    !namespaces &&
      placed > 0 &&
      present.length > 1 &&
      `${countOf(placed, 'object')} without a namespace went into default, apart from the rest. Use -n to choose another.`,
    customKinds.length > 0 && `Pods that an operator may make from ${listOf(customKinds, 5)} were not judged.`,
  ];
  return { description, namespaceIn, problems, notes: notes.filter((note) => note !== false), snapshot };
}
