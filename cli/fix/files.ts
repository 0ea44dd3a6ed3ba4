import { readFile, realpath, stat } from 'node:fs/promises';
import { basename, dirname, join, relative } from 'node:path';
import { UsageError } from '../../shared/model/failure.js';
import { findFiles, isWithin, reading } from '../files.js';
import { isKustomization } from '../scan/kustomize.js';
import { EXTENSIONS } from '../scan/read-files.js';
import { decodeExactly } from './source/encoding.js';
import { normalise } from './source/splice.js';
import { isEncrypted, isNamedAsTemplate, isTemplate } from './templates.js';

/** The YAML parser needs about a hundred times a file's size in memory. */
const MAX_MEBIBYTES = 8;

export interface File {
  /** As people see it. */
  name: string;
  /** Absolute, and through no link. */
  path: string;
  /** As on the disk. Absent for a new file. */
  bytes?: Buffer;
  text: string;
  encode: (text: string) => Buffer;
  /** Why it must not be edited. */
  refusal?: string | undefined;
  /** A template or an encrypted file: its text says nothing certain about the cluster. */
  opaque?: boolean;
  /** Opaque, or with a document that could not be judged. */
  unsound?: boolean;
}

export interface Tree {
  /** The real places of the paths given. Nothing outside them is written. */
  roots: string[];
  files: File[];
}

export const nameFor = (path: string): string => (isWithin(process.cwd(), path) ? relative(process.cwd(), path) : path);

/** A link to a file is not resolved, so naming it does not allow a write to where it leads. */
async function rootOf(path: string): Promise<string> {
  const found = await stat(path);
  if (found.isDirectory()) return realpath(path);
  if (!found.isFile()) throw new UsageError('it is neither a file nor a folder');
  return join(await realpath(dirname(path)), basename(path));
}

function whyOpaque(path: string, text: string): string | undefined {
  if (isEncrypted(text)) return 'it is encrypted';
  return isTemplate(path, text) ? 'it is a template' : undefined;
}

async function load(found: string, roots: string[]): Promise<File> {
  const path = await realpath(found);
  const stats = await stat(path);
  if (!stats.isFile()) throw new Error('it is not a regular file');
  if (stats.size > MAX_MEBIBYTES * 2 ** 20) throw new Error(`it is larger than fix's limit of ${MAX_MEBIBYTES} MiB`);
  const bytes = await readFile(path);
  const file = { path, bytes, ...decodeExactly(bytes) };
  const opaque = whyOpaque(path, normalise(file.text));
  if (opaque) return { ...file, name: found, refusal: opaque, opaque: true, unsound: true };
  if (roots.some((root) => isWithin(root, path))) return { ...file, name: nameFor(path) };
  return { ...file, name: found, refusal: `it is a link to ${path}, outside the paths given` };
}

/** A file that cannot be read stops everything, since it may hold the very budget that seems to be missing. */
export async function readTree(paths: string[]): Promise<Tree> {
  if (paths.includes('-')) throw new UsageError('fix edits files, so it cannot read standard input. Save it first.');
  const roots = await Promise.all(paths.map((path) => reading(path, rootOf(path))));
  const { files, passedOver } = await findFiles(paths, EXTENSIONS);
  const alsoRead = passedOver.filter((file) => isNamedAsTemplate(file) || isKustomization(file));
  const byPath = new Map<string, File>();
  for (const found of [...files, ...alsoRead]) {
    const file = await reading(found, load(found, roots));
    if (!byPath.has(file.path)) byPath.set(file.path, file);
  }
  return { roots, files: [...byPath.values()] };
}
