// Brings a sandbox to a moment that the first release left, and starts today's responder on it.
import { expect } from '@jest/globals';
import { releasedMoment, reportOf, storeOf } from '../fixtures/released.js';
import { until } from '../support/wait.js';

const HASH = 'pod-template-hash';
const TIME = String.raw`\b\d{13}\b|\d{4}-\d\d-\d\dT[\d:.]+Z`;

/** Pairs each name and uid of the moment with the sandbox's. A pod is known by its workload and its node. */
async function liveNames(sandbox, { objects, gke }) {
  const names = new Map([[gke.operations[0]?.name, sandbox.gke.operations()[0]?.name]]);
  for (const { kind, name, namespace, uid, node, labels } of objects) {
    const isMatch = ({ metadata, spec }) => spec.nodeName === node && ![...names.values()].includes(metadata.uid);
    const pods = kind === 'Pod' ? await sandbox.podsOf(labels.app) : [];
    const live = kind === 'Pod' ? pods.find(isMatch) : await sandbox.api.get(kind, name, namespace);
    // Each version of Kubernetes hashes a template in its own way.
    if (labels?.[HASH]) names.set(labels[HASH], pods[0].metadata.labels[HASH]);
    // A replacement does not exist yet.
    if (live) names.set(name, live.metadata.name).set(uid, live.metadata.uid);
  }
  names.delete(undefined);
  return names;
}

/** The same moment, with the sandbox's names and as if it were now. */
function transposed(moment, names) {
  const shift = Date.now() - Date.parse(moment.capturedAt);
  const shifted = (time) => (time.endsWith('Z') ? new Date(Date.parse(time) + shift).toISOString() : +time + shift);
  const longestFirst = [...names.keys()].sort((a, b) => b.length - a.length);
  const pattern = new RegExp([...longestFirst, TIME].join('|'), 'g');
  const transpose = (text) => text.replace(pattern, (found) => names.get(found) ?? shifted(found));

  // The value of a decision's button holds a time too.
  const decisions = moment.slack.buttons.filter(({ actionId }) => actionId.includes(':')).map(({ value }) => value);
  const recoded = (value) => Buffer.from(transpose(Buffer.from(value, 'base64url').toString())).toString('base64url');
  return JSON.parse(transpose(JSON.stringify(moment)), (_, field) =>
    decisions.includes(field) ? recoded(field) : field,
  );
}

async function putMarks(sandbox, { objects }) {
  for (const { name, labels, annotations } of objects.filter(({ labels }) => labels?.['drainguard/marked']))
    await sandbox.api.patch('Pod', name, { metadata: { labels: { [HASH]: null, ...labels }, annotations } });
  const pods = objects.filter(({ kind }) => kind === 'Pod');
  await until('the replacements to be placed', async () => {
    const placed = (await sandbox.api.list('Pod')).filter(({ spec }) => spec.nodeName);
    return placed.length === pods.length;
  });
}

/** `play` does what GKE, the autoscaler and people had done by then. No sweep runs unless the drill asks for it. */
export async function takeOver(drill, name, play) {
  const sandbox = await drill.begin();
  const original = releasedMoment(name);
  await sandbox.deploy(original.workloads);
  await play(sandbox);
  await sandbox.logs.delivered();

  const moment = transposed(original, await liveNames(sandbox, original));
  await putMarks(sandbox, moment);
  if (moment.gke.exclusions['drainguard-pause'])
    sandbox.gke.setPolicy({ window: { maintenanceExclusions: moment.gke.exclusions } });
  const store = await storeOf(moment);
  expect(await reportOf(store)).toMatchObject(moment.report);

  const responder = await drill.respond({ config: moment.config, store, sweepMs: Infinity });
  responder.slack.restore(moment.slack.messages);
  sandbox.gke.settings.now = responder.clock;
  const [{ id }] = moment.report.list.incidents;
  return {
    sandbox,
    responder,
    /** The incident as the release printed it, and as it is printed now. */
    before: moment.report.incidents[id].incident,
    reported: async () => (await reportOf(store)).incidents[id].incident,
    ids: async () => (await reportOf(store)).list.incidents.map((incident) => incident.id),
    oldButton: (actionId) => moment.slack.buttons.find((button) => button.actionId === actionId),
    sweepUntil: (description, condition) => until(description, () => responder.sweep().then(condition)),
  };
}
