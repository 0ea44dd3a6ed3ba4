import { Option, type Command } from 'commander';
import { UsageError } from '../../shared/model/failure.js';
import { exportCommand } from './export-command.js';

const FORMATS = ['table', 'json', 'html'] as const;

const HELP = `
Examples:
  drainguard explain logs.json
  drainguard explain exports/ -o html > timeline.html
  zcat logs.jsonl.gz | drainguard explain - -o json

It reads a JSON array, JSON Lines, gcloud's YAML and Pub/Sub messages, in any order, in UTF-8 or in UTF-16 with a
byte order mark. In folders it reads .json, .jsonl, .ndjson, .yaml, .yml and .log. Export long periods as JSON, which is
faster. Files may have any size, but an entry is skipped above 16 MiB of JSON, 4 MiB or a million tokens of YAML, or 100
levels, and the rest of a file after a line of 256 MiB. More than 200,000 distinct facts are refused.

-o html draws up to 60 lanes, worst first, with no script. -o json has:
  signals                           every signal, in order of time
  episodes                          type, title, severity, summary, start, end and steps
  episodes[].steps                  kind, time, lastTime, count and text; for a deletion, forced
  entries, ignored                  how many were read, and how many said nothing about a drain
  complete, problemCount, problems  what could not be read: the first 100, with file, line and message
  exportCommand                     the gcloud command for this cluster and time

Exit status: 0, or 2 if any of the input could not be read. The rest is still explained.

To export the logs that it needs:

${exportCommand()}
`;

/** @needs explain: No rights */
export function registerExplain(program: Command): void {
  program
    .command('explain')
    .description('show the timeline of an upgrade or scale-down, from exported logs')
    .argument('[FILE...]', 'exported logs: files, folders, or - for standard input')
    .addOption(new Option('-o, --output <format>', 'what to print').choices(FORMATS).default('table'))
    .option('--export-command', 'print the gcloud command that exports the logs, and stop')
    .addHelpText('after', HELP)
    .action(async (paths: string[], options: { output: (typeof FORMATS)[number]; exportCommand?: true }) => {
      if (options.exportCommand) {
        process.stdout.write(`${exportCommand()}\n`);
        return;
      }
      if (paths.length === 0) {
        throw new UsageError(
          `Name the exported logs, or - for standard input. To export them:\n\n${exportCommand()}\n\nThen: drainguard explain logs.json`,
        );
      }
      const { explain } = await import('./explain.js');
      if (!(await explain(paths, options.output))) process.exitCode = 2;
    });
}
