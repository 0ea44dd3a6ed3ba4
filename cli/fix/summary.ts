import { patchesOf, type Finding } from '../../shared/model/finding.js';
import { Multimap } from '../../shared/model/multimap.js';
import { keyOf } from '../../shared/model/objects.js';
import { countOf } from '../../shared/model/text.js';
import { printNote } from '../output/terminal.js';
import { codeAndObject } from '../scan/gate/identity.js';
import type { Repair } from './repair.js';

interface Outcome extends Pick<Repair, 'fixed' | 'refused'> {
  written: boolean;
  files: number;
  /** Those with a patch that waits for `--only`. */
  undecided: Finding[];
  /** Those that had a patch, and after the edits have none. A saved cluster's pods stay where they are, for example. */
  lingering: Finding[];
  withoutPatch: number;
  accepted: number;
}

function* lines(outcome: Outcome): Generator<string> {
  const { fixed, refused, written, files, undecided, lingering, withoutPatch, accepted } = outcome;
  const extent = `${countOf(fixed.length, 'finding')} in ${countOf(files, 'file')}`;
  if (fixed.length === 0) yield 'Nothing was changed.';
  else yield written ? `Fixed ${extent}:` : `With --write, this fixes ${extent}:`;
  for (const finding of fixed) yield `  ${codeAndObject(finding)}`;
  if (fixed.flatMap(patchesOf).some(({ type }) => type === 'create'))
    yield 'Check that no budget outside these files selects the pods of a new one: two budgets break an eviction.';

  if (refused.length > 0) yield 'Refused, to be fixed by hand:';
  for (const { finding, reason } of refused) yield `  ${codeAndObject(finding)}: ${reason}.`;

  for (const [code, findings] of Multimap.of(undecided, ({ code }) => code)) {
    yield `Yours to decide, and applied only with --only ${code}:`;
    for (const { object, needsJudgement = '' } of findings) yield `  ${keyOf(object)}: ${needsJudgement}`;
  }
  if (lingering.length > 0) yield 'Still there after these edits:';
  for (const finding of lingering) yield `  ${codeAndObject(finding)}: ${finding.fix}`;
  if (withoutPatch > 0) yield `No patch for ${countOf(withoutPatch, 'finding')}: see drainguard scan.`;
  if (accepted > 0) yield `Accepted, so left alone: ${countOf(accepted, 'finding')}.`;
}

export const printSummary = (outcome: Outcome): void => [...lines(outcome)].forEach(printNote);
