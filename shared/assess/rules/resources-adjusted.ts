import { z } from 'zod';
import { RESOURCE_ADJUSTMENT } from '../../model/annotations.js';
import { jsonText } from '../../model/json.js';
import type { Resources } from '../../model/objects.js';
import { describeQuantity, quantities } from '../../model/quantity.js';
import { listOf } from '../../model/text.js';
import { workloadRule } from '../rule.js';

const container = z.object({ name: z.string(), requests: quantities.default({}), limits: quantities.default({}) });
const containers = z
  .object({ initContainers: z.array(container).default([]), containers: z.array(container).default([]) })
  .transform((pod) => [...pod.containers, ...pod.initContainers]);
const adjustment = jsonText.pipe(z.object({ input: containers, output: containers }));

// Autopilot adds ephemeral storage to nearly every pod, which is not worth a finding.
const describe = (resources: Resources = {}): string =>
  ['cpu', 'memory']
    .flatMap((name) => (resources[name] === undefined ? [] : `${describeQuantity(name, resources[name])} ${name}`))
    .join(' and ') || 'none';

export const resourcesAdjusted = workloadRule(
  { code: 'resources-adjusted', title: 'Autopilot changed requests or limits' },
  ({ controller, pods }) => {
    const written = [controller, pods[0]].map((one) => one?.annotations[RESOURCE_ADJUSTMENT]).find(Boolean);
    if (!written) return undefined;
    const { input = [], output = [] } = adjustment.safeParse(written).data ?? {};
    const changes = output.flatMap((after) =>
      (['requests', 'limits'] as const).flatMap((field) => {
        const [from, to] = [describe(input.find(({ name }) => name === after.name)?.[field]), describe(after[field])];
        return from === to ? [] : [`the ${field} of ${after.name} from ${from} to ${to}`];
      }),
    );
    if (changes.length === 0) return undefined;
    return {
      severity: 'info',
      message: `Autopilot changed ${listOf(changes, 4)}.`,
      fix: 'Request what it needs to start and to serve: without bursting, Autopilot sets limits equal to requests.',
    };
  },
);
