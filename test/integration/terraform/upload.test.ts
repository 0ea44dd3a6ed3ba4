import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { openStore } from '../../../infra/runtime/stores.js';
import { saveIncident } from '../../../shared/records/incidents.js';
import { aLoss, anIncident } from '../../fixtures/incidents.js';
import { startFirestore, startPubSub } from '../../sandbox/emulators.js';
import { sinkPush } from '../../sandbox/logs/entries.js';
import { freePort, listenOnLoopback } from '../../sandbox/ports.js';
import { slackRequests } from '../../sandbox/slack-requests.js';
import { describeWith, terraformFolder } from '../../support/needs.js';
import { startProcess } from '../../support/processes.js';
import { until } from '../../support/wait.js';
import { openWorkspace, SLOW_MS, type Workspace } from './workspace.js';

const RESPONDER_CLIENTS = ['google-auth-library', 'slack-web-api'];
const SECRETS = { SLACK_BOT_TOKEN: 'stand-in-bot-token', SLACK_SIGNING_SECRET: 'stand-in-signing-secret' };
const PRELOADS = ['loopback-only.cjs', 'report-clients.cjs'];
// Zipping takes seconds, so only the run after this one does it.
const WITHOUT_SLACK = `
run "without_slack" {
  variables {
    slack = null
  }
  override_module {
    target  = module.drainguard.module.source
    outputs = { path = "none.zip", digest = "none" }
  }
}`;
const STRAYS = ['terraform.tfstate', '.npmrc', 'shared/kubeconfig', 'terraform/examples/fleet/secret.auto.tfvars'];

describeWith(['terraform', 'emulators'], 'the source that the module uploads, when used from a git URL', () => {
  let workspace: Workspace;
  let resources;
  let withoutSlack;
  let uploaded: string[];
  let installed: string[];
  let firestore: Awaited<ReturnType<typeof startFirestore>>;
  let pubsub: Awaited<ReturnType<typeof startPubSub>>;
  const packages = () => readdirSync(join(workspace.root, '../build/node_modules'));
  let tokenService: Awaited<ReturnType<typeof listenOnLoopback>>;
  const running: ReturnType<typeof startProcess>[] = [];
  const valuesOf = (type: string, among = resources) =>
    among.filter((each) => each.type === type).map(({ values }) => values);

  /** Applies the smallest example in a folder outside the repository, and returns the path of its archive. */
  async function applyFromGit() {
    const { root, run } = workspace;
    for (const stray of STRAYS) writeFileSync(join(root, stray), '');
    const author = ['-c', 'user.name=test', '-c', 'user.email=test@example.com', '-c', 'commit.gpgsign=false'];
    for (const args of [['init'], ['add', '--force', '.'], [...author, 'commit', '-m', 'Release']])
      await run('.', 'git', args);

    const user = join(root, '../user');
    cpSync(join(root, 'terraform/examples/observe-only'), user, { recursive: true });
    cpSync(join(root, 'terraform/tests/mocks'), join(user, 'tests/mocks'), { recursive: true });
    const main = join(user, 'main.tf');
    writeFileSync(main, readFileSync(main, 'utf8').replace('"../.."', `"git::file://${root}//terraform"`));
    const mocksAndVariables = readFileSync(join(root, 'terraform/tests/examples.tftest.hcl'), 'utf8').split(
      '\nrun ',
    )[0];
    writeFileSync(
      join(user, 'tests/apply.tftest.hcl'),
      `${mocksAndVariables.replace('mock_provider "kubernetes" {}', '')}\n${WITHOUT_SLACK}\nrun "apply" {}\n`,
    );

    const states = await workspace.statesOf('../user', 'tests/apply.tftest.hcl');
    [resources, withoutSlack] = [states.apply.resources, states.without_slack.resources];
    return join(user, valuesOf('google_storage_bucket_object')[0].source);
  }

  /** The only credentials to be found lead to a stand-in that refuses them, so nothing is ever sent to Google. */
  async function startTokenService() {
    const refusal = JSON.stringify({ error: 'invalid_grant', error_description: 'refused by the stand-in' });
    tokenService = await listenOnLoopback(
      createServer((_, response) => response.writeHead(400, { 'content-type': 'application/json' }).end(refusal)),
    );
    const account = {
      type: 'external_account',
      audience: 'example',
      subject_token_type: 'urn:ietf:params:oauth:token-type:jwt',
      token_url: `http://127.0.0.1:${tokenService.port}/token`,
      credential_source: { file: join(workspace.root, '../subject') },
    };
    writeFileSync(account.credential_source.file, 'stand-in');
    writeFileSync(join(workspace.root, '../account.json'), JSON.stringify(account));
  }

  beforeAll(async () => {
    workspace = openWorkspace({ withSource: true });
    const archive = await applyFromGit();
    mkdirSync(join(workspace.root, '../build'));
    await workspace.run('../build', 'unzip', ['-q', archive]);
    uploaded = (await workspace.run('../build', 'unzip', ['-Z1', archive])).trim().split('\n');

    // The buildpack's steps, for a package with a lockfile and a build script.
    const [{ environment_variables }] = valuesOf('google_cloudfunctions2_function')[0].build_config;
    const npm = (NODE_ENV: string, ...args: string[]) =>
      workspace.run('../build', 'npm', [...args, '--prefer-offline', '--no-audit', '--no-fund'], {
        ...environment_variables,
        NODE_ENV,
      });
    await npm('development', 'ci');
    installed = packages();
    await npm('development', 'run', 'build');
    await npm('production', 'prune', '--omit=dev');

    await startTokenService();
    firestore = await startFirestore();
    pubsub = await startPubSub();
  }, 2 * SLOW_MS);

  afterAll(async () => {
    await Promise.all([...running, firestore, pubsub].map((each) => each?.stop()));
    await tokenService?.close();
    workspace?.remove();
  });

  /** With the entry point and the settings that Terraform gave it. */
  async function start(name: string, among = resources) {
    const deployed = valuesOf('google_cloudfunctions2_function', among).find(
      (each) => each.name === `drainguard-${name}`,
    );
    const [{ environment_variables, secret_environment_variables }] = deployed.service_config;
    const port = await freePort();
    const env = {
      ...environment_variables,
      ...Object.fromEntries(secret_environment_variables.map(({ key }) => [key, SECRETS[key]])),
      FUNCTION_TARGET: deployed.build_config[0].entry_point,
      PORT: String(port),
      NODE_ENV: 'production',
      // The platform sets it, and the framework then rewrites every line of the log.
      LOG_EXECUTION_ID: 'true',
      FIRESTORE_EMULATOR_HOST: firestore.host,
      PUBSUB_EMULATOR_HOST: pubsub.host,
      GOOGLE_APPLICATION_CREDENTIALS: join(workspace.root, '../account.json'),
      METADATA_SERVER_DETECTION: 'none',
    };
    const args = [
      ...PRELOADS.flatMap((file) => ['--require', fileURLToPath(new URL(file, import.meta.url))]),
      'node_modules/.bin/functions-framework',
    ];
    const child = startProcess(join(terraformFolder(), 'bin/node'), args, {
      cwd: join(workspace.root, '../build'),
      env,
    });
    running.push(child);
    const url = `http://127.0.0.1:${port}/`;
    await until(`${name} to listen`, () => !child.running() || fetch(url));
    if (!child.running()) throw new Error(`${name} ended while starting:\n${child.output()}`);
    return {
      url,
      output: child.output,
      clients: () => [...new Set(child.output().match(/(?<=Loaded the client )[\w-]+/g))].sort(),
      logs: (event: string) => until(`${name} to log ${event}`, () => child.output().includes(`"event":"${event}"`)),
    };
  }

  const post = (url: string, body: object) =>
    fetch(url, { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) });

  test('holds source and no stray file, and runs on Node 24 without the build tools', async () => {
    expect(uploaded).toContain('functions/index.ts');
    expect(uploaded.filter((file) => STRAYS.includes(file) || /^(cli|test|terraform|docs)\//.test(file))).toEqual([]);
    expect(installed).toEqual(expect.arrayContaining(['esbuild', 'google-gax']));
    expect(installed.filter((name) => ['jest', 'eslint', 'typescript'].includes(name))).toEqual([]);
    expect(packages().filter((name) => ['esbuild', 'google-gax'].includes(name))).toEqual([]);
    expect(await workspace.run('../build', 'node', ['--version'])).toMatch(/^v24\./);
  });

  test('is installed without running any script', async () => {
    const [{ environment_variables }] = valuesOf('google_cloudfunctions2_function')[0].build_config;
    const setting = await workspace.run('../build', 'npm', ['config', 'get', 'ignore-scripts'], environment_variables);
    expect(setting.trim()).toBe('true');
  });

  test('respond stores a pushed log entry in the database that Terraform made', async () => {
    const respond = await start('respond');
    const labels = {
      project_id: 'example-project',
      location: 'us-central1',
      cluster_name: 'prod',
      nodepool_name: 'pool',
    };
    const entry = {
      logName: 'projects/example-project/logs/container.googleapis.com%2Fnotifications',
      timestamp: new Date().toISOString(),
      resource: { type: 'gke_nodepool', labels },
      jsonPayload: { '@type': 'type.googleapis.com/google.container.v1beta1.UpgradeAvailableEvent' },
    };
    expect((await post(respond.url, sinkPush(entry))).status).toBe(204);
    const [{ name }] = valuesOf('google_firestore_database');
    const stored = await fetch(
      `http://${firestore.host}/v1/projects/example-project/databases/${name}/documents/inbox`,
      {
        headers: { authorization: 'Bearer owner' },
      },
    );
    expect(await stored.text()).toContain('upgrade-available');
    expect(respond.clients()).toEqual(expect.arrayContaining(RESPONDER_CLIENTS));
  });

  test('sweep runs, asks for a token, and logs what the alerts watch for', async () => {
    const sweep = await start('sweep');
    expect(await (await fetch(sweep.url, { method: 'POST' })).json()).toMatchObject({ clusters: 1 });
    await sweep.logs('cluster-unreachable');
    expect(sweep.output()).toMatch(/No Google token: .*refused by the stand-in/);
    expect(sweep.clients()).toEqual(expect.arrayContaining(RESPONDER_CLIENTS));
  });

  test('without Slack, both functions start with no secret, and an incident is told in the log', async () => {
    Object.assign(process.env, firestore.env, { GOOGLE_CLOUD_PROJECT: 'example-project' });
    const store = await openStore({ store: 'firestore', database: valuesOf('google_firestore_database')[0].name });
    const value = anIncident({ mode: 'observe', losses: [aLoss()] });
    await saveIncident(store, { id: value.id, value, version: undefined }).finally(() => store.close?.());

    const [sweep, respond] = [await start('sweep', withoutSlack), await start('respond', withoutSlack)];
    expect((await fetch(respond.url)).status).toBe(405);
    await fetch(sweep.url, { method: 'POST' });
    await sweep.logs('message');
    const entry = JSON.parse(/.*"event":"message".*/.exec(sweep.output())[0]);
    expect(entry).toMatchObject({ severity: 'INFO', message: expect.stringContaining('payments/ledger') });
    expect(sweep.clients()).not.toContain('slack-web-api');
  });

  test("slack refuses a forged request, and hands a signed one to respond through Terraform's topic", async () => {
    const [slack, respond] = [await start('slack'), await start('respond')];
    await pubsub.createTopic('drainguard-decisions', respond.url);
    const sender = { user: 'U0123', team: 'T0123', channel: 'C0123', secret: SECRETS.SLACK_SIGNING_SECRET };
    const { send, sign } = slackRequests(() => ({ ...sender, at: Date.now() }), slack.url);

    expect((await send(slack.url, sign('ssl_check=1', { secret: 'forged' }))).status).toBe(401);
    await until(
      'a request to be queued in time',
      async () => (await send(slack.url, sign('ssl_check=1'))).status === 200,
    );
    // Logged only after respond has checked the signature for itself.
    await respond.logs('slack-ignored');
    expect(slack.clients()).toEqual(['google-cloud-pubsub', 'google-gax']);
  });
});
