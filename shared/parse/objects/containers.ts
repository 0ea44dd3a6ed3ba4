import { z } from 'zod';
import type { Container, Resources } from '../../model/objects.js';
import { addResources } from '../../model/quantity.js';
import { amounts, block, count, list, optional, text, withDefault } from './fields.js';

export const resources = block({ requests: amounts, limits: amounts });

const hook = z.object({
  sleep: optional(z.object({ seconds: count })),
  exec: optional(z.object({ command: list(z.coerce.string()) })),
});

export const container = z.object({
  name: text,
  image: z.unknown().optional(),
  restartPolicy: text,
  resources,
  ports: list(z.object({ containerPort: optional(count), hostPort: optional(count), hostIP: text, protocol: text })),
  readinessProbe: optional(z.object({})),
  startupProbe: optional(
    z
      .object({
        initialDelaySeconds: withDefault(count, 0),
        periodSeconds: withDefault(count, 10),
        failureThreshold: withDefault(count, 3),
      })
      .transform((probe) => probe.initialDelaySeconds + probe.periodSeconds * probe.failureThreshold),
  ),
  lifecycle: optional(z.object({ preStop: optional(hook) })),
});
type Written = z.output<typeof container>;

export const isSidecar = ({ restartPolicy }: Written): boolean => restartPolicy === 'Always';

function preStopSeconds(preStop: z.output<typeof hook> | undefined): Container['preStopSeconds'] {
  if (!preStop) return 0;
  if (preStop.sleep) return preStop.sleep.seconds;
  const command = preStop.exec?.command.join(' ') ?? '';
  const [, amount, unit] = /\bsleep (\d+(?:\.\d+)?)([sm]?)\b/.exec(command) ?? [];
  // A sleep inside a loop says nothing about how long the hook takes.
  if (amount === undefined || /\b(while|until|for)\b/.test(command)) return 'unknown';
  return Number(amount) * (unit === 'm' ? 60 : 1);
}

export const containerOf = (written: Written): Container => ({
  name: written.name,
  sidecar: isSidecar(written),
  hasImage: Boolean(written.image),
  hasPorts: written.ports.length > 0,
  hasReadinessProbe: written.readinessProbe !== undefined,
  startUpSeconds: written.startupProbe ?? 0,
  preStopSeconds: preStopSeconds(written.lifecycle?.preStop),
});

/** The peak over the pod's life: each init container runs alone, but for the sidecars that started before it. */
export function peakOf(init: Written[], main: Written[], field: 'requests' | 'limits'): Resources {
  // A request that is left out defaults to the limit.
  const own = ({ resources }: Written): Resources => Object.assign({}, resources.limits, resources[field]);
  if (init.length === 0) return addResources(main.map(own));
  let sidecars: Resources = {};
  const phases = init.map((written) => {
    const phase = addResources([sidecars, own(written)]);
    if (isSidecar(written)) sidecars = phase;
    return phase;
  });
  return addResources([...phases, addResources([sidecars, ...main.map(own)])], Math.max);
}
