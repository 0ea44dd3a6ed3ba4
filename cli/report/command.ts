import { Option, type Command } from 'commander';
import { FORMATS, GROUPINGS, type ReportOptions } from './options.js';

/** @needs report: `roles/datastore.viewer` */
export function registerReport(program: Command): void {
  program
    .command('report')
    .description('list the incidents, show one in full, or add up what was lost and saved')
    .argument('[incident]', 'an id from the list, or from the foot of a Slack message')
    .requiredOption('--config <file>', 'the configuration file')
    .option('--since <when>', 'add up the incidents since then: 90d, which is the default, 12h, 4w or 2026-01-31')
    .addOption(new Option('--by <group>', 'add them up by this; the default is cluster').choices(GROUPINGS))
    .addOption(new Option('-o, --output <format>', 'how to print it').choices(FORMATS).default('table'))
    .addHelpText(
      'after',
      `
Examples:
  drainguard report --config drainguard.yaml
  drainguard report --config drainguard.yaml upgrade-20261109-4be1a7c2 -o json
  drainguard report --config drainguard.yaml --since 90d --by team -o html > quarter.html`,
    )
    .action(async (incident: string | undefined, options: ReportOptions & { config: string }) => {
      const [{ loadConfig, withStore }, { report }] = await Promise.all([
        import('../../infra/runtime/local.js'),
        import('./report.js'),
      ]);
      const config = await loadConfig(options.config);
      process.stdout.write(
        await withStore(config, (store, { clusters }) => report(store, clusters, incident, options)),
      );
    });
}
