import { SEVERITIES, type Severity } from '../model/finding.js';

export const isAtLeast = (severity: Severity, other: Severity): boolean =>
  SEVERITIES.indexOf(severity) <= SEVERITIES.indexOf(other);
