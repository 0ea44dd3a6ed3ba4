import { Option, type Command } from 'commander';
import type { UndoFlags } from './undo.js';

/**
 * @needs undo: The `list` and the writes above
 * @needs undo --config: Also `roles/datastore.user`, {gkeReading}. With patterns,
 *   {gkeListing}. To lift a pause, {gkePausing}
 */
export function registerUndo(program: Command): void {
  program
    .command('undo')
    .description('take back everything that drainguard has changed')
    .addOption(new Option('--kubeconfig <file>', 'one cluster, by its marks alone').conflicts('config'))
    .addOption(new Option('--context <name>', 'a context of that kubeconfig').conflicts('config'))
    .option('--config <file>', 'the whole fleet: stops first, and also lifts pauses')
    .option('--dry-run', 'list the changes, and make none', false)
    .addHelpText(
      'after',
      `
Exits with 2 if anything is left, and says what.

Examples:
  drainguard undo --kubeconfig ~/.kube/config --dry-run
  drainguard undo --config drainguard.yaml`,
    )
    .action(async (flags: UndoFlags) => {
      const { undo } = await import('./undo.js');
      await undo(flags);
    });
}
