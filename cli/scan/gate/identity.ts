import type { Finding } from '../../../shared/model/finding.js';
import { keyOf, type ObjectRef } from '../../../shared/model/objects.js';

/** People choose these names, so two that differ are two objects. */
const NAMED_BY_PEOPLE = new Set([
  'CronJob',
  'DaemonSet',
  'Deployment',
  'PodDisruptionBudget',
  'Rollout',
  'Service',
  'StatefulSet',
]);

/** What Kubernetes adds to a name: a random suffix or a template's hash, both without vowels, or a CronJob's minute. */
const GENERATED = /-(?:[bcdfghjklmnpqrstvwxz24-9]{5,10}|\d{8,})(?=-|$)/g;

/** The object of a finding, without what changes from one scan to the next. */
export function lastingObject({ code, object }: Pick<Finding, 'code' | 'object'>): ObjectRef {
  // Any pod of the namespace may be the one that was tried.
  if (code === 'eviction-path-broken') return { ...object, name: '*' };
  return NAMED_BY_PEOPLE.has(object.kind) ? object : { ...object, name: object.name.replace(GENERATED, '-*') };
}

export const codeAndObject = ({ code, object }: Pick<Finding, 'code' | 'object'>): string => `${code} ${keyOf(object)}`;

/** The same in every scan: it holds no file, line, wording or generated part of a name. */
export const identityOf = (finding: Pick<Finding, 'code' | 'object'>): string =>
  codeAndObject({ code: finding.code, object: lastingObject(finding) });
