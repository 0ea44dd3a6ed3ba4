// The invariants about followers, and about the account that rests on what they saw.
import { isDeepStrictEqual } from 'node:util';
import { totalsOf } from '../../../shared/model/account.js';
import { jsonText } from '../../../shared/model/json.js';
import { accountIn } from '../../../shared/model/ledger.js';
import { SECOND } from '../../../shared/model/time.js';
import { ledgerIn, loadPages, loadSummaries } from '../../../shared/records/accounts.js';

/** One may be on its way when the post is lost, one may begin before the post is next read, and one is the last. */
const LATE_REPORTS = 3;
/** The meter and the follower share a process, but not a watch. */
const TOLERANCE = 2 * SECOND;
/** So a jump of the clock just as an outage begins or ends can fall between their two sightings of it. */
const SKEWS = [0, -SECOND / 2, SECOND / 2];

/** A large document is stored compressed, and shows no value. Nor does a damaged one that is set aside. */
export const storedBy = ({ name, args }) =>
  (name.startsWith('store.put') && jsonText.safeParse(args[2].body).data?.value) || {};
export const isReport = (call) =>
  call.name === 'store.put(inbox)' && storedBy(call).arrival?.type === 'seen' && !storedBy(call).handled;
export const reportsBy = (run, follower) => run.calls.filter((call) => call.instance === follower && isReport(call));
export const isWatching = ({ watches }) => watches.some(({ to }) => to === Infinity);

export function overlaps(run) {
  const reporters = run.calls.filter(isReport).map(({ instance }) => instance);
  const inOrder = [...new Set(reporters)];
  const late = inOrder
    .slice(1)
    .map((next, at) => reporters.slice(reporters.indexOf(next)).filter((each) => each === inOrder[at]).length);
  const watching = inOrder.filter(isWatching).length;
  return [
    ...late
      .filter((count) => count > LATE_REPORTS)
      .map((count) => `one made ${count} reports after its successor's first`),
    ...(watching > 1 ? [`${watching} are watching`] : []),
  ];
}

/** Up to when pods were watched without a break from this time on. */
function watchedFrom(run, time) {
  const watches = run.followers.flatMap(({ watches }) => watches).filter(({ resource }) => resource === 'pods');
  return watches
    .sort((a, b) => a.from - b.from)
    .reduce((end, { from, to }) => (from <= end ? Math.max(end, to) : end), time);
}

/** What these outages add up to on the harness's clock. The first reading is the meter's own. */
function lengthsOf(run, outages) {
  const read = (time, skew) => run.clockAt(time + skew) - skew;
  const total = (atStart, atEnd) =>
    outages.reduce((sum, { from, to = Date.now() }) => sum + read(to, atEnd) - read(from, atStart), 0);
  return SKEWS.flatMap((atStart) => SKEWS.map((atEnd) => total(atStart, atEnd)));
}

function falseVerdicts(run, workloads) {
  return workloads.flatMap(({ namespace, name, outcome, darkSeconds }) => {
    const key = `${namespace}/${name}`;
    // What a user did to it is no drain's doing.
    if (!run.sandbox.meter.workloads().includes(key) || (run.followers.length === 0 && run.excused.dark.includes(key)))
      return [];
    const outages = run.sandbox.meter.outages().filter(({ workload }) => workload === key);
    const readings = lengthsOf(run, outages);
    const [darkMs] = readings;
    const isWrong =
      outages.length === 0
        ? outcome === 'lost'
        : ['saved', 'unaffected'].includes(outcome) ||
          (darkSeconds !== null && readings.every((ms) => Math.abs(darkSeconds * SECOND - ms) > TOLERANCE));
    return isWrong ? [`${key} was dark for ${darkMs} ms, and is told as ${outcome}, with ${darkSeconds} s`] : [];
  });
}

export async function falseClaims(run, incidents) {
  const summaries = await loadSummaries(run.store, run.config.clusters[0]);
  const ledgers = await Promise.all(incidents.map(async ({ id }) => ledgerIn(await loadPages(run.store, id))));
  return ledgers.flatMap((ledger, at) => {
    const { workloads } = accountIn(ledger);
    const { totals } = summaries.find(({ incident }) => incident === incidents[at].id) ?? {};
    const isSummed =
      workloads.length === 0 || isDeepStrictEqual(structuredClone(totals), structuredClone(totalsOf(workloads)));
    return [
      ...ledger.watched
        .map(({ from, to }) => to - watchedFrom(run, from))
        .filter((excess) => excess > 0)
        .map((excess) => `${excess} ms are told as watched, and were not`),
      ...falseVerdicts(run, workloads),
      ...(isSummed ? [] : [`its summary says ${JSON.stringify(totals)}`]),
    ];
  });
}
