import pRetry from 'p-retry';
import { emulatorJars } from '../support/emulator-jars.js';
import { startProcess } from '../support/processes.js';
import { until } from '../support/wait.js';
import { PROJECT } from './identities.js';
import { freePort } from './ports.js';

const JAVA_OPTIONS = ['-Xmx512m', '-XX:+UseSerialGC', '-XX:TieredStopAtLevel=1'];
const FIRESTORE_MAIN = 'com.google.cloud.datastore.emulator.firestore.CloudFirestore';

/** Java takes seconds to bind a port that was free, and Firestore's emulator picks further ones by itself. */
const startEmulator = (variable: string, args: string[]) =>
  pRetry(() => startOnce(variable, args), {
    retries: 3,
    minTimeout: 0,
    shouldRetry: ({ error }) => error.message.includes('BindException'),
  });

async function startOnce(variable: string, args: string[]) {
  const port = await freePort();
  const host = `127.0.0.1:${port}`;
  const java = startProcess('java', [...JAVA_OPTIONS, ...args, '--host=127.0.0.1', `--port=${port}`]);

  async function call(method: string, path: string, body?: object) {
    const headers = { 'content-type': 'application/json' };
    const response = await fetch(`http://${host}${path}`, { method, headers, body: body && JSON.stringify(body) });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path} gave ${response.status}: ${text}`);
    return text;
  }

  try {
    await until(`the emulator at ${host}`, () => !java.running() || call('GET', '/'), { timeoutMs: 100_000 });
    if (!java.running()) throw new Error(`The emulator ended while starting:\n${java.output().slice(-5000)}`);
  } catch (error) {
    await java.stop();
    throw error;
  }

  return {
    host,
    /** What a process needs in order to use this emulator. */
    env: { [variable]: host, GOOGLE_CLOUD_PROJECT: PROJECT, METADATA_SERVER_DETECTION: 'none' },
    call,
    /** Keeps its connections open, but answers nothing until `thaw`. */
    freeze: () => void java.child.kill('SIGSTOP'),
    thaw: () => void java.child.kill('SIGCONT'),
    stop: () => java.stop(),
  };
}

/** Google's Firestore emulator, on a free loopback port. */
export async function startFirestore() {
  const emulator = await startEmulator('FIRESTORE_EMULATOR_HOST', [
    '-cp',
    emulatorJars().firestore,
    FIRESTORE_MAIN,
    'start',
  ]);
  async function wipe({ project = PROJECT, database = '(default)' } = {}) {
    await emulator.call('DELETE', `/emulator/v1/projects/${project}/databases/${database}/documents`);
  }

  // Java loads its code on first use, which on a busy machine outlasts a client's deadline.
  const root = 'projects/warm-up/databases/(default)/documents';
  const [documents, name] = [`/v1/${root}`, `${root}/notes/first`];
  try {
    const update = { name, fields: { text: { stringValue: 'warm' } } };
    await emulator.call('POST', `${documents}:commit`, { writes: [{ update, currentDocument: { exists: false } }] });
    await emulator.call('POST', `${documents}:batchGet`, { documents: [name] });
    await emulator.call('POST', `${documents}:runQuery`, { structuredQuery: { from: [{ collectionId: 'notes' }] } });
  } catch (error) {
    await emulator.stop();
    throw error;
  }
  return { ...emulator, wipe };
}

/** Google's Pub/Sub emulator, on a free loopback port. */
export async function startPubSub() {
  const emulator = await startEmulator('PUBSUB_EMULATOR_HOST', ['-jar', emulatorJars().pubsub]);
  return {
    ...emulator,
    /** Returns the topic's full name. With `pushEndpoint`, a subscription of the same name pushes there. */
    async createTopic(name: string, pushEndpoint?: string) {
      const topic = `projects/${PROJECT}/topics/${name}`;
      await emulator.call('PUT', `/v1/${topic}`, {});
      if (pushEndpoint) {
        const subscription = { topic, pushConfig: { pushEndpoint }, ackDeadlineSeconds: 120 };
        await emulator.call('PUT', `/v1/projects/${PROJECT}/subscriptions/${name}`, subscription);
      }
      return topic;
    },
    /** Publishes as a log sink or GKE would. */
    async publish(topic: string, data: object | string, attributes: Record<string, string> = {}) {
      const encoded = Buffer.from(typeof data === 'string' ? data : JSON.stringify(data)).toString('base64');
      await emulator.call('POST', `/v1/${topic}:publish`, { messages: [{ data: encoded, attributes }] });
    },
  };
}
