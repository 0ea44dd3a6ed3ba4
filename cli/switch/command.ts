import type { Command } from 'commander';

const SWITCHES = [
  { name: 'stop', stopped: true, description: 'take no new actions; clean-up goes on' },
  { name: 'start', stopped: false, description: 'take actions again after a stop' },
];

/**
 * @needs stop: `roles/datastore.user`
 * @needs start: `roles/datastore.user`
 */
export function registerSwitch(program: Command): void {
  for (const { name, stopped, description } of SWITCHES) {
    program
      .command(name)
      .description(description)
      .requiredOption('--config <file>', 'the configuration')
      .option('--cluster <name>', 'one cluster, by name or project/location/name (default: all)')
      .addHelpText(
        'after',
        `\nExamples:\n  drainguard ${name} --config drainguard.yaml\n  drainguard ${name} --config drainguard.yaml --cluster prod`,
      )
      .action(async (options: { config: string; cluster?: string }) => {
        const { stopOrStart } = await import('./flip.js');
        await stopOrStart(options.config, options.cluster, stopped);
      });
  }
}
