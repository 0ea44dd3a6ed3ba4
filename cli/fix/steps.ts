// From a finding's patches to edits of files.
import { lstatSync } from 'node:fs';
import { dirname, extname, join, relative, sep } from 'node:path';
import type { Survey } from '../../shared/assess/survey.js';
import type { Patch } from '../../shared/model/finding.js';
import { isRecord } from '../../shared/model/is-record.js';
import { keyOf, type ObjectRef } from '../../shared/model/objects.js';
import { isWithin } from '../files.js';
import { definitionsOf, kustomization, namespaceWritten, type Catalogue, type Found } from './catalogue.js';
import { nameFor, type File, type Tree } from './files.js';
import { Refusal } from './refusal.js';
import { documentLike } from './source/documents.js';
import { checkEdit, type Edit } from './source/draft.js';
import { lineEndOf } from './source/splice.js';

/** Without an edit, the file is new. */
export interface Step {
  file: File;
  edit?: Edit;
}

interface Surroundings {
  tree: Tree;
  catalogue: Catalogue;
  survey: Survey;
}

/** RFC 7386. */
function merged(value: unknown, patch: unknown): unknown {
  if (!isRecord(patch)) return patch;
  const before = isRecord(value) ? value : {};
  const changed = Object.entries(patch).map(([key, inner]): [string, unknown] => [key, merged(before[key], inner)]);
  return Object.fromEntries([...Object.entries(before), ...changed].filter(([key]) => patch[key] !== null));
}

function stepFor(file: File, edit: Edit): Step {
  if (file.refusal) throw new Refusal(`${file.name} is not edited: ${file.refusal}`);
  checkEdit(edit);
  return { file, edit };
}

/** In compact JSON many objects share a line, and a new one is named after its workload. */
function workloadBeside({ survey }: Surroundings, { source, target }: Patch): ObjectRef {
  const likeness = ({ name }: ObjectRef) => (target.name.startsWith(name) ? name.length : 0);
  const [workload] = survey.workloads
    .filter(({ controller }) => controller?.source?.line === source?.line && controller?.source?.file === source?.file)
    .map(({ ref }) => ref)
    .filter(({ namespace }) => namespace === target.namespace)
    .sort((a, b) => likeness(b) - likeness(a));
  if (!workload) throw new Refusal(`there is no workload in these files to put ${keyOf(target)} beside`);
  return workload;
}

/** Undefined where a new file would be outside the paths given, or would take another's place. */
function fileOfItsOwn(
  { roots, files }: Tree,
  { file, definition }: Found,
  { target }: Patch,
  object: unknown,
): File | undefined {
  const suffix = target.kind === 'PodDisruptionBudget' ? 'pdb' : target.kind.toLowerCase();
  const path = join(dirname(file.path), `${encodeURIComponent(target.name)}-${suffix}${extname(file.path)}`);
  const isTaken = files.some((other) => other.path === path) || lstatSync(path, { throwIfNoEntry: false });
  if (isTaken || !roots.some((root) => isWithin(root, path))) return undefined;
  const text = `${documentLike(definition, object)}\n`.replaceAll('\n', lineEndOf(file.text));
  return { name: nameFor(path), path, text, encode: (edited) => Buffer.from(edited) };
}

function listIn({ file, definition }: Found, added: File): Step {
  const entry = relative(dirname(file.path), added.path).replaceAll(sep, '/');
  function change(value: unknown) {
    const { resources } = kustomization.parse(value);
    const prefix = resources.every((other) => other.startsWith('./')) ? './' : '';
    return merged(value, { resources: [...new Set([...resources, prefix + entry])] });
  }
  return stepFor(file, { type: 'change', definition, change });
}

/**
 * A workload's own file is sure to be applied with it. So a new file is made only where the author keeps one object to a
 * file and a kustomization can list it, or where the file is one JSON value.
 */
function stepsToCreate(surroundings: Surroundings, patch: Patch, taken: Set<string>): Step[] {
  const { tree, catalogue } = surroundings;
  const rival = tree.files.find(
    ({ unsound, opaque, text }) =>
      unsound &&
      (text.includes(patch.target.kind) || (opaque && /(minAvailable|maxUnavailable)"?: "?ENC\[/.test(text))),
  );
  if (rival) throw new Refusal(`${rival.name} was not read in full, and may hold a budget over the same pods`);

  const workload = catalogue.find(workloadBeside(surroundings, patch));
  const { file, definition } = workload;
  // It must land in whichever namespace its workload is given later.
  const object = namespaceWritten(definition) ? patch.body : merged(patch.body, { metadata: { namespace: null } });
  const inSameFile = [stepFor(file, { type: 'add', definition, object })];

  const isOneJsonValue =
    definition.inJsonFile &&
    !definition.list &&
    !/\.(jsonl|ndjson)$/i.test(file.path) &&
    definitionsOf(file).every(({ root }) => root === definition.root);
  const listings = catalogue.kustomizationsOf(file);
  const isListedAlone =
    definitionsOf(file).length === 1 && listings.length > 0 && listings.every(({ file }) => !file.refusal);
  if (!isOneJsonValue && !isListedAlone) return inSameFile;

  const own = fileOfItsOwn(tree, workload, patch, object);
  if (own && !taken.has(own.path)) return [{ file: own }, ...listings.map((listing) => listIn(listing, own))];
  if (!isOneJsonValue) return inSameFile;
  throw new Refusal(`${file.name} is one JSON value, so the budget needs a new file beside it: give -f the folder`);
}

/** `taken` holds the paths of the new files of other fixes. */
export function stepsFor(surroundings: Surroundings, patch: Patch, taken: Set<string>): Step[] {
  const home = surroundings.tree.files.find(({ name }) => name === patch.source?.file);
  if (home?.refusal) throw new Refusal(`${home.name} is not edited: ${home.refusal}`);
  if (patch.type === 'create') return stepsToCreate(surroundings, patch, taken);
  const { file, definition } = surroundings.catalogue.find(patch.target);
  return [stepFor(file, { type: 'change', definition, change: (value) => merged(value, patch.body) })];
}
