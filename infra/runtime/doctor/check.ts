import { messageOf } from '../../../shared/model/failure.js';

export interface Check {
  name: string;
  /** `warn` is also for what could not be checked. Only `fail` changes the exit status. */
  status: 'ok' | 'warn' | 'fail';
  detail: string;
  fix?: string;
  /** How long a link of the end-to-end test took. */
  milliseconds?: number;
}

export interface Section {
  title: string;
  checks: Check[];
}

export const ok = (name: string, detail: string): Check => ({ name, status: 'ok', detail });

export const warn = (name: string, detail: string, fix: string): Check => ({ name, status: 'warn', detail, fix });

export const fail = (name: string, detail: string, fix: string): Check => ({ name, status: 'fail', detail, fix });

/** Runs a check whose calls may fail, so that one failure hides no other check. */
export const attempt = <Result extends Check | undefined>(
  name: string,
  fixFor: (error: unknown) => string,
  run: () => Promise<Result>,
): Promise<Result | Check> => run().catch((error: unknown) => fail(name, messageOf(error), fixFor(error)));
