import { writeFile } from 'node:fs/promises';
import { gatherBundle } from '../../infra/runtime/doctor/bundle.js';
import { ok, type Section } from '../../infra/runtime/doctor/check.js';
import { EndToEndTest } from '../../infra/runtime/doctor/end-to-end.js';
import { examine } from '../../infra/runtime/doctor/examine.js';
import { liveFleet } from '../../infra/runtime/fleet.js';
import { findCluster, loadConfig, withStore } from '../../infra/runtime/local.js';
import manifest from '../../package.json' with { type: 'json' };
import type { Config } from '../../shared/config/config.js';
import { clusterKey } from '../../shared/model/cluster.js';
import { messageOf, UsageError } from '../../shared/model/failure.js';
import { countOf } from '../../shared/model/text.js';
import { SECOND } from '../../shared/model/time.js';
import { styles } from '../output/terminal.js';
import { countWith, describeCheck, describeSections } from './describe.js';

export interface DoctorOptions {
  config: string;
  as?: string;
  cluster?: string;
  endToEnd?: true;
  wait: number;
  bundle?: string;
  output: 'table' | 'json';
}

type Say = (...lines: string[]) => void;

/** Prints the result, and returns the exit status. */
export async function doctor(options: DoctorOptions): Promise<number> {
  const { as: account, cluster, bundle, output } = options;
  if (account !== undefined && !/^[!-~]+$/.test(account)) {
    throw new UsageError('--as takes an account, such as drainguard-respond@PROJECT.iam.gserviceaccount.com.');
  }
  const config = await loadConfig(options.config);
  const say: Say = (...lines) => {
    if (output === 'table') process.stdout.write(`${lines.join('\n')}\n`);
  };
  let sections: Section[];
  if (options.endToEnd) sections = [await tryEndToEnd(config, options, say)];
  else if (bundle !== undefined) sections = [await writeBundle(config, bundle, cluster, say)];
  else {
    sections = await examine(config, { account, cluster, slackToken: process.env.SLACK_BOT_TOKEN });
    say(describeSections(sections).trimEnd());
  }
  if (output === 'json') process.stdout.write(`${JSON.stringify({ sections }, null, 2)}\n`);
  return countWith('fail', sections) > 0 ? 2 : 0;
}

const tryEndToEnd = (config: Config, { cluster: wanted, wait }: DoctorOptions, say: Say): Promise<Section> =>
  withStore(config, async (store) => {
    const { config: fleet, problems } = await liveFleet(config, store);
    const cluster =
      wanted === undefined ? fleet.clusters.find(({ snapshot }) => !snapshot) : findCluster(fleet, wanted);
    if (!cluster || cluster.snapshot)
      throw new UsageError(
        `There is no live cluster to try. ${problems[0]?.problem ?? 'Check clusters in the configuration'}.`,
      );
    const title = `${clusterKey(cluster)}, end to end`;
    say(styles.bold(title));

    // The first Ctrl-C lets the test clean up. The second ends the process.
    const interruption = new AbortController();
    for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => interruption.abort());
    const checks = await new EndToEndTest(config, cluster, store, {
      waitMilliseconds: wait * SECOND,
      interrupted: interruption.signal,
      onCheck: (check) => say(...describeCheck(check)),
      onLink(name) {
        if (name === 'sink') process.stderr.write(`Waiting up to ${wait} s for each of the next links.\n`);
        if (name === 'click') process.stderr.write(`Now click "Finish the test" in Slack, within ${wait} s.\n`);
      },
    }).run();
    const failed = checks.find(({ status }) => status === 'fail');
    if (!interruption.signal.aborted)
      say('', failed ? `The first link that fails is: ${failed.name}.` : 'Every link that was tried works.');
    return { title, checks };
  });

const writeBundle = (config: Config, file: string, wanted: string | undefined, say: Say): Promise<Section> =>
  withStore(config, async (store, fleet) => {
    const clusters = wanted === undefined ? fleet.clusters : [findCluster(fleet, wanted)];
    const { drains, checks } = await gatherBundle(config, clusters, store);
    let result = ok('bundle', checks.length > 0 ? 'not written' : 'not written, as the log has missed no drain');
    if (drains.length > 0) {
      await writeFile(file, `${JSON.stringify({ drainguard: manifest.version, drains }, null, 2)}\n`).catch(
        (error: unknown) => {
          throw new UsageError(`Cannot write ${file}: ${messageOf(error)}`);
        },
      );
      result = ok('bundle', `wrote ${countOf(drains.length, 'drain')} to ${file}. Read it before you share it`);
    }
    const section = { title: 'Drains of which the log said nothing', checks: [...checks, result] };
    say(styles.bold(section.title), ...section.checks.flatMap(describeCheck));
    return section;
  });
