import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { describe, expect, test } from '@jest/globals';
import { CLI } from '../support/cli.js';

const BROKEN = '{"cut\n';

/** The command waits for its input, so it writes nothing until the streams are closed. */
function start(args: string[], closed: ('stdout' | 'stderr')[]) {
  const child = spawn(process.execPath, [CLI, ...args]);
  for (const stream of closed) child[stream].destroy();
  child.stdin.end(BROKEN);
  return child;
}

describe('when the reader of its output has gone', () => {
  test('explain still says what it could not read', async () => {
    const child = start(['explain', '-'], ['stdout']);
    const [stderr, [status]] = await Promise.all([text(child.stderr), once(child, 'close')]);
    expect({ status, stderr }).toEqual({ status: 2, stderr: expect.stringContaining('cut short') });
  });

  test.each(['explain -', 'scan -f -'])('%s keeps its exit status, with standard error closed too', async (command) => {
    const [status] = await once(start(command.split(' '), ['stdout', 'stderr']), 'close');
    expect(status).toBe(2);
  });
});
