// Pub/Sub's high-level client retries a write for ten minutes, long after its caller has given up.
// The generated clients underneath take a real deadline, though only over gRPC: their REST fallback ignores it.
import { googleAuthLibrary, grpc, type CallOptions, type ClientOptions } from 'google-gax';
import { messageOf, type OutsideError } from '../../shared/model/failure.js';
import { isRecord } from '../../shared/model/is-record.js';
import type { Deadline } from '../outside/deadline.js';
import { emulatorAt, googleFailure } from '../outside/google.js';

export function clientOptions(): ClientOptions {
  const options = {
    // After an outage, a channel would otherwise wait up to two minutes before it connects again.
    'grpc.initial_reconnect_backoff_ms': 200,
    'grpc.max_reconnect_backoff_ms': 2000,
    // Cloud Run drops a connection without a word after 10 idle minutes through a VPC, and 20 otherwise.
    'grpc.client_idle_timeout_ms': 240_000,
    // A new client must get a new connection, and not the one that its predecessor gave up on.
    'grpc.use_local_subchannel_pool': 1,
  };
  const emulator = emulatorAt('PUBSUB_EMULATOR_HOST');
  if (!emulator) return options;
  const anonymous = {
    sslCreds: grpc.credentials.createInsecure(),
    authClient: new googleAuthLibrary.PassThroughClient(),
  };
  return { ...options, ...anonymous, servicePath: emulator.host, port: emulator.port };
}

export const oneAttempt = ({ left }: Deadline): CallOptions => ({
  timeout: left(),
  retry: { retryCodes: [] },
  // A publish would otherwise wait 10 ms for others to join it.
  isBundling: false,
});

interface GeneratedClient {
  initialize(): Promise<unknown>;
  close(): Promise<void>;
}

/** A client that failed to start stays broken, and a call on it ends the process with an unhandled rejection. */
export function startedOnDemand<Client extends GeneratedClient>(create: () => Client) {
  let starting: Promise<Client> | undefined;
  let started: Client | undefined;

  async function start() {
    const client = create();
    await client.initialize();
    return (started = client);
  }

  return {
    get: (): Promise<Client> =>
      (starting ??= start().catch((error: unknown) => {
        starting = undefined;
        throw error;
      })),
    async close(): Promise<void> {
      const client = started;
      starting = started = undefined;
      await client?.close();
    },
  };
}

export const grpcFailure = (error: unknown): OutsideError =>
  googleFailure(
    'Pub/Sub',
    isRecord(error) ? grpc.status[Number(error.code)] : undefined,
    messageOf(error).replace(/^\d+ /, ''),
  );
