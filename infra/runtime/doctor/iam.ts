// There is no harmless way to try a pause, so IAM is asked instead.
import { z } from 'zod';
import type { ClusterConfig } from '../../../shared/config/config.js';
import { messageOf } from '../../../shared/model/failure.js';
import { fail, ok, warn, type Check } from './check.js';
import { IAM_READS } from './iam-reads.js';
import { mayPause } from './needs.js';
import type { Google } from './reach.js';

const NAME = 'GKE permissions';
export const READING = [
  'container.clusters.connect',
  'container.clusters.get',
  'container.operations.get',
  'container.operations.list',
];
export const LISTING = 'container.clusters.list';
export const PAUSING = 'container.clusters.update';

export interface IamChecks {
  checks: Check[];
  /** What the project grants the `--as` account. */
  granted: string[];
}

const names = z.array(z.string()).default([]);
const tested = z.object({ permissions: names });
const definition = z.object({ includedPermissions: names, deleted: z.boolean().default(false) });
const binding = z.object({ role: z.string(), members: names, condition: z.unknown().optional() });
const policy = z.object({ bindings: z.array(binding).default([]) });

const neededBy = (cluster: ClusterConfig) => [
  ...READING,
  ...(cluster.foundBy ? [LISTING] : []),
  ...(mayPause(cluster) ? [PAUSING] : []),
];

function judge(cluster: ClusterConfig, who: string, held: string[], fix: string): Check {
  const needed = neededBy(cluster);
  const missing = needed.filter((permission) => !held.includes(permission));
  return missing.length === 0
    ? ok(NAME, `${who} has ${needed.join(', ')}`)
    : fail(NAME, `${who} lacks ${missing.join(', ')} on ${cluster.project}`, fix);
}

async function checkCaller(cluster: ClusterConfig, { projects }: Google): Promise<IamChecks> {
  const path = `projects/${cluster.project}:testIamPermissions`;
  const { permissions } = await projects.write('POST', path, { permissions: neededBy(cluster) }, tested);
  const fix =
    "If it is a function's, run terraform apply, which grants what the enabled actions need. If it is yours, you need the same to run undo.";
  return { checks: [judge(cluster, 'the Google account in use', permissions, fix)], granted: [] };
}

/** Google tests only the caller's permissions, so another account's are read from the project's policy. */
async function checkAccount(cluster: ClusterConfig, { projects, iam }: Google, account: string): Promise<IamChecks> {
  const options = { requestedPolicyVersion: 3 };
  const { bindings } = await projects.write('POST', `projects/${cluster.project}:getIamPolicy`, { options }, policy);
  const grants = await Promise.all(
    bindings
      .filter(({ members }) => members.includes(`serviceAccount:${account}`))
      .map(async ({ role, condition }) => {
        const { includedPermissions, deleted } = await iam.get(role, definition);
        return { role, condition, permissions: deleted ? [] : includedPermissions };
      }),
  );
  const held = grants.flatMap(({ condition, permissions }) => (condition ? [] : permissions));
  const check = judge(cluster, account, held, 'Run terraform apply, which grants what the enabled actions need.');

  // Another cluster of the project may need the right to pause.
  const expected = [...READING, LISTING, PAUSING, ...IAM_READS.values()];
  const isSpare = (permission: string) => permission.startsWith('container.') && !expected.includes(permission);
  const wide = grants.filter(({ permissions }) => permissions.some(isSpare)).map(({ role }) => role);
  if (wide.length === 0) return { checks: [check], granted: held };
  const detail = `${account} also has ${wide.join(', ')} on ${cluster.project}`;
  const fix = 'Remove them: GKE allows whatever IAM allows, even where RBAC does not.';
  return { checks: [check, warn('spare roles', detail, fix)], granted: held };
}

export function checkIam(cluster: ClusterConfig, google: Google, account: string | undefined): Promise<IamChecks> {
  const checks = account?.endsWith('.gserviceaccount.com')
    ? checkAccount(cluster, google, account)
    : checkCaller(cluster, google);
  return checks.catch((error: unknown) => ({
    granted: [],
    checks: [
      warn(
        NAME,
        `not checked, since Google would not say (${messageOf(error)})`,
        `Enable cloudresourcemanager.googleapis.com and iam.googleapis.com in the quota project of these credentials. With --as, you need roles/iam.securityReviewer on ${cluster.project}.`,
      ),
    ],
  }));
}
