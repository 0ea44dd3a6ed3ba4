import { WATCH_RULES, type RbacRule } from '../../../shared/actions/rights.js';
import type { ClusterConfig } from '../../../shared/config/config.js';
import type { KubeCluster } from '../../kubernetes/cluster.js';
import { fail, ok, warn, type Check } from './check.js';
import { IAM_READS } from './iam-reads.js';
import { applyManifests, describeRight, dispensableRights, rightsOf } from './needs.js';

/** Without a namespace, the question is about all of them. */
export async function isAllowed(call: KubeCluster['call'], resourceAttributes: RbacRule): Promise<boolean> {
  const body = { spec: { resourceAttributes } };
  const review = await call(({ authorization }) => authorization.createSelfSubjectAccessReview({ body }));
  return review.status?.allowed === true;
}

export async function checkRbac(
  call: KubeCluster['call'],
  cluster: ClusterConfig,
  user: string,
  grantedByIam: string[],
) {
  // Asked about an impersonated account, the API server may answer from RBAC alone.
  const isReadByIam = ({ verb, resource }: RbacRule) =>
    ['list', 'watch'].includes(verb) && grantedByIam.includes(IAM_READS.get(resource) ?? '');
  const answers = await Promise.all(
    rightsOf(cluster).map(async ({ right, needed }) => ({
      name: describeRight(right),
      needed,
      allowed: (needed && isReadByIam(right)) || (await isAllowed(call, right)),
    })),
  );
  const those = (needed: boolean, allowed: boolean) =>
    answers.filter((answer) => answer.needed === needed && answer.allowed === allowed).map(({ name }) => name);
  const [held, lacking, spare] = [those(true, true), those(true, false), those(false, true)];
  const dispensable = dispensableRights(cluster);
  const missing = lacking.filter((name) => !dispensable.has(name));
  const share = lacking.length === 0 ? `all ${held.length}` : `${held.length} of the ${held.length + lacking.length}`;

  const checks: Check[] = [
    missing.length === 0
      ? ok('RBAC', `${user} has ${share} rights that these settings use`)
      : fail('RBAC', `${user} cannot ${missing.join(', ')}`, applyManifests(cluster)),
    spare.length === 0
      ? ok(
          'spare rights',
          'no cluster-wide right to read secrets, exec, delete pods, patch Deployments, or write for an action that is off',
        )
      : warn(
          'spare rights',
          `${user} can also ${spare.join(', ')}`,
          `Remove the account's other role bindings, and any IAM role such as roles/container.developer. ${applyManifests(cluster)}`,
        ),
  ];
  const mayWatch = await Promise.all(WATCH_RULES.map(async (right) => isReadByIam(right) || isAllowed(call, right)));
  const unwatched = WATCH_RULES.filter((_right, index) => !mayWatch[index]).map(describeRight);
  if (unwatched.length > 0) {
    const effect = 'so it waits for the log and the sweep, and cannot time an outage';
    checks.push(warn('following', `${user} cannot ${unwatched.join(', ')}, ${effect}`, applyManifests(cluster)));
  }
  const skipped = lacking.flatMap((name) =>
    dispensable.has(name) ? `${name}, so ${dispensable.get(name) ?? ''}` : [],
  );
  if (skipped.length > 0)
    checks.push(warn('newer rights', `${user} cannot ${skipped.join('; nor ')}`, applyManifests(cluster)));
  return { checks, held };
}
