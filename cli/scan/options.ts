import { InvalidArgumentError, Option } from 'commander';
import type { Severity } from '../../shared/model/finding.js';

export const FORMATS = ['table', 'json', 'sarif', 'html'] as const;
export const THRESHOLDS = ['critical', 'warning', 'never'] as const;
/** A copy of the model's list, since importing that would load zod even for `--help`. */
const SEVERITIES: Severity[] = ['critical', 'warning', 'info'];

/** Which findings count, for `scan` and `fix` alike. */
export interface GateOptions {
  namespace?: string[];
  baseline?: string;
  disable?: string[];
  minSeverity?: Severity;
  excludeNamespace?: string[];
}

export interface ScanOptions extends GateOptions {
  filename?: string[];
  project?: string[];
  kubeconfig?: string;
  context?: string;
  node?: string[];
  nodePool?: string[];
  probe?: true;
  config?: string;
  cluster?: string;
  plan?: true;
  output: (typeof FORMATS)[number];
  failOn: (typeof THRESHOLDS)[number];
}

function nonEmpty(value: string): string {
  // An unset shell variable must not widen the scan to everything.
  if (value === '') throw new InvalidArgumentError('It must not be empty.');
  return value;
}

export const collect = (value: string, earlier: string[] = []): string[] => [...new Set([...earlier, nonEmpty(value)])];

export const collectCodes = (value: string, earlier: string[] = []): string[] =>
  value.split(',').reduce((codes, code) => collect(code.trim(), codes), earlier);

export const gateOptions = (): Option[] => [
  new Option('-n, --namespace <name>', 'only this namespace; manifests that name none are put in it').argParser(
    collect,
  ),
  new Option('--exclude-namespace <name>', 'leave out the findings in this namespace').argParser(collect),
  new Option('--baseline <file>', 'accept the findings of this earlier scan -o json, unless they got worse').argParser(
    nonEmpty,
  ),
  new Option('--disable <code>', 'leave out the findings with this code').argParser(collectCodes),
  new Option('--min-severity <severity>', 'leave out the findings below this severity').choices(SEVERITIES),
];
