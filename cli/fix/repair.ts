import { isAtLeast } from '../../shared/assess/severity.js';
import { patchesOf, type Finding } from '../../shared/model/finding.js';
import { Multimap } from '../../shared/model/multimap.js';
import { keyOf } from '../../shared/model/objects.js';
import { codeAndObject } from '../scan/gate/identity.js';
import { catalogueOf, definitionsOf } from './catalogue.js';
import type { File, Tree } from './files.js';
import type { Judged } from './judge.js';
import { unlessRefused } from './refusal.js';
import { applyEdits } from './source/draft.js';
import { stepsFor, type Step } from './steps.js';

interface Job {
  judge: (tree: Tree) => Promise<Judged>;
  /** The findings to fix, of all that there are. */
  choose: (findings: Finding[]) => Finding[];
}

export interface Repair {
  after: Judged;
  fixed: Finding[];
  refused: { finding: Finding; reason: string }[];
}

type Refuse = (finding: Finding, reason: string) => void;

/** All of a finding's patches, or none. */
function planSteps({ tree, survey, namespaceIn }: Judged, findings: Finding[], refuse: Refuse) {
  const surroundings = { tree, survey, catalogue: catalogueOf(tree.files, namespaceIn) };
  const planned = new Map<Finding, Step[]>();
  const [created, taken] = [new Set<string>(), new Set<string>()];
  for (const finding of findings) {
    const patches = patchesOf(finding).filter(({ type, target }) => type !== 'create' || !created.has(keyOf(target)));
    const steps = unlessRefused(
      () => patches.flatMap((patch) => stepsFor(surroundings, patch, taken)),
      (reason) => refuse(finding, reason),
    );
    if (!steps) continue;
    planned.set(finding, steps);
    for (const { target } of patches) created.add(keyOf(target));
    for (const { file } of steps) taken.add(file.path);
  }
  return planned;
}

function edited(tree: Tree, planned: Map<Finding, Step[]>, refuse: Refuse): Tree {
  const steps = [...planned].flatMap(([finding, own]) => own.map((step) => ({ ...step, finding })));
  const byFile = Multimap.of(steps, ({ file }) => file);
  function edit(file: File): File {
    const edits = byFile.all(file).flatMap(({ edit }) => edit ?? []);
    if (edits.length === 0) return file;
    const text = unlessRefused(
      () => applyEdits(file.text, definitionsOf(file), edits),
      (reason) => byFile.all(file).forEach(({ finding }) => refuse(finding, `${file.name}: ${reason}`)),
    );
    return { ...file, text: text ?? file.text };
  }
  return { ...tree, files: [...new Set([...tree.files, ...byFile.keys()])].map(edit) };
}

/** `assess` proved the patches safe when all are applied. Here only some may have been, so they are checked again. */
function refuseFailures(before: Judged, after: Judged, applied: Finding[], refuse: Refuse): void {
  const then = new Map(before.findings.map((finding) => [codeAndObject(finding), finding.severity]));
  const now = new Set(after.findings.map(codeAndObject));
  const arisen = Multimap.of(
    after.findings.filter((finding) => then.get(codeAndObject(finding)) !== finding.severity),
    ({ object }) => keyOf(object),
  );
  const [problem] = after.problems.length > before.problems.length ? after.problems.slice(-1) : [];
  for (const finding of applied) {
    const touched = [finding.object, ...patchesOf(finding).map(({ target }) => target)];
    const worse = touched
      .flatMap((object) => arisen.all(keyOf(object)))
      .find((other) => !isAtLeast(finding.severity, other.severity));
    if (problem) refuse(finding, `the edited files could not be judged: ${problem.message}`);
    else if (now.has(codeAndObject(finding))) refuse(finding, 'its patch alone would not end it');
    else if (worse) refuse(finding, `its patch alone would cause ${codeAndObject(worse)}`);
  }
}

/** Edits in memory and judges again until nothing is left to try, so that a second run finds nothing to do. */
export async function repair(start: Judged, { judge, choose }: Job): Promise<Repair> {
  const fixed = new Map<string, Finding>();
  const reasons = new Map<string, string>();
  const refuse: Refuse = (finding, reason) => {
    if (!reasons.has(codeAndObject(finding))) reasons.set(codeAndObject(finding), reason);
  };

  let current = start;
  for (;;) {
    const untried = choose(current.findings).filter(
      (finding) => !fixed.has(codeAndObject(finding)) && !reasons.has(codeAndObject(finding)),
    );
    const planned = planSteps(current, untried, refuse);
    if (planned.size === 0) break;
    const refusals = reasons.size;
    const tree = edited(current.tree, planned, refuse);
    if (reasons.size > refusals) continue;
    const next = await judge(tree);
    refuseFailures(current, next, [...planned.keys()], refuse);
    if (reasons.size > refusals) continue;
    for (const finding of planned.keys()) fixed.set(codeAndObject(finding), finding);
    // A fix that was refused may work now that the files have changed.
    reasons.clear();
    current = next;
  }

  const left = new Set(current.findings.map(codeAndObject));
  return {
    after: current,
    fixed: [...fixed.values()].filter((finding) => !left.has(codeAndObject(finding))),
    refused: choose(current.findings).map((finding) => ({
      finding,
      reason: reasons.get(codeAndObject(finding)) ?? 'another fix brought it back',
    })),
  };
}
