import { UsageError } from '../../shared/model/failure.js';
import type { Finding } from '../../shared/model/finding.js';
import { printNote, styles } from '../output/terminal.js';
import { checkCodes } from '../scan/gate/codes.js';
import { openGate } from '../scan/gate/gate.js';
import { codeAndObject } from '../scan/gate/identity.js';
import type { GateOptions } from '../scan/options.js';
import { describeProblem, printProblems } from '../scan/output/words.js';
import { withProgress } from '../scan/progress.js';
import { baseOf, diffOf, forTerminal } from './diff.js';
import { readTree, type File, type Tree } from './files.js';
import { judge, type Judged } from './judge.js';
import { repair } from './repair.js';
import { printSummary } from './summary.js';
import { writeFiles } from './write.js';

export interface FixOptions extends GateOptions {
  filename: string[];
  write?: true;
  only?: string[];
}

/** Many repositories keep an encrypted Secret beside their manifests, and that must not fail the run. */
const mayHoldWorkloads = ({ text }: File) => /\b(containers|selector|scaleTargetRef)\b/.test(text);

function withBrokenFilesRefused(judged: Judged): Judged {
  const broken = new Set(judged.problems.map(({ file }) => file));
  const files = judged.tree.files.map((file) =>
    broken.has(file.name) ? { ...file, refusal: file.refusal ?? 'not all of it could be judged', unsound: true } : file,
  );
  return { ...judged, tree: { ...judged.tree, files } };
}

function printDiff(tree: Tree, changed: File[]): void {
  const base = baseOf(tree);
  const diff = diffOf(changed, base);
  process.stdout.write(process.stdout.isTTY ? forTerminal(diff, styles) : diff);
  if (changed.length > 0 && base !== process.cwd()) printNote(`The diff's paths are relative to ${base}.`);
}

/** Prints the diff or makes the edits, and returns the exit status. */
export async function fix(options: FixOptions): Promise<number> {
  const { only, namespace: namespaces, write = false } = options;
  checkCodes('--only', only);
  const gate = await openGate(options);
  const tree = await readTree(options.filename);
  const opaque = tree.files.filter((file) => file.opaque);
  for (const { name, refusal = '' } of opaque) printNote(`${name} is not edited: ${refusal}.`);
  if (opaque.length === tree.files.length) return 2;

  const judgeTree = (edited: Tree) => withProgress((progress) => judge(edited, namespaces, progress));
  const before = withBrokenFilesRefused(await judgeTree(tree));
  const [misspelt] = gate.problemsIn(before.survey.snapshot);
  if (misspelt) throw new UsageError(describeProblem(misspelt));
  const problems = before.problems.filter(({ file }) => !opaque.some(({ name }) => name === file));
  printProblems(problems);

  const sift = (all: Finding[]) => gate.sift(all.filter(({ code }) => !only || only.includes(code)));
  const isDecided = ({ needsJudgement }: Finding) => only !== undefined || needsJudgement === undefined;
  const { after, fixed, refused } = await repair(before, {
    judge: judgeTree,
    choose: (all) => sift(all).findings.filter((finding) => finding.patch && isDecided(finding)),
  });

  const asRead = new Map(tree.files.map(({ path, text }) => [path, text]));
  const changed = after.tree.files.filter(({ path, text }) => text !== asRead.get(path));
  if (write) writeFiles(changed);
  else printDiff(after.tree, changed);

  const { findings, accepted } = sift(after.findings);
  const undecided = findings.filter((finding) => finding.patch && !isDecided(finding));
  const hadPatch = new Set(before.findings.filter(({ patch }) => patch).map(codeAndObject));
  const unpatchable = findings.filter(({ patch }) => !patch);
  const lingering = unpatchable.filter((finding) => hadPatch.has(codeAndObject(finding)));
  const withoutPatch = unpatchable.length - lingering.length;
  printSummary({ fixed, refused, undecided, lingering, withoutPatch, accepted, written: write, files: changed.length });
  return refused.length > 0 || problems.length > 0 || opaque.some(mayHoldWorkloads) ? 2 : 0;
}
