import { z } from 'zod';
import { readText } from '../../../infra/runtime/read-text.js';
import { isAtLeast } from '../../../shared/assess/severity.js';
import { UsageError } from '../../../shared/model/failure.js';
import { finding, objectRef, type Finding } from '../../../shared/model/finding.js';
import { jsonText } from '../../../shared/model/json.js';
import { Multimap } from '../../../shared/model/multimap.js';
import { RESOURCE_OF_KIND } from '../../../shared/model/resources.js';
import { identityOf } from './identity.js';

const MAX_MEBIBYTES = 128;

const KINDS = new Map([...RESOURCE_OF_KIND.keys()].map((kind) => [kind.toLowerCase(), kind]));

/** A misspelt kind would match no finding, so it is refused. */
const kind = z
  .string()
  .refine(
    (text) => /^[A-Z][\w-]*$/.test(text) && (KINDS.get(text.toLowerCase()) ?? text) === text,
    'expected a kind as Kubernetes spells it, such as Deployment',
  );
/** Only a scan of a project names clusters. */
const entry = finding
  .pick({ code: true, severity: true })
  .extend({ object: objectRef.extend({ kind }), cluster: z.string().optional() });
const earlierScan = jsonText.pipe(z.object({ findings: z.array(entry) }));

type Entry = z.infer<typeof entry>;
export type Baseline = Entry[];

export async function readBaseline(path: string): Promise<Baseline> {
  const { data, error } = earlierScan.safeParse(await readText(path, MAX_MEBIBYTES));
  if (data) return data.findings;
  const [issue] = error.issues;
  const cause = [z.core.toDotPath(issue?.path ?? []), issue?.message].filter(Boolean).join(': ');
  throw new UsageError(`The baseline ${path} is not the output of drainguard scan -o json (${cause}).`);
}

const isNoWorse = (now: Entry, earlier: Entry) => isAtLeast(earlier.severity, now.severity);

/** Schedulers such as Airflow end a pod's name with a suffix of their own making. */
const familyOf = ({ code, object }: Entry) =>
  identityOf({ code, object: { ...object, name: object.name.replace(/-[^-]+$/, '-*') } });

/** The findings that the baseline holds at the same severity or a worse one. */
export function acceptedBy(baseline: Baseline, findings: Finding[]): Set<Finding> {
  if (baseline.length === 0) return new Set();
  const known = Multimap.of(baseline, identityOf);
  const present = new Set(findings.map(identityOf));
  const gonePods = Multimap.of(
    baseline.filter((earlier) => earlier.object.kind === 'Pod' && !present.has(identityOf(earlier))),
    familyOf,
  );
  function replacesGonePod(now: Finding): boolean {
    const family = gonePods.all(familyOf(now));
    const at = family.findIndex((earlier) => isNoWorse(now, earlier));
    if (at >= 0) family.splice(at, 1);
    return at >= 0;
  }
  return new Set(
    findings.filter(
      (now) => known.get(identityOf(now))?.some((earlier) => isNoWorse(now, earlier)) ?? replacesGonePod(now),
    ),
  );
}

/** What has been fixed, renamed or mistyped since. Pods come and go, so they are left out. */
export function unmatched(baseline: Baseline, findings: Finding[]): Baseline {
  const present = new Set(baseline.length > 0 ? findings.map(identityOf) : []);
  return baseline.filter((earlier) => earlier.object.kind !== 'Pod' && !present.has(identityOf(earlier)));
}
