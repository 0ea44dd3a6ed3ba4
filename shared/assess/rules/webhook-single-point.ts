// In manifests, pods may share a node unless required anti-affinity or spread forbids it. A mere preference makes this
// a warning.
import { userBudgets } from '../../model/marks.js';
import { Multimap } from '../../model/multimap.js';
import { nameOf } from '../../model/objects.js';
import { selects } from '../../model/selector.js';
import type { Workload } from '../../model/snapshot.js';
import { addBudget, oneAtATime } from '../advice/budgets.js';
import { asksForSpread, obstacleToSecondReplica, runTwo } from '../advice/replicas.js';
import { floorOf } from '../budget-limits.js';
import { judgeBudget } from '../budget.js';
import { sharedNode } from '../health.js';
import { memo } from '../memo.js';
import { workloadRule, type Advice } from '../rule.js';
import type { Survey } from '../survey.js';
import { allWebhooks, appliesTo, matchesEviction, matchesNewPod } from '../webhooks.js';
import { staysWithNode } from '../workloads.js';

const failClosedByService = memo((survey: Survey) =>
  Multimap.of(
    allWebhooks(survey).filter(
      ({ failsClosed, rules }) => failsClosed && rules.some((rule) => matchesNewPod(rule) || matchesEviction(rule)),
    ),
    ({ service }) => service && nameOf(service),
  ),
);

/** Whether the scheduler would refuse to put two of its pods on one node. */
const mustBeApart = ({ template: { labels, spec } }: Workload): boolean =>
  spec.hostPorts.length > 0 ||
  spec.antiAffinity.some(({ selector }) => selects(selector, labels)) ||
  spec.spread.some(({ required, selector }) => required && selects(selector, labels));

const keepsOne = (survey: Survey, { budgets }: Workload, replicas: number): boolean =>
  userBudgets(budgets).some((budget) => judgeBudget(survey, budget).allowedAtFullHealth < replicas);

function advice(survey: Survey, workload: Workload, isSole: boolean): Advice {
  const [budget] = userBudgets(workload.budgets);
  if (!isSole) return budget ? oneAtATime(survey, budget) : addBudget(survey, workload);
  const obstacle = obstacleToSecondReplica(workload);
  return obstacle
    ? { fix: `Replicate it in the way that it supports, or set failurePolicy: Ignore: ${obstacle}.` }
    : runTwo(survey, workload);
}

/**
 * This counts webhooks that see new pods or evictions, whatever their `matchConditions`. Patch: a second replica, or a
 * budget.
 */
export const webhookSinglePoint = workloadRule(
  {
    code: 'webhook-single-point',
    title: 'One drain can take down a fail-closed webhook',
    needs: ['budgets', 'pods'],
    counts: 'unless-gke-manages-it',
  },
  (workload, survey) => {
    const service = workload.services.find((one) => failClosedByService(survey).has(nameOf(one)));
    if (!service) return undefined;
    const servers = survey.workloadsOf(service).filter(({ replicas }) => replicas > 0);
    if (servers[0] !== workload || servers.some(staysWithNode)) return undefined;

    const total = (sizeOf: (server: Workload) => number) => servers.reduce((sum, server) => sum + sizeOf(server), 0);
    const isSole = total(floorOf) === 1;
    const pods = servers.flatMap((server) => server.pods);
    const node = sharedNode(pods);
    const isApart = pods.length > 0 ? !node : servers.some((server) => server.replicas > 1 && mustBeApart(server));
    const replicas = total((server) => server.replicas);
    if (!isSole && (isApart || keepsOne(survey, workload, replicas))) return undefined;

    const webhooks = failClosedByService(survey).all(nameOf(service));
    const onPods = webhooks.filter(({ rules }) => rules.some(matchesNewPod));
    const onItself = onPods.find((one) => appliesTo(survey, one, workload.ref.namespace, workload.template.labels));
    const harm = onPods[0]
      ? `no pod that it covers can be created${onItself ? ', not even its own replacement' : ''}`
      : 'evictions fail, and GKE deletes pods past their budgets';
    const exposure = isSole
      ? `${workload.autoscaler ? 'its autoscaler goes down to' : 'it has'} one pod`
      : `no budget keeps one of its ${replicas} pods, which ${node ? `are all on node ${node}` : 'may share a node'}`;
    const isUnlikely = pods.length === 0 && !isSole && asksForSpread(survey, workload);
    return {
      severity: isUnlikely ? 'warning' : 'critical',
      message: `It serves fail-closed webhook ${(onItself ?? onPods[0] ?? webhooks[0])?.name ?? ''}, and ${exposure}. While it is down, ${harm}.`,
      ...advice(survey, workload, isSole),
    };
  },
);
