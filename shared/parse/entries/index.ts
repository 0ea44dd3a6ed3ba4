import { isRecord } from '../../model/is-record.js';
import type { Signal } from '../../model/signal.js';
import { readAutoscalerEntry } from './autoscaler.js';
import { envelopeOf, toSignals } from './envelope.js';
import type { SignalDraft } from './fields.js';
import { readGkeAudit } from './gke-audit.js';
import { readKubernetesAudit } from './kubernetes-audit.js';
import { readNodeEvent } from './node-event.js';
import { readNotificationEntry, readTopicMessage } from './notification.js';
import { textAt } from './peek.js';

/** The signals in a LogEntry, or in a message of GKE's own notification topic. Anything else has none. */
export function parseEntry(raw: unknown): Signal[] {
  if (textAt(raw, 'attributes', 'type_url')) return readTopicMessage(raw);
  if (textAt(raw, 'jsonPayload', '@type') && mayBeFrom(raw, /\.com(%2F|\/)notifications$/i)) {
    return readNotificationEntry(raw);
  }
  const drafts = draftsIn(raw);
  return drafts.length === 0 ? [] : toSignals(drafts, envelopeOf(raw));
}

function draftsIn(raw: unknown): SignalDraft[] {
  const method = textAt(raw, 'protoPayload', 'methodName');
  if (method.startsWith('io.k8s.')) return readKubernetesAudit(method, raw);
  if (method.startsWith('google.container.')) return readGkeAudit(raw);
  const reason = textAt(raw, 'jsonPayload', 'reason');
  if (reason) return mayBeFrom(raw, /\/logs\/events$/) ? readNodeEvent(reason, raw) : [];
  return mayBeFrom(raw, /cluster-autoscaler-visibility$/) ? readAutoscalerEntry(raw) : [];
}

/** Any container can print JSON that looks like GKE's, but it cannot choose its log. An entry with no log name comes from a trimmed export. */
const mayBeFrom = (raw: unknown, log: RegExp): boolean =>
  isRecord(raw) && (typeof raw.logName !== 'string' || log.test(raw.logName));
