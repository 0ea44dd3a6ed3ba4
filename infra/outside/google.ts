// What Google's APIs have in common, over gRPC and over REST.
import { OutsideError, UsageError, type FailureReason } from '../../shared/model/failure.js';
import { firstLine } from './failures.js';

/** With the variable set, a client goes to that emulator and seeks no credentials. */
export function emulatorAt(variable: string): { host: string; port: number } | undefined {
  const address = process.env[variable];
  if (!address) return undefined;
  const [, host, port] = /^(?:http:\/\/)?([^/]+):(\d{1,5})\/?$/.exec(address) ?? [];
  if (!host) throw new UsageError(`${variable} must be a host and a port, such as 127.0.0.1:8085.`);
  return { host, port: Number(port) };
}

const REASONS = new Map<string | undefined, FailureReason>([
  ['INVALID_ARGUMENT', 'denied'],
  ['NOT_FOUND', 'not-found'],
  ['ALREADY_EXISTS', 'conflict'],
  ['FAILED_PRECONDITION', 'conflict'],
  ['PERMISSION_DENIED', 'forbidden'],
  ['UNAUTHENTICATED', 'forbidden'],
  ['RESOURCE_EXHAUSTED', 'busy'],
  ['ABORTED', 'busy'],
]);

/** `status` is the name of a gRPC status, which REST's errors give too. */
export const googleFailure = (who: string, status: string | undefined, message: string): OutsideError =>
  new OutsideError(REASONS.get(status) ?? 'unavailable', `${who}: ${firstLine(message)}`);
