import { refOf } from '../../model/objects.js';
import type { Workload } from '../../model/snapshot.js';
import { listOf } from '../../model/text.js';
import { SAFE_TO_EVICT, SAFE_TO_EVICT_VOLUMES } from '../../model/well-known.js';
import { isAccepted } from '../acceptance.js';
import { judgedWorkloads, rule, sourceOf, workloadRule, type Circumstances, type Occurrence } from '../rule.js';
import type { Survey } from '../survey.js';
import { looksLikeScratch, nodeBoundClaim } from '../volumes.js';

const HEADING = { code: 'local-data', title: 'Data stays behind on the node' } as const;
const KEEP_IT = 'Keep what matters on a persistent volume.';

/** Those that the pod does not declare disposable, with the ones that look like scratch space last. */
function volumesOfType({ template: { annotations, spec } }: Workload, wanted: 'emptyDir' | 'hostPath'): string[] {
  if (spec.localVolumes.length === 0 || annotations[SAFE_TO_EVICT] === 'true') return [];
  const disposable = annotations[SAFE_TO_EVICT_VOLUMES]?.split(',') ?? [];
  return spec.localVolumes
    .flatMap(({ name, type }) => (type === wanted && !disposable.includes(name) ? name : []))
    .sort((a, b) => Number(looksLikeScratch(a)) - Number(looksLikeScratch(b)));
}

const hasVolumes = ({ spec }: Workload['template']) => spec.claims.length + spec.localVolumes.length > 0;

const onNodeDisk = workloadRule({ ...HEADING, counts: 'unless-gke-manages-it' }, (workload, survey) => {
  const { pods, template, ref } = workload;
  if (!hasVolumes(template) && !pods.some(hasVolumes)) return undefined;
  const [claim] = (pods.length > 0 ? pods : [{ ...template, namespace: ref.namespace }]).flatMap(
    (pod) => nodeBoundClaim(survey, pod) ?? [],
  );
  if (claim) {
    return {
      severity: 'critical',
      message: `The volume of claim ${claim} exists only on one node: its pod cannot start elsewhere, and the data goes with the node.`,
      fix: 'Move the data to a persistent disk, or make sure that it can be rebuilt from a replica or a backup.',
    };
  }
  const paths = volumesOfType(workload, 'hostPath');
  if (paths.length === 0) return undefined;
  return { severity: 'info', message: `An eviction leaves behind what is in hostPath ${listOf(paths)}.`, fix: KEEP_IT };
});

/** Nearly every emptyDir is scratch space, so all of them share one finding. */
function emptyDirs(survey: Survey, { inScope }: Circumstances): Occurrence[] {
  const users = judgedWorkloads(survey)
    .filter(({ ref, template }) => template.spec.localVolumes.length > 0 && inScope(ref))
    .map((workload) => ({ workload, volumes: volumesOfType(workload, 'emptyDir') }))
    .filter(({ workload, volumes }) => volumes.length > 0 && !isAccepted(survey, HEADING.code, workload.ref))
    .sort((a, b) => Number(a.volumes.every(looksLikeScratch)) - Number(b.volumes.every(looksLikeScratch)));
  const [first, second] = users;
  if (!first) return [];
  const { ref, controller, pods } = first.workload;
  const namespace = users.every(({ workload }) => workload.ref.namespace === ref.namespace) ? ref.namespace : undefined;
  const examples = users.map(({ workload, volumes }) => `${volumes[0] ?? ''} of ${workload.ref.name}`);
  return [
    {
      severity: 'info',
      object: second ? refOf({ kind: 'Pod', namespace, name: '*' }) : ref,
      message: second
        ? `An eviction empties the emptyDir volumes of ${users.length} workloads: ${listOf(examples)}.`
        : `An eviction loses what is in emptyDir ${listOf(first.volumes)}.`,
      fix: `None, if that is scratch space. ${KEEP_IT}`,
      ...sourceOf(controller ?? pods[0]),
    },
  ];
}

/** A persistent volume that exists only there is critical; a `hostPath` or an `emptyDir` is info. */
export const localData = rule(HEADING, (survey, circumstances) => [
  ...onNodeDisk.check(survey, circumstances),
  ...emptyDirs(survey, circumstances),
]);
