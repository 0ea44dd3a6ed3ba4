// Finds what the kustomizations among the files would change. Nothing is built: what they change is left unjudged.
import { basename, dirname, resolve } from 'node:path';
import { Multimap } from '../../shared/model/multimap.js';
import type { Meta } from '../../shared/model/objects.js';
import { ALL_RESOURCES } from '../../shared/model/resources.js';
import { listOf } from '../../shared/model/text.js';
import type { Manifests, Problem } from '../../shared/parse/manifests.js';
import type { Kustomization, Target } from '../../shared/parse/objects/kustomization.js';

export interface ManifestFile extends Manifests {
  file: string;
  kustomization?: Kustomization | undefined;
}

export const BUILD_FIRST = 'Build it first: kustomize build DIR | drainguard scan -f -';

export const isKustomization = (path: string): boolean => /^(kustomization\.ya?ml|Kustomization)$/.test(basename(path));

const objectsIn = ({ lists, others }: Manifests): Meta[] => [
  ...ALL_RESOURCES.flatMap((resource): Meta[] => lists[resource]),
  ...others,
];

/**
 * The namespace that the outermost kustomization gives each file, by its absolute path. Empty if overlays put any file
 * in several namespaces, since what an overlay adds must stay in one namespace with its base.
 */
export function namespacesGiven(kustomizations: ManifestFile[]): Map<string, string> {
  const byFolder = new Map(kustomizations.map(({ file, kustomization }) => [resolve(dirname(file)), kustomization]));
  const listedIn = (folder: string) => byFolder.get(folder)?.resources.map((path) => resolve(folder, path)) ?? [];
  const given = new Map<string, string>();
  function give(path: string, outer: string): boolean {
    const namespace = outer || (byFolder.get(path)?.namespace ?? '');
    if (given.has(path)) return given.get(path) === namespace;
    given.set(path, namespace);
    return listedIn(path).every((inner) => give(inner, namespace));
  }
  const listed = new Set([...byFolder.keys()].flatMap(listedIn));
  const agree = [...byFolder.keys()].every((folder) => listed.has(folder) || give(folder, ''));
  return new Map([...given].filter(([, namespace]) => agree && namespace));
}

interface Overlays {
  /** The files that hold whole objects. */
  whole: ManifestFile[];
  /** The file that patches this object, if one does. */
  patcherOf: (object: Meta) => string | undefined;
  /** By the key of each label that a kustomization adds to pods. */
  labellerOf: Map<string, string>;
  /** One for each kustomization that takes in something that was not read. */
  unread: Problem[];
}

export function findOverlays(files: ManifestFile[]): Overlays {
  const byPath = new Map(files.map((one) => [resolve(one.file), one]));
  const folders = new Set(files.filter(({ kustomization }) => kustomization).map(({ file }) => resolve(dirname(file))));
  const patchFiles = new Set<ManifestFile>();
  const targets = new Multimap<string, string>();
  const unread: Problem[] = [];

  for (const { file, kustomization } of files) {
    const at = (path: string) => resolve(dirname(file), path);
    const missing = kustomization?.resources.filter((path) => !byPath.has(at(path)) && !folders.has(at(path))) ?? [];
    for (const { path, targets: written } of kustomization?.patches ?? []) {
      const patch = path === undefined ? undefined : byPath.get(at(path));
      if (patch) patchFiles.add(patch);
      else if (path !== undefined) missing.push(path);
      const named: Target[] = written.length === 0 && patch ? [...objectsIn(patch), ...patch.refused] : written;
      for (const { kind, name } of named) targets.add(`${kind}/${name}`, patch?.file ?? file);
    }
    if (missing.length > 0) {
      unread.push({
        file,
        line: 1,
        message: `it takes in ${listOf(missing)}, which this scan did not read. ${BUILD_FIRST}`,
      });
    }
  }
  return {
    whole: files.filter((one) => !patchFiles.has(one)),
    patcherOf: ({ kind, name }) =>
      targets.size === 0
        ? undefined
        : [`${kind}/${name}`, `${kind}/`, `/${name}`, '/'].flatMap((key) => targets.all(key))[0],
    labellerOf: new Map(
      files.flatMap(({ file, kustomization }) => kustomization?.podLabels.map((key) => [key, file] as const) ?? []),
    ),
    unread,
  };
}
