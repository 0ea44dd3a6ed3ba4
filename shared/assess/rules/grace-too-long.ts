// Google's pages disagree about a scale-down. This follows the autoscaler's, which says an hour, and not the one on
// extended run time, which says ten minutes.
import { RESOURCE_ADJUSTMENT } from '../../model/annotations.js';
import { isAutopilotNode } from '../node-traits.js';
import { workloadRule } from '../rule.js';

/** In an upgrade and in a scale-down alike. */
const STANDARD_SECONDS = 3600;
const AUTOPILOT_SECONDS = 600;

/** `terminationGracePeriodSeconds` is over 3600, or over 600 on Autopilot. */
export const graceTooLong = workloadRule(
  { code: 'grace-too-long', title: 'A pod needs longer to stop than GKE waits' },
  ({ template, controller, pods }, survey) => {
    const { graceSeconds } = template.spec;
    if (graceSeconds <= AUTOPILOT_SECONDS) return undefined;
    const onAutopilot =
      controller?.annotations[RESOURCE_ADJUSTMENT] !== undefined ||
      pods.flatMap(({ node = '' }) => survey.node(node) ?? []).some(isAutopilotNode);
    const limit = onAutopilot ? AUTOPILOT_SECONDS : STANDARD_SECONDS;
    if (graceSeconds <= limit) return undefined;
    return {
      severity: 'warning',
      message: `It asks for ${graceSeconds} s to stop, but GKE waits at most ${limit} s ${onAutopilot ? 'on Autopilot' : 'in an upgrade or a scale-down'}.`,
      fix: `Make it stop, or save its work, within ${limit} s, then lower terminationGracePeriodSeconds to match.`,
    };
  },
);
