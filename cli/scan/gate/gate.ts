import { isAtLeast } from '../../../shared/assess/severity.js';
import { UsageError } from '../../../shared/model/failure.js';
import type { Finding } from '../../../shared/model/finding.js';
import type { ObjectRef } from '../../../shared/model/objects.js';
import { covers, type Snapshot } from '../../../shared/model/snapshot.js';
import { countOf, listOf } from '../../../shared/model/text.js';
import type { Problem } from '../../../shared/parse/manifests.js';
import type { GateOptions } from '../options.js';
import { acceptedBy, readBaseline, unmatched, type Baseline } from './baseline.js';
import { checkCodes, misspeltAcceptances } from './codes.js';
import { codeAndObject } from './identity.js';

/** Decides which findings count. */
export interface Gate {
  /** For one cluster of a fleet, whose baseline names the cluster of each finding. */
  within: (cluster: string) => Gate;
  inScope: (object: ObjectRef) => boolean;
  problemsIn: (snapshot: Snapshot) => Problem[];
  notesOn: (findings: Finding[]) => string[];
  sift: (findings: Finding[]) => { findings: Finding[]; accepted: number };
}

function checkNamespaces(flag: string, names: string[] = []): void {
  const invalid = names.find((name) => !/^[a-z0-9][a-z0-9-]{0,62}$/.test(name));
  if (invalid) throw new UsageError(`"${invalid}" is not the name of a namespace. Repeat ${flag} to name several.`);
}

/** Checks the options, so that a mistake is told before anything is scanned. */
export async function openGate(options: GateOptions): Promise<Gate> {
  const { disable = [], excludeNamespace = [] } = options;
  checkNamespaces('-n', options.namespace);
  checkNamespaces('--exclude-namespace', excludeNamespace);
  checkCodes('--disable', disable);
  const baseline = options.baseline === undefined ? [] : await readBaseline(options.baseline);
  checkCodes(
    '--baseline',
    baseline.map(({ code }) => code),
  );
  return gateOf(options, baseline);
}

function gateOf(options: GateOptions, baseline: Baseline): Gate {
  const { disable = [], excludeNamespace = [], minSeverity = 'info' } = options;
  const namespaceOf = ({ kind, namespace = '', name }: ObjectRef) => (kind === 'Namespace' ? name : namespace);
  const inScope = (object: ObjectRef) => !excludeNamespace.includes(namespaceOf(object));
  const wasAsked = (object: ObjectRef) => options.namespace?.includes(namespaceOf(object)) ?? true;
  // This finding says why the exit status is 2, so it is never filtered by severity or accepted.
  const isNotChecked = ({ code }: Finding) => code === 'not-checked';
  const isSevere = ({ severity }: Finding) => isAtLeast(severity, minSeverity);
  return {
    within: (key) =>
      gateOf(
        options,
        baseline.filter(({ cluster = key }) => cluster === key),
      ),
    inScope,
    problemsIn: (snapshot) =>
      misspeltAcceptances(
        snapshot,
        (object) => inScope(object) && (!namespaceOf(object) || covers(snapshot.namespacesRead, namespaceOf(object))),
      ),
    notesOn(all) {
      const gone = unmatched(baseline, all).filter(({ object }) => inScope(object) && wasAsked(object));
      if (gone.length === 0) return [];
      const names = listOf(gone.map(codeAndObject));
      return [`The baseline holds ${countOf(gone.length, 'finding')} that this scan did not give: ${names}.`];
    },
    sift(all) {
      const known = acceptedBy(baseline, all);
      const wanted = all.filter(
        (finding) =>
          !disable.includes(finding.code) && inScope(finding.object) && (isNotChecked(finding) || isSevere(finding)),
      );
      const findings = wanted.filter((finding) => isNotChecked(finding) || !(finding.accepted ?? known.has(finding)));
      return { findings, accepted: wanted.length - findings.length };
    },
  };
}
