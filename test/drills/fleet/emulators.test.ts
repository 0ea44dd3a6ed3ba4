// The built program, with Google's emulators between it and everything else.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { startFirestore, startPubSub } from '../../sandbox/emulators.js';
import { PROJECT } from '../../sandbox/identities.js';
import { freePort } from '../../sandbox/ports.js';
import { configFor } from '../../sandbox/responder.js';
import { startSandbox } from '../../sandbox/sandbox.js';
import { startSlack } from '../../sandbox/slack.js';
import { budget, deployment, service } from '../../sandbox/workloads.js';
import { CLI, drainguard } from '../../support/cli.js';
import { describeWith } from '../../support/needs.js';
import { startProcess, temporaryFolder } from '../../support/processes.js';
import { until } from '../../support/wait.js';
import { stuck } from '../pauses/steps.js';

const STAGING = { project: 'other-project', location: 'us-east1', name: 'staging' };
const SECRET = 'hunter2-7f3a9c1e';
const SECRETIVE = {
  container: { env: [{ name: 'PASSWORD', value: `${SECRET}-env` }], args: [`--token=${SECRET}`] },
  annotations: { 'example.com/token': SECRET },
  podAnnotations: { 'example.com/token': SECRET },
};

const isGuard = ({ metadata }) => metadata.name.startsWith('drainguard-');

async function storedDocuments(firestore) {
  const root = `/v1/projects/${PROJECT}/databases/(default)/documents`;
  const structuredQuery = { from: [{ allDescendants: true }] };
  return firestore.call('POST', `${root}:runQuery`, { structuredQuery });
}

describeWith(['control-plane', 'emulators'], 'the whole way, on Pub/Sub and Firestore', () => {
  const closers = [];
  afterAll(async () => {
    for (const close of closers.reverse()) await close();
  });
  async function kept(starting) {
    const part = await starting;
    closers.push(() => (part.stop ?? part.remove)());
    return part;
  }

  test('it pauses, resumes on a click, obeys the commands, and keeps no secret', async () => {
    const options = { nodes: 2, kubelet: { readyAfterMs: 100 }, logs: { delay: 100 }, gke: { lead: Infinity } };
    const starting = [
      startSandbox(options),
      // On the same control plane, each cluster would take the other's guards for its own left-overs.
      startSandbox({ ...options, nodes: 1, cluster: STAGING }),
      ...[startFirestore(), startPubSub(), startSlack(), temporaryFolder()],
    ].map(kept);
    await Promise.allSettled(starting);
    const [sandbox, staging, firestore, pubsub, slack, folder] = await Promise.all(starting);
    sandbox.gke.alsoServe(staging.gke);
    const exclusions = () => Object.keys(staging.gke.exclusions());

    const url = `http://127.0.0.1:${await freePort()}`;
    const events = await pubsub.createTopic('events', `${url}/events`);
    const decisionsTopic = await pubsub.createTopic('decisions', `${url}/events`);
    const config = configFor(sandbox, slack, {
      store: 'firestore',
      decisionsTopic,
      timing: { settle: '1s' },
      actions: { spread: 'off' },
    });
    const file = join(folder.path, 'drainguard.yaml');
    const clusters = [...config.clusters, { ...STAGING, kubeconfig: staging.kubeconfig('drainguard') }];
    writeFileSync(file, JSON.stringify({ ...config, clusters }));
    const secrets = { SLACK_BOT_TOKEN: slack.token, SLACK_SIGNING_SECRET: slack.signingSecret };
    const env = { PATH: process.env.PATH, ...firestore.env, ...pubsub.env, ...secrets };
    const printed = [];
    async function run(...args) {
      const result = await drainguard([...args, '--config', file], { env });
      expect(result).toEqual({ ...result, status: 0 });
      printed.push(result.stdout, result.stderr);
      return result.stdout;
    }
    const serve = [CLI, 'serve', '--config', file, '--port', new URL(url).port];
    const server = await kept(startProcess(process.execPath, serve, { env }));
    await until('drainguard to listen', async () => (await fetch(`${url}/healthz`)).ok);
    const published = [];
    function publish({ message: { data, attributes } }) {
      published.push(Buffer.from(data, 'base64').toString());
      return pubsub.publish(events, published.at(-1), attributes);
    }
    for (const { logs } of [sandbox, staging]) logs.configure({ to: publish });
    const sweep = () => fetch(`${url}/sweep`, { method: 'POST' });
    const swept = (what, condition) => until(what, () => sweep().then(condition));
    const says = (text) => slack.transcript().includes(text);

    await sandbox.deploy([
      ...[deployment('web', { on: ['node-1'], ...SECRETIVE }), budget('web', SECRETIVE), service('web', SECRETIVE)],
      ...stuck('db', 'node-2', SECRETIVE),
    ]);
    await staging.deploy(stuck('ledger', 'node-1', SECRETIVE));
    // No sweep has run, so only the topic can have told it.
    expect(await sandbox.gke.upgrade().done).toBe('CANCELED');
    const resume = await swept('the button', () =>
      slack.buttons().find(({ actionId }) => actionId === 'approve:resume-upgrade'),
    );
    const forced = () => sandbox.timeline.waitFor('eviction-refused', { workload: 'default/db' });
    const drainLimit = (node) => (node === 'node-2' ? forced() : sandbox.timeline.waitFor('node-removed', { node }));
    sandbox.gke.configurePool({ lead: 0, drainLimit });
    expect((await slack.click(`${url}/slack`, resume)).status).toBe(200);
    await sandbox.timeline.waitFor('operation-ended', { reason: 'SUCCEEDED' });
    // The forced pod's log entry may come before the summary or after it. These words tell of it either way.
    await swept('the summary', () => ['Upgrade finished', 'Saved', 'GKE deleted it past its budget'].every(says));
    expect(await sandbox.meter.read()).toMatchObject({ 'default/web': { darkMs: 0, forced: 0 } });

    const [{ id, ...overview }] = JSON.parse(await run('report', '-o', 'json')).incidents;
    expect(overview).toMatchObject({ state: 'finished', saved: 1, notSaved: 1 });
    expect(await run('report', id)).toMatch(/resume-upgrade.*U0123/s);

    await run('stop', '--cluster', 'staging');
    const { done } = staging.gke.upgrade();
    await until('the pause to be skipped', () => says('Did not pause the upgrade'));
    expect(staging.timeline.of('operation-cancelled')).toEqual([]);
    await run('start');
    await swept('the pause', () => exclusions().length > 0);
    await done;

    await sandbox.deploy([deployment('api', { on: ['node-1-new', 'node-2-new'], ...SECRETIVE }), service('api')]);
    await sandbox.api.delete('PodDisruptionBudget', 'db', 'default');
    sandbox.gke.upgrade({ version: '1.34.9-gke.300', lead: Infinity });
    await until('a guard', async () => (await sandbox.api.list('PodDisruptionBudget')).some(isGuard));
    await sweep();
    expect(await run('undo', '--dry-run')).toMatch(
      /prod: Would delete the guard.*staging: Would remove the maintenance/s,
    );
    expect(exclusions()).toHaveLength(1);
    expect(await run('undo')).toMatch(/Stopped for every cluster.*delete the guard.*remove the maintenance/s);
    await swept('the pause to be over', () => says('A person took it back'));
    await sweep();
    expect([await sandbox.marksLeft(), exclusions()]).toEqual([[], []]);
    expect(says('was removed or cut short')).toBe(false);

    await Promise.all([sandbox.logs.delivered(), staging.logs.delivered()]);
    await server.stop('SIGTERM');
    const documents = await storedDocuments(firestore);
    expect(published.filter((entry) => entry.includes(`${SECRET}-env`))).toContainEqual(
      expect.stringContaining('io.k8s.core.v1.pods.delete'),
    );
    expect(documents).toContain(id);
    expect(server.output()).toContain('Signal: upgrade-started');
    const everything = [server.output(), documents, JSON.stringify(slack.calls), ...printed].join('\n');
    for (const secret of [SECRET, slack.token, slack.signingSecret]) expect(everything.includes(secret)).toBe(false);
  }, 240_000);
});
