import { Option, type Command } from 'commander';
import { collect, FORMATS, gateOptions, THRESHOLDS, type ScanOptions } from './options.js';

const HELP = `
Examples:
  drainguard scan                                   the cluster of the current context
  drainguard scan --node-pool default-pool --plan   what its upgrade would do, and what drainguard would do about it
  drainguard scan --project example-prod            every cluster, by harm and by whose upgrade is next
  drainguard scan -n shop --probe                   also try a dry-run eviction
  helm template ./chart | drainguard scan -f -
  drainguard scan -f k8s/ -o sarif > drainguard.sarif
  drainguard scan -f k8s/ --baseline baseline.json  only what is new or worse since scan -o json > baseline.json
  drainguard scan -o html > report.html

-f reads YAML, JSON, JSON Lines and lists from kubectl get, in UTF-8 or in UTF-16 with a byte order mark. In folders it
leaves out hidden names and node_modules. Kustomizations are not built. Unknown kinds are passed over, but one that
cannot exist is an error. A KEDA ScaledObject counts as an autoscaler, and a Helm hook's pod as finished.
Limits: 128 MiB a file; 4 MiB and a million tokens a YAML document or list item; 100 levels; a million values from aliases.

A dump for -f that also gives forecasts (add rollouts where Argo Rollouts is installed):
  kubectl get nodes,ns,pv,pods,pdb,deploy,rs,sts,ds,jobs,cronjobs,svc,endpointslices,ing,netpol,hpa,pvc,quota,mutatingwebhookconfigurations,validatingwebhookconfigurations -A -o json

A baseline compares neither files, lines and wording, nor the generated part of a name. Renew it without --baseline.
It changes nothing. -f, -n, --node, --node-pool, --disable and --exclude-namespace can be repeated.
The annotation drainguard/accept: "CODE,CODE" on an object or its namespace accepts those findings.
Exit status: 0; 1 for a finding at or above --fail-on; 2 for an error or an incomplete scan.
`;

/**
 * @needs scan: The `list` above, and on {scanOnlyKinds}. With `-f`, no rights
 * @needs scan --probe: Also {probeRights}
 * @needs scan --project: Also {gkeListing}, `.get` and `.connect`, and `container.operations.list`
 * @needs scan --config: With [patterns](glossary.md), also {gkeListing}
 */
export function registerScan(program: Command): void {
  const command = program
    .command('scan')
    .description('find what a drain would break, in a cluster or in manifests')
    .addOption(
      new Option('-f, --filename <path...>', 'read manifests from files, folders or - for standard input')
        .argParser(collect)
        .conflicts(['kubeconfig', 'context', 'probe']),
    )
    .option('--kubeconfig <file>', 'the kubeconfig to use, instead of KUBECONFIG or ~/.kube/config')
    .option('--context <name>', 'the context to use, instead of the current one')
    .addOption(
      new Option('--project <id>', 'every cluster of this Google Cloud project, ranked; can be repeated')
        .argParser(collect)
        .conflicts(['filename', 'kubeconfig', 'context', 'cluster', 'node', 'nodePool']),
    )
    .option('--node <name>', 'only what runs on this node, with a forecast of its drain', collect)
    .option('--node-pool <name>', 'the same, for every node of this pool', collect)
    .option('--probe', 'try one dry-run eviction in each namespace; needs "create" on pods/eviction')
    .option('--plan', 'add what drainguard would do in an upgrade of these nodes')
    .addOption(new Option('--config <file>', 'plan with this configuration, not the defaults').implies({ plan: true }))
    .option('--cluster <name>', 'which cluster of that configuration this is, if it has several')
    .addOption(new Option('-o, --output <format>', 'what to print').choices(FORMATS).default('table'))
    .addOption(
      new Option('--fail-on <severity>', 'exit with 1 from this severity up').choices(THRESHOLDS).default('critical'),
    )
    .addHelpText('after', HELP)
    .action(async (options: ScanOptions) => {
      if (options.project) {
        const { scanProjects } = await import('./fleet/scan-projects.js');
        process.exitCode = await scanProjects(options.project, options);
        return;
      }
      const { scan } = await import('./scan.js');
      process.exitCode = await scan(options);
    });
  for (const option of gateOptions()) command.addOption(option);
}
