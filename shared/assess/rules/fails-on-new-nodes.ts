import { countOf, listOf } from '../../model/text.js';
import { failureReason, podsFailingOnNewNodes } from '../health.js';
import { workloadRule } from '../rule.js';

/** The same revision serves on older ones. */
export const failsOnNewNodes = workloadRule(
  {
    code: 'fails-on-new-nodes',
    title: 'Pods fail only on upgraded nodes',
    needs: ['nodes'],
    counts: 'unless-gke-manages-it',
  },
  (workload, survey, { isUpgraded }) => {
    const failing = podsFailingOnNewNodes(survey, workload, isUpgraded);
    const [first] = failing;
    if (!first) return undefined;
    const version = survey.node(first.node ?? '')?.version ?? '';
    return {
      severity: 'critical',
      message: `On nodes at ${version} it has ${countOf(failing.length, 'failing pod')} (${failureReason(first) ?? 'not Ready'}) and none Ready, while the same revision serves on older nodes.`,
      fix: `Read the logs and events of ${listOf(failing.map(({ name }) => name))} before another node is upgraded.`,
    };
  },
);
