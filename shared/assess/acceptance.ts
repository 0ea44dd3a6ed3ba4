// The annotation by which an object, its pod template or its namespace accepts findings.
import { ACCEPT } from '../model/annotations.js';
import { keyOf, type Labels, type Meta, type ObjectRef } from '../model/objects.js';
import { ALL_RESOURCES } from '../model/resources.js';
import { memo } from './memo.js';
import type { Survey } from './survey.js';

export const acceptedCodes = (holder: { annotations: Labels } | undefined): string[] =>
  holder?.annotations[ACCEPT]?.match(/[^\s,]+/g) ?? [];

const customResources = memo(
  ({ snapshot }: Survey) => new Map(snapshot.customResources?.map((one) => [keyOf(one), one])),
);

/** Unlike `survey.object`, this also finds custom resources. */
export const objectAt = (survey: Survey, ref: ObjectRef): Meta | undefined =>
  survey.object(ref) ?? customResources(survey).get(keyOf(ref));

const hasAcceptances = memo(({ snapshot, workloads }: Survey) =>
  [
    ...ALL_RESOURCES.map((resource) => snapshot[resource]),
    snapshot.customResources ?? [],
    workloads.map(({ template }) => template),
  ].some((holders) => holders.some(({ annotations }) => ACCEPT in annotations)),
);

export const isAccepted = (survey: Survey, code: string, ref: ObjectRef): boolean =>
  hasAcceptances(survey) &&
  [
    objectAt(survey, ref),
    survey.workload(keyOf(ref))?.template,
    survey.find('namespaces', '', ref.namespace ?? ''),
  ].some((holder) => acceptedCodes(holder).includes(code));
