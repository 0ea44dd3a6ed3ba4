import { join, relative, sep } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Log, PhysicalLocation, Result } from 'sarif';
import { RULES } from '../../../shared/assess/rules/index.js';
import type { Finding } from '../../../shared/model/finding.js';
import { Multimap } from '../../../shared/model/multimap.js';
import { keyOf } from '../../../shared/model/objects.js';
import { digest } from '../../../shared/model/text.js';
import { isWithin } from '../../files.js';
import { identityOf, lastingObject } from '../gate/identity.js';
import type { Report } from '../report.js';
import { describeManager, pathInCluster } from './words.js';

const LEVELS = { critical: 'error', warning: 'warning', info: 'note' } as const;

/** Code scanning matches a relative path against the repository. */
function physicalLocation({ file, line }: { file: string; line: number }): PhysicalLocation {
  const path = relative(process.cwd(), file);
  const uri = isWithin('.', file) ? path.split(sep).map(encodeURIComponent).join('/') : pathToFileURL(file).href;
  return { artifactLocation: { uri }, region: { startLine: line } };
}

/** In a SARIF message, square brackets make a link and braces a placeholder. */
const plain = (text: string) => ({ text: text.replace(/[[\]]/g, '\\$&').replace(/[{}]/g, '$&$&') });

/** Code scanning refuses a whole upload for one result without a file, so a live object gets a made-up, stable path. */
function fileOf(finding: Finding): { file: string; line: number } {
  const { source, managedBy } = finding;
  if (source) return source;
  const isInGit = managedBy?.tool === 'config-sync';
  return { file: isInGit ? join('.', managedBy.name) : pathInCluster(lastingObject(finding)), line: 1 };
}

/** `occurrence` tells apart the findings of pods whose names differ only in what was generated. */
function resultOf(finding: Finding, occurrence: number): Result {
  const { code, severity, object, message, fix, source, managedBy, patch, morePatches, needsJudgement } = finding;
  const fingerprint = digest(identityOf(finding) + (occurrence > 0 ? ` ${occurrence}` : ''), 32);
  const belongs = managedBy ? ` Make the change in ${describeManager(managedBy)}.` : '';
  return {
    ruleId: code,
    ruleIndex: RULES.findIndex((rule) => rule.code === code),
    level: LEVELS[severity],
    message: plain(`${keyOf(object)}: ${message} Fix: ${fix}${belongs}`),
    locations: [
      {
        physicalLocation: physicalLocation(fileOf(finding)),
        logicalLocations: [{ name: object.name, fullyQualifiedName: keyOf(object), kind: 'resource' }],
      },
    ],
    partialFingerprints: {
      'object/v1': fingerprint,
      // The only one that code scanning reads. Its upload works it out from the file, where there is one.
      ...((!source || source.file === 'stdin') && { primaryLocationLineHash: `${fingerprint}:1` }),
    },
    ...((patch ?? managedBy) && { properties: { patch, morePatches, needsJudgement, managedBy } }),
  };
}

export function renderSarif({ findings, accepted, problems, notes, complete, forecasts, plan }: Report): string {
  const alike = Multimap.of(findings, identityOf);
  const rules = RULES.map(({ code, title }) => ({
    id: code,
    shortDescription: { text: title },
    fullDescription: { text: `${title}.` },
    help: {
      text: `Each result gives its own fix. If it is intended, annotate its object with drainguard/accept: ${code}.`,
    },
  }));
  const toolExecutionNotifications = [
    ...problems.map((problem) => ({
      level: 'error' as const,
      message: plain(problem.message),
      locations: [{ physicalLocation: physicalLocation(problem) }],
    })),
    ...notes.map((note) => ({ level: 'note' as const, message: plain(note) })),
  ];
  const log: Log = {
    $schema: 'https://json.schemastore.org/sarif-2.1.0.json',
    version: '2.1.0',
    runs: [
      {
        tool: { driver: { name: 'drainguard', rules } },
        invocations: [{ executionSuccessful: complete, toolExecutionNotifications }],
        results: findings.map((finding) => resultOf(finding, alike.all(identityOf(finding)).indexOf(finding))),
        properties: { accepted, ...(forecasts.length > 0 && { forecasts, plan }) },
      },
    ],
  };
  return `${JSON.stringify(log, undefined, 2)}\n`;
}
