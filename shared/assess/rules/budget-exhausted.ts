import { DELAYED } from '../../model/marks.js';
import type { Budget } from '../../model/objects.js';
import { countOf, listOf } from '../../model/text.js';
import {
  describeTerms,
  evictedUnder,
  isClosedAtFloor,
  operatorMayOpen,
  podsOutside,
  statusOfUnseenPods,
} from '../budget-limits.js';
import { judgeBudget } from '../budget.js';
import { isServing } from '../health.js';
import { isReleased } from '../owners.js';
import { budgetRule, type Verdict } from '../rule.js';
import type { Survey } from '../survey.js';
import { evictionWebhooks } from '../webhooks.js';

const shortfall = ({ desiredHealthy, healthy }: { desiredHealthy: number; healthy: number }) =>
  `It allows no eviction now: it needs ${countOf(desiredHealthy, 'Ready pod')} to stay, and has ${healthy}.`;

function closedByOperator(survey: Survey, budget: Budget): Verdict {
  const [owner] = budget.owners;
  const { healthy } = judgeBudget(survey, budget);
  const message = `${owner ? `${owner.kind} ${owner.name}` : 'Its operator'} keeps it closed, with ${describeTerms(budget)} over ${countOf(healthy, 'Ready pod')}.`;
  const nodes = new Set(survey.podsOf(budget).map(({ node }) => node));
  const others = podsOutside(survey, budget);
  const standby = others.find((pod) => isServing(pod) && !nodes.has(pod.node));
  if (standby) {
    return { severity: 'info', message, fix: `None needed: on a cordon it can switch over to ${standby.name}.` };
  }
  // Strimzi's Drain Cleaner sees the eviction in a webhook, and has the operator roll the pod.
  if (owner?.kind === 'Kafka' && evictionWebhooks(survey, budget.namespace).length > 0) {
    return { severity: 'info', message, fix: 'None needed, as long as Drain Cleaner runs.' };
  }
  return {
    severity: 'warning',
    message,
    fix:
      others.length > 0
        ? `Get ${listOf(others.map(({ name }) => name))} Ready on another node, so that the operator can switch over.`
        : 'Find out from its status why the operator allows no disruption. Do not edit the budget itself.',
  };
}

/** Pods are unready or missing, or an operator keeps it closed. */
export const budgetExhausted = budgetRule(
  { code: 'budget-exhausted', title: 'A budget allows no eviction now' },
  (budget, survey) => {
    const status = statusOfUnseenPods(survey, budget);
    if (status?.allowed === 0 && status.desiredHealthy < status.expected) {
      return { severity: 'warning', message: shortfall(status), fix: 'Get its pods Ready before the drain.' };
    }
    const verdict = judgeBudget(survey, budget);
    if (verdict.broken || verdict.allowed > 0 || survey.snapshot.pods.length === 0) return undefined;
    const pods = evictedUnder(survey, budget).flatMap((workload) => workload.pods);
    // A move or a delay changes the count on purpose.
    if (pods.length === 0 || pods.some(isReleased) || DELAYED.of(budget)) return undefined;
    if (isClosedAtFloor(survey, budget)) {
      return operatorMayOpen(survey, budget) ? closedByOperator(survey, budget) : undefined;
    }
    const unready = pods.filter(({ ready }) => !ready).map(({ name }) => name);
    return {
      severity: 'warning',
      message: shortfall(verdict),
      fix:
        unready.length > 0
          ? `Get ${listOf(unready)} Ready before the drain.`
          : 'Wait for the missing pods, or find out why their owner cannot create them.',
    };
  },
);
