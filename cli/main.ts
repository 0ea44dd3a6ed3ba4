#!/usr/bin/env node
import { CommanderError } from 'commander';
import manifest from '../package.json' with { type: 'json' };
import { messageOf } from '../shared/model/failure.js';
import { printable } from '../shared/model/text.js';
import { written } from './output/terminal.js';
import { program } from './program.js';

// A reader such as `head` may stop early. The command still ends its work, and exits with its own status.
const streams = [process.stdout, process.stderr];
for (const stream of streams) {
  stream.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') process.exit(2);
  });
}

function fail(error: unknown): void {
  // Commander's errors have status 1, which here means findings.
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : 2;
  if (error instanceof CommanderError) return;
  process.stderr.write(`drainguard: ${messageOf(error).split('\n').map(printable).join('\n')}\n`);
}

// A hung credential plugin cannot be cancelled, and would keep the process alive after its deadline.
void program
  .description(manifest.description)
  .version(manifest.version)
  .parseAsync()
  .catch(fail)
  .then(() => Promise.all(streams.map((stream) => written(stream, ''))))
  .then(() => process.exit());
