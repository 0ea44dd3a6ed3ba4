// Joins the files into one set of objects, and sets apart those whose final form the files do not show.
import { isDeepStrictEqual } from 'node:util';
import { labelIndex } from '../../shared/assess/label-index.js';
import { Multimap } from '../../shared/model/multimap.js';
import {
  keyOf,
  refOf,
  type Budget,
  type Controller,
  type CustomResource,
  type Meta,
  type Objects,
  type Resource,
} from '../../shared/model/objects.js';
import { ALL_RESOURCES } from '../../shared/model/resources.js';
import { selectorKeys } from '../../shared/model/selector.js';
import { emptyLists, type Doubt, type ObjectLists } from '../../shared/model/snapshot.js';
import type { Problem } from '../../shared/parse/manifests.js';
import { BUILD_FIRST, findOverlays, type ManifestFile } from './kustomize.js';

interface Merged {
  lists: ObjectLists;
  others: CustomResource[];
  problems: Problem[];
  doubts: Doubt[];
  /** Workloads too bare to be anything but a patch, whose base is not in the files. */
  fragments: Meta[];
}

/** These kinds can only add findings, so leaving out an object whose final form is unknown causes no false one. */
const DROPPED_IN_DOUBT = new Set<Resource>([
  'services',
  'ingresses',
  'mutatingWebhooks',
  'validatingWebhooks',
  'endpointSlices',
]);
const NEED_A_SELECTOR = new Set(['Deployment', 'StatefulSet', 'DaemonSet', 'Rollout']);

const ANY_WORKLOAD: Doubt = { kind: 'Deployment', name: '' };
const ANY_BUDGET: Doubt = { kind: 'PodDisruptionBudget', name: '' };

type Known = Objects[Resource];
const isController = (object: Known): object is Controller => 'template' in object;

/** A workload without a selector can only be a patch. It is still judged if it has containers, and an image or replicas. */
function isFragment(object: Known): boolean {
  if (!isController(object) || !NEED_A_SELECTOR.has(object.kind) || object.selector || object.templateFrom)
    return false;
  const { containers } = object.template.spec;
  return containers.length === 0 || (object.replicas === 1 && !containers.some(({ hasImage }) => hasImage));
}

const doubtAbout = (object: Known): Doubt => ({
  ...refOf(object),
  ...(isController(object) && !isFragment(object) && { podLabels: object.template.labels }),
  ...('minAvailable' in object && { selector: object.selector }),
  ...('target' in object && { target: object.target }),
});

const placeOf = ({ source }: Meta) => source ?? { file: '', line: 1 };
const notJudged = (object: Meta, why: string): Problem => ({
  ...placeOf(object),
  message: `${keyOf(object)} was not judged, since ${why}`,
});

const isSame = (a: Meta, b: Meta) => isDeepStrictEqual({ ...a, source: undefined }, { ...b, source: undefined });

function definedAgain(later: Meta): string {
  const { file, line } = placeOf(later);
  return `${file}:${line} defines it again in another way. Scan one environment at a time, and build kustomize overlays first`;
}

/** A Rollout's `workloadRef` may name an object that is not in the files. */
function withoutTemplate({ rollouts, deployments, replicaSets }: ObjectLists): Controller[] {
  const lenders = new Set(rollouts.length > 0 ? [...deployments, ...replicaSets].map(keyOf) : []);
  return rollouts.filter(
    ({ templateFrom, namespace }) => templateFrom && !lenders.has(keyOf({ ...templateFrom, namespace })),
  );
}

function overNoTemplate({ budgets, deployments, statefulSets, rollouts, daemonSets }: ObjectLists): Budget[] {
  const matching = labelIndex(
    [deployments, statefulSets, rollouts, daemonSets].flat(),
    ({ template }) => template.labels,
  );
  return budgets.filter((budget) => !matching(budget.selector).some(({ namespace }) => namespace === budget.namespace));
}

export function merge(files: ManifestFile[]): Merged {
  const { whole, patcherOf, labellerOf, unread } = findOverlays(files);
  const problems = [...whole.flatMap((one) => one.problems), ...unread];
  const doubts = whole.flatMap(({ refused }) => refused);
  // A document that is not even YAML may have been any workload, and an unread base may hold anything.
  if (problems.length > doubts.length) doubts.push(ANY_WORKLOAD);
  if (unread.length > 0) doubts.push(ANY_BUDGET);
  const fragments: Meta[] = [];

  function isPatched(object: Meta): boolean {
    const patcher = patcherOf(object);
    if (patcher) problems.push(notJudged(object, `${patcher} patches it. ${BUILD_FIRST}`));
    return patcher !== undefined;
  }

  function gather<R extends Resource>(resource: R, into: ObjectLists[R][number][]): void {
    const all = whole.flatMap(({ lists }): ObjectLists[R][number][] => lists[resource]);
    for (const versions of Multimap.of(all, keyOf).values()) {
      const first = versions[0];
      if (!first) continue;
      const rival = versions.find((version) => version !== first && !isSame(first, version));
      const kept = versions.findLast((version) => !isFragment(version));
      if (rival) problems.push(notJudged(first, definedAgain(rival)));
      else if (!kept) fragments.push(first);
      const isInDoubt = rival !== undefined || !kept || isPatched(first);
      if (isInDoubt) for (const version of versions) doubts.push(doubtAbout(version));
      if (kept && !(isInDoubt && DROPPED_IN_DOUBT.has(resource))) into.push(kept);
    }
  }
  const lists = emptyLists();
  for (const resource of ALL_RESOURCES) gather(resource, lists[resource]);

  for (const rollout of withoutTemplate(lists)) {
    problems.push(
      notJudged(rollout, `its template is in ${rollout.templateFrom?.name ?? ''}, which is not in these files`),
    );
    doubts.push({ ...refOf(rollout), podLabels: rollout.selector?.matchLabels });
  }
  for (const budget of labellerOf.size > 0 ? overNoTemplate(lists) : []) {
    const labeller = selectorKeys(budget.selector)
      .map((key) => labellerOf.get(key))
      .find(Boolean);
    if (!labeller) continue;
    problems.push(notJudged(budget, `it selects by a label that ${labeller} adds. ${BUILD_FIRST}`));
    doubts.push(refOf(budget));
  }
  const others = whole
    .flatMap((one) => one.others)
    .map((other) => (other.store && isPatched(other) ? { ...other, store: undefined } : other));
  return { lists, others, problems, doubts, fragments };
}
