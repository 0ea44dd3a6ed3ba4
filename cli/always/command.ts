import type { Command } from 'commander';
import type { AlwaysOptions } from './always.js';

/**
 * @needs always: `roles/datastore.viewer`
 * @needs always --forget: `roles/datastore.user`
 */
export function registerAlways(program: Command): void {
  program
    .command('always')
    .description('list the workloads for which Always was clicked, or take one back')
    .requiredOption('--config <file>', 'the configuration')
    .option('--cluster <name>', 'one cluster, by name or project/location/name (default: all)')
    .option('--forget <namespace/name>', 'ask again before this workload is moved')
    .addHelpText(
      'after',
      '\nExamples:\n  drainguard always --config drainguard.yaml\n  drainguard always --config drainguard.yaml --forget shop/cart',
    )
    .action(async (options: AlwaysOptions) => {
      const { always } = await import('./always.js');
      await always(options);
    });
}
