import { InvalidArgumentError, type Command } from 'commander';

function parsePort(text: string): number {
  if (!/^\d{1,5}$/.test(text) || Number(text) > 65_535)
    throw new InvalidArgumentError('It must be a number from 0 to 65535.');
  return Number(text);
}

/** @needs serve: What the functions are granted. With snapshots and `store: memory`, no rights */
export function registerServe(program: Command): void {
  program
    .command('serve')
    .description('run the three functions on 127.0.0.1')
    .requiredOption('--config <file>', 'the configuration')
    .option('--port <number>', 'the port, or 0 for any free one', parsePort, 8080)
    .addHelpText(
      'after',
      `
Routes: GET /healthz, POST /events (a Pub/Sub push body), POST /slack, POST /sweep (call it every minute).
Secrets: SLACK_BOT_TOKEN and SLACK_SIGNING_SECRET. Without a token, messages go to the terminal.

Examples:
  drainguard serve --config drainguard.yaml --port 8080
  curl -X POST http://127.0.0.1:8080/sweep`,
    )
    .action(async (options: { config: string; port: number }) => {
      const { serve } = await import('./serve.js');
      await serve(options.config, options.port);
    });
}
