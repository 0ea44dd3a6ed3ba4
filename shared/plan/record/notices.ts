// A forecast for a pool that is due an upgrade, and an alert on a pool being deleted.
import { addNote, isOpen, type Incident } from '../../model/incident.js';
import { keyOf } from '../../model/objects.js';
import { isActive, isPoolDeletion } from '../../model/observation.js';
import { countOf, digest, listOf } from '../../model/text.js';
import { nodesOfPool } from '../../state/nodes.js';
import type { State } from '../../state/state.js';
import { servingPods, workloadsOn } from '../../state/workloads.js';
import { askEarly, workloadsToAskAbout } from '../early-questions.js';
import { findingsAbout } from './findings.js';
import { openIncident } from './new-incident.js';
import { recordPostponement, unsavableIn } from './postponements.js';

/** For each pool, digests of the critical findings that have been told. */
export type Forecasts = Record<string, string[]>;

const MAX_REMEMBERED = 500;

export function recordForecasts(state: State, told: Forecasts): Forecasts {
  for (const incident of state.incidents.filter(isOpen)) recordPostponement(state, incident);
  if (!state.coverage.isWhole) return told;
  const latest = new Map(Object.entries(told).filter(([pool]) => nodesOfPool(state, pool).length > 0));
  for (const { kind, nodePool: pool, targetVersion, startsAt } of state.signals) {
    if ((kind !== 'upgrade-scheduled' && kind !== 'upgrade-available') || !pool) continue;
    const workloads = workloadsOn(state.survey, nodesOfPool(state, pool));
    const findings = findingsAbout(state, workloads);
    const critical = findings
      .filter(({ severity }) => severity === 'critical')
      .map(({ code, object }) => digest(`${code} ${keyOf(object)}`, 8))
      .sort()
      .slice(0, MAX_REMEMBERED);
    const toAsk = kind === 'upgrade-scheduled' ? workloadsToAskAbout(state, workloads) : [];
    const isSameUpgrade = ({ notice }: Incident) => notice?.pool === pool && notice.targetVersion === targetVersion;
    const earlier = state.incidents.filter((each) => each.kind === 'forecast' && isSameUpgrade(each));
    const isRepeat = earlier.some(({ notice }) => notice?.unsavable && notice.startsAt === startsAt);
    const unsavable = kind === 'upgrade-scheduled' && !isRepeat ? unsavableIn(state, pool) : [];
    if (toAsk.length > 0 || unsavable.length > 0 || critical.some((found) => !latest.get(pool)?.includes(found))) {
      const notice = { pool, targetVersion, startsAt, ...(unsavable.length > 0 && { unsavable }) };
      const forecast = earlier.find(isOpen) ?? openIncident(state, pool, { kind: 'forecast', notice });
      Object.assign(forecast, {
        findings,
        notice: { ...forecast.notice, ...notice, startsAt: startsAt ?? forecast.notice?.startsAt },
      });
      askEarly(state, forecast, toAsk);
    }
    // What was told of a namespace that could not be read may still stand.
    const unseen = state.coverage.failedNamespaces.length > 0 ? (latest.get(pool) ?? []) : [];
    latest.set(pool, [...new Set([...critical, ...unseen])].slice(0, MAX_REMEMBERED));
  }
  return Object.fromEntries(latest);
}

export function recordPoolDeletions(state: State): void {
  if (!state.coverage.isWhole) return;
  for (const { id, pool } of state.gke.operations?.filter(isPoolDeletion).filter(isActive) ?? []) {
    if (state.incidents.some(({ notice }) => notice?.operation === id)) continue;
    const nodes = nodesOfPool(state, pool);
    const isInPool = (node: string | undefined) => nodes.some(({ name }) => name === node);
    const stranded = workloadsOn(state.survey, nodes).filter((workload) => {
      const serving = servingPods(workload);
      return serving.length > 0 && serving.every(({ node }) => isInPool(node));
    });
    if (stranded.length === 0) continue;
    const notice = { pool, operation: id };
    const incident = openIncident(state, id, { kind: 'pool-deletion', notice, closedAt: state.now });
    incident.risks = stranded.map(({ ref, pods }) => ({
      subject: ref,
      harm: 'dark',
      node: pods.find(({ node }) => isInPool(node))?.node ?? '',
      podUids: [],
      text: `It runs only in ${pool}, and the deletion of a pool does not wait for budgets unless it was told to.`,
    }));
    const text = `Node pool ${pool} is being deleted. It is the only home of ${countOf(stranded.length, 'workload')}: ${listOf(stranded.map(({ key }) => key))}.`;
    addNote(incident, state.now, { level: 'page', text });
  }
}
