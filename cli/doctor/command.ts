import { InvalidArgumentError, Option, type Command } from 'commander';
import type { DoctorOptions } from './doctor.js';

function parseSeconds(text: string): number {
  if (!/^[1-9]\d{0,3}$/.test(text)) throw new InvalidArgumentError('It must be a number of seconds from 1 to 9999.');
  return Number(text);
}

/**
 * @needs doctor: `roles/datastore.viewer`, {gkeReading} and, with patterns, {gkeListing}
 * @needs doctor --as: Also `roles/iam.securityReviewer`, and the right to impersonate in the cluster
 * @needs doctor --end-to-end: Instead, `roles/datastore.user`, `container.clusters.get` and `.connect` and, with patterns,
 *   {gkeListing}. To check every link, also `roles/pubsub.editor`, and `create` and `delete` on budgets in `default`
 * @needs doctor --bundle: Instead, `roles/datastore.viewer`, and `roles/logging.viewer` on the cluster's project
 */
export function registerDoctor(program: Command): void {
  program
    .command('doctor')
    .description('check each permission and connection, and print the fix for each failure')
    .requiredOption('--config <file>', 'the configuration file')
    .option('--as <account>', "check this account's rights in IAM and in each cluster, instead of yours")
    .option('--cluster <name>', 'only this cluster, by name or project/location/name')
    .addOption(
      new Option('--end-to-end', 'follow one harmless change from the log sink to a click in Slack').conflicts('as'),
    )
    .option('--wait <seconds>', 'how long --end-to-end waits for each link', parseSeconds, 180)
    .addOption(
      new Option('--bundle <file>', 'write the redacted log entries of each drain that sent no signal').conflicts([
        'as',
        'endToEnd',
      ]),
    )
    .addOption(new Option('-o, --output <format>', 'how to print it').choices(['table', 'json']).default('table'))
    .addHelpText(
      'after',
      `
It reads and sends dry runs, and changes nothing. Exits with 2 if a check fails.
--end-to-end makes a budget that selects no pod, in --cluster or else the first cluster, and deletes it again.
Set SLACK_BOT_TOKEN to check Slack, and GOOGLE_CLOUD_PROJECT to the project that drainguard runs in.

Examples:
  drainguard doctor --config drainguard.yaml --as drainguard-respond@example-project.iam.gserviceaccount.com
  drainguard doctor --config drainguard.yaml --end-to-end
  drainguard doctor --config drainguard.yaml -o json`,
    )
    .action(async (options: DoctorOptions) => {
      const { doctor } = await import('./doctor.js');
      process.exitCode = await doctor(options);
    });
}
