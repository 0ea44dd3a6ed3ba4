import { readdir, stat } from 'node:fs/promises';
import { extname, isAbsolute, join, relative, sep } from 'node:path';
import { unreadableFile } from '../infra/runtime/read-text.js';
import { UsageError } from '../shared/model/failure.js';

export function isWithin(root: string, path: string): boolean {
  const way = relative(root, path);
  return way.split(sep)[0] !== '..' && !isAbsolute(way);
}

/** Any failure of `work` becomes "Cannot read PATH". */
export const reading = <T>(path: string, work: Promise<T>): Promise<T> =>
  work.catch((error: unknown) => {
    throw unreadableFile(path, error);
  });

/** The files to read, each once, and those in a folder that are passed over. A file that is named is always read. */
export async function findFiles(
  paths: string[],
  extensions: string[],
): Promise<{ files: string[]; passedOver: string[] }> {
  const isWanted = (file: string) => extensions.includes(extname(file).toLowerCase());
  const files = new Set<string>();
  const others = new Set<string>();
  for (const path of paths) {
    const inside = await reading(path, filesInside(path));
    if (inside && !inside.some(isWanted)) {
      throw new UsageError(
        `${path} holds no ${new Intl.ListFormat('en-GB', { type: 'disjunction' }).format(extensions)} file.`,
      );
    }
    for (const file of inside ?? [path]) (!inside || isWanted(file) ? files : others).add(file);
  }
  return { files: [...files], passedOver: [...others].filter((file) => !files.has(file)) };
}

const filesInside = async (path: string) => (path !== '-' && (await stat(path)).isDirectory() ? walk(path) : undefined);

/** Never follows a link to a folder, which could lead in a circle. */
async function walk(folder: string): Promise<string[]> {
  const found: string[][] = [];
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    if (entry.name.startsWith('.') || entry.name === 'node_modules') continue;
    const path = join(folder, entry.name);
    if (entry.isDirectory()) found.push(await walk(path));
    else if (entry.isFile() || entry.isSymbolicLink()) found.push([path]);
  }
  return found.flat().sort();
}
