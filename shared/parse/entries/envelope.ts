import { z } from 'zod';
import type { Signal } from '../../model/signal.js';
import { instant, label, maybe, MAX_SIGNALS, projectId, type SignalDraft } from './fields.js';

const origin = z.object({ project: projectId, location: label, cluster: label });

const logEntry = z.object({
  resource: z.object({
    labels: z.object({ project_id: z.unknown(), location: z.unknown(), cluster_name: z.unknown() }),
  }),
  timestamp: maybe(instant),
  receiveTimestamp: maybe(instant),
});

interface Envelope {
  project: unknown;
  location: unknown;
  cluster: unknown;
  time: number | undefined;
}

export function envelopeOf(raw: unknown): Envelope | undefined {
  const entry = logEntry.safeParse(raw).data;
  if (!entry) return undefined;
  const { project_id: project, location, cluster_name: cluster } = entry.resource.labels;
  return { project, location, cluster, time: entry.timestamp ?? entry.receiveTimestamp };
}

export const originOf = (envelope: Envelope | undefined) => envelope && origin.safeParse(envelope).data;

/** Adds the cluster and the time, keeps one signal for each subject, and drops undefined fields. */
export function toSignals(drafts: SignalDraft[], envelope: Envelope | undefined): Signal[] {
  const where = originOf(envelope);
  if (!where) return [];
  const signals = new Map<string, Signal>();
  for (const draft of drafts) {
    if (signals.size === MAX_SIGNALS) break;
    const { kind, node, pod } = draft;
    const signal: Signal = { kind, project: where.project, location: where.location, cluster: where.cluster };
    if (envelope?.time !== undefined) signal.time = envelope.time;
    for (const key in draft) {
      const value: unknown = Reflect.get(draft, key);
      if (value !== undefined) Reflect.set(signal, key, value);
    }
    signals.set([kind, node, pod?.namespace, pod?.name].join('/'), signal);
  }
  return [...signals.values()];
}
