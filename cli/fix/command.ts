import type { Command } from 'commander';
import { collect, collectCodes, gateOptions } from '../scan/options.js';
import type { FixOptions } from './fix.js';

const HELP = `
Examples:
  drainguard fix -f k8s/                            print a diff, and change nothing
  drainguard fix -f k8s/ --write
  drainguard fix -f k8s/ --only single-replica      also for a fix that needs your judgement

Only the lines of a fix change. A new budget follows its workload, or gets a file NAME-pdb.yaml or NAME-pdb.json where
the workload is alone in a kustomization's file or in JSON. Overlays are not built, so scan their output afterwards.

It refuses these by name, and fixes the rest:
  a template (Helm, Jinja, ytt, ERB or \${NAME}), whose text is not what is applied
  a file encrypted by SOPS, Ansible Vault or git-crypt
  a file with a broken document, or an object that is defined twice
  a new budget, if a refused file may hold one, since two budgets break a pod's eviction
  an edit to what a YAML anchor shares, or through a link that leads out of the paths given

A file that cannot be opened, or is over 8 MiB, stops the run.
Exit status: 0; 2 for an error, or if a fix was refused or a manifest could not be read.
`;

/** @needs fix: No rights */
export function registerFix(program: Command): void {
  const command = program
    .command('fix')
    .description("edit manifests to end scan's findings")
    .requiredOption('-f, --filename <path...>', 'the files or folders; nothing outside them is written', collect)
    .option('--write', 'make the edits, instead of printing them as a diff')
    .option('--only <code>', 'fix only the findings with this code, even if that needs judgement', collectCodes)
    .addHelpText('after', HELP)
    .action(async (options: FixOptions) => {
      const { fix } = await import('./fix.js');
      process.exitCode = await fix(options);
    });
  for (const option of gateOptions()) command.addOption(option);
}
