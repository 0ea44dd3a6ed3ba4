import { acceptedCodes } from '../../../shared/assess/acceptance.js';
import { RULES } from '../../../shared/assess/rules/index.js';
import { ACCEPT } from '../../../shared/model/annotations.js';
import { UsageError } from '../../../shared/model/failure.js';
import { keyOf, type Meta, type PodTemplate } from '../../../shared/model/objects.js';
import { ALL_RESOURCES } from '../../../shared/model/resources.js';
import type { Snapshot } from '../../../shared/model/snapshot.js';
import { clip } from '../../../shared/model/text.js';
import type { Problem } from '../../../shared/parse/manifests.js';
import { pathInCluster } from '../output/words.js';

const CODES: string[] = RULES.map(({ code }) => code);

const unknownAmong = (codes: string[]) => codes.find((code) => !CODES.includes(code));

export function checkCodes(flag: string, codes: string[] = []): void {
  const unknown = unknownAmong(codes);
  if (unknown !== undefined)
    throw new UsageError(
      `${flag}: no finding has the code "${unknown}". The codes are: ${CODES.toSorted().join(', ')}.`,
    );
}

/** A misspelt code accepts nothing, though its author believes that it does. */
export function misspeltAcceptances(snapshot: Snapshot, inScope: (object: Meta) => boolean): Problem[] {
  const accepting = (objects: (Meta & { template?: PodTemplate })[]) =>
    objects.filter(({ annotations, template }) => ACCEPT in annotations || template?.annotations[ACCEPT]);
  return ALL_RESOURCES.flatMap((resource) => accepting(snapshot[resource])).flatMap((object) => {
    const unknown = unknownAmong([object, object.template].flatMap(acceptedCodes));
    // A ReplicaSet copies its Deployment's annotations, and an old one keeps them after they are corrected.
    if (unknown === undefined || object.owners.length > 0 || !inScope(object)) return [];
    const message = `${ACCEPT} on ${keyOf(object)}: no finding has the code "${clip(unknown, 60)}"`;
    return [{ ...(object.source ?? { file: pathInCluster(object), line: 1 }), message }];
  });
}
