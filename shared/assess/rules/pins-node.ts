import { HELD } from '../../model/marks.js';
import { SAFE_TO_EVICT } from '../../model/well-known.js';
import { askingFirst, change } from '../advice/change.js';
import { templateHolder } from '../advice/replicas.js';
import { isReleased } from '../owners.js';
import { workloadRule } from '../rule.js';

/** It has `safe-to-evict: "false"`, or no controller. Patch, if you so judge: remove the annotation. */
export const pinsNode = workloadRule(
  { code: 'pins-node', title: 'A pod keeps its node from scaling down' },
  (workload, survey) => {
    const { ref, pods, template, controller } = workload;
    const inTemplate = controller?.template.annotations[SAFE_TO_EVICT] === 'false';
    if (inTemplate || pods.some((pod) => pod.annotations[SAFE_TO_EVICT] === 'false' && !HELD.of(pod))) {
      const canPatch = inTemplate && ['Deployment', 'Rollout', 'StatefulSet'].includes(ref.kind);
      const advice = change(
        templateHolder(survey, workload),
        'Remove the annotation, unless an interruption costs more than an idle node.',
        canPatch ? { template: { metadata: { annotations: { [SAFE_TO_EVICT]: null } } } } : undefined,
      );
      return {
        severity: 'info',
        message:
          'safe-to-evict: "false" keeps its nodes from scaling down, though on Standard it does not hold up an upgrade.',
        ...askingFirst(advice, `May a scale-down evict the pods of ${workload.key}?`),
      };
    }
    if (ref.kind !== 'Pod' || !pods[0]?.node || pods.some(isReleased) || SAFE_TO_EVICT in template.annotations)
      return undefined;
    return {
      severity: 'info',
      message: `The autoscaler does not evict a pod without a controller, so node ${pods[0].node} cannot scale down.`,
      fix: `Give it a controller or, if it may be lost, annotate it ${SAFE_TO_EVICT}: "true".`,
    };
  },
);
