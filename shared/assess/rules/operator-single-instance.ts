import { Multimap } from '../../model/multimap.js';
import { keyOf, refOf } from '../../model/objects.js';
import { covers } from '../../model/snapshot.js';
import { rule, sourceOf, workloadRule, type Occurrence, type Verdict } from '../rule.js';
import type { Survey } from '../survey.js';
import { isOperatorStore } from '../workloads.js';

const HEADING = { code: 'operator-single-instance', title: "An operator's data store has no standby" } as const;

const verdict = (where: string): Verdict => ({
  severity: 'warning',
  message: 'It has one instance, so its operator has no standby to switch to, and a drain stops it.',
  fix: `Ask for more instances in ${where}: two for a primary and its standby, three for a quorum.`,
});

const byPods = workloadRule(HEADING, (workload) =>
  workload.replicas === 1 && isOperatorStore(workload) ? verdict(`the ${workload.ref.kind}`) : undefined,
);

function bySpec({ snapshot }: Survey): Occurrence[] {
  const parts = (snapshot.customResources ?? []).filter(
    ({ store, namespace }) => store?.instances && covers(snapshot.namespacesRead, namespace),
  );
  const stores = Multimap.of(parts, ({ kind, namespace, store }) =>
    keyOf({ kind, namespace, name: store?.name ?? '' }),
  );
  return [...stores.values()].flatMap((all) => {
    const [first] = all;
    const isSingle = all.every(({ name, store }) => name === first?.name && store?.instances === 1);
    return first?.store && isSingle
      ? [{ object: refOf(first), ...verdict(`spec.${first.store.field}`), ...sourceOf(first) }]
      : [];
  });
}

/**
 * In files, this covers CloudNativePG, Zalando's and Crunchy's Postgres, Strimzi, ECK, OT Redis, RabbitMQ, MongoDB
 * Community and MySQL.
 */
export const operatorSingleInstance = rule(HEADING, (survey, circumstances) => {
  // Where both are at hand, the spec decides: a store that is still starting has fewer pods than it asks for.
  const specified = new Set(survey.snapshot.customResources?.filter(({ store }) => store).map(keyOf));
  return [
    ...bySpec(survey),
    ...byPods.check(survey, circumstances).filter(({ object }) => !specified.has(keyOf(object))),
  ];
});
