// Follows one harmless change from the cluster's log to a click in Slack.
import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ClusterConfig, Config } from '../../../shared/config/config.js';
import { failedWith, messageOf } from '../../../shared/model/failure.js';
import { jsonText } from '../../../shared/model/json.js';
import { SELF_TEST_PREFIX } from '../../../shared/model/self-test.js';
import { describeDuration } from '../../../shared/model/time.js';
import { parseEntry } from '../../../shared/parse/entries/index.js';
import type { Store } from '../../../shared/ports/store.js';
import { changeSelfTest, loadSelfTest, openSelfTest, type StepName } from '../../../shared/records/self-tests.js';
import type { Tap } from '../../pubsub/tap.js';
import { fail, ok, warn, type Check } from './check.js';
import { FIXES } from './end-to-end-fixes.js';
import { applyManifests } from './needs.js';
import { reachCluster, reachGoogle } from './reach.js';

const NAMESPACE = 'default';
const POLL_MILLISECONDS = 500;

/** What it means when the function stores no result for a step. */
const SILENCES: Record<StepName, string> = {
  function: 'stored no sign of the entry',
  cluster: 'the function did not finish reading it',
  slack: 'the function did not finish posting',
  click: "no approver's click arrived",
};

export interface EndToEndOptions {
  /** For each link. */
  waitMilliseconds: number;
  /** Ends the waiting, but not the clean-up. */
  interrupted: AbortSignal;
  onCheck: (check: Check) => void;
  /** Told of each link before it is tried. */
  onLink: (name: string) => void;
}

/** `at` is when the link was passed, if that is not now. */
type Outcome = Check & { at?: number };

const interruptedAt = (name: string) => fail(name, 'interrupted', 'Run it again.');

export class EndToEndTest {
  readonly #id = SELF_TEST_PREFIX + randomBytes(6).toString('hex');
  readonly #cleanUps: { fix: string; run: () => Promise<unknown> }[] = [];
  #tap: Tap | undefined;

  constructor(
    private readonly config: Config,
    private readonly cluster: ClusterConfig,
    private readonly store: Store,
    private readonly options: EndToEndOptions,
  ) {}

  /** Stops at the first link that fails. */
  async run(): Promise<Check[]> {
    const { config, cluster, options } = this;
    const links: [name: string, fix: string, follow: (name: string, fix: string) => Promise<Outcome>][] = [
      ['store', FIXES.store, () => this.#open()],
      ['topic', FIXES.topic, () => this.#listen()],
      ['change', FIXES.change, () => this.#change()],
      ['sink', FIXES.sink, () => this.#awaitEntry()],
      [
        'function',
        FIXES.function,
        (name, fix) => this.#awaitStep('function', name, this.#tap ? fix : `${fix} ${FIXES.sink}`),
      ],
      ['cluster', `${FIXES.cluster} ${applyManifests(cluster)}`, (name, fix) => this.#awaitStep('cluster', name, fix)],
    ];
    if (config.slack) links.push(['Slack', FIXES.slack, (name, fix) => this.#awaitStep('slack', name, fix)]);
    if (config.slack && config.slack.interactive !== false)
      links.push(['click', FIXES.click, (name, fix) => this.#awaitStep('click', name, fix)]);

    const checks: Check[] = [];
    const report = (check: Check) => {
      checks.push(check);
      options.onCheck(check);
    };
    let last = Date.now();
    for (const [name, fix, follow] of links) {
      options.onLink(name);
      const { at = Date.now(), ...check }: Outcome = options.interrupted.aborted
        ? interruptedAt(name)
        : await follow(name, fix).catch((error: unknown) =>
            options.interrupted.aborted ? interruptedAt(name) : fail(name, messageOf(error), fix),
          );
      // The function has a clock of its own.
      report({ ...check, milliseconds: Math.max(0, at - last) });
      last = at;
      if (check.status === 'fail') break;
    }
    if (checks.every(({ status }) => status !== 'fail')) {
      if (!config.slack) report(warn('Slack', 'not tried, as there is none', FIXES.noSlack));
      else if (config.slack.interactive === false)
        report(warn('click', 'not tried, as Slack has no function to call', FIXES.noClicks));
    }
    report(await this.#cleanUp());
    return checks;
  }

  async #open(): Promise<Outcome> {
    const { project, location, name } = this.cluster;
    const test = { cluster: { project, location, name }, startedAt: Date.now(), isOver: false, steps: {} };
    await openSelfTest(this.store, this.#id, test);
    this.#cleanUps.push({
      fix: "The test's record expires in a day.",
      run: () => changeSelfTest(this.store, this.#id, (now) => ({ ...now, isOver: true })),
    });
    return ok('store', `opened the test ${this.#id}`);
  }

  async #listen(): Promise<Outcome> {
    const { eventsTopic } = this.config;
    if (!eventsTopic) return warn('topic', 'not watched, as the configuration has no eventsTopic', FIXES.topic);
    const { openTap } = await import('../../pubsub/tap.js');
    try {
      this.#tap = await openTap(eventsTopic, this.#id);
    } catch (error) {
      if (!failedWith(error, 'forbidden')) throw error;
      return warn('topic', `not watched: ${error.message}`, FIXES.tap);
    }
    this.#cleanUps.push({ fix: `Run: gcloud pubsub subscriptions delete ${this.#id}`, run: this.#tap.close });
    return ok('topic', `listening on ${eventsTopic}`);
  }

  async #change(): Promise<Outcome> {
    const { call } = await reachCluster(this.cluster, reachGoogle(this.config), undefined);
    // Credentials that the cluster does not know are refused too, but that leaves no entry to follow.
    await call(({ authentication }) => authentication.createSelfSubjectReview({ body: {} }));
    const target = { namespace: NAMESPACE, name: this.#id };
    const spec = { maxUnavailable: 1, selector: { matchLabels: { 'drainguard/self-test': this.#id } } };
    const body = { apiVersion: 'policy/v1', kind: 'PodDisruptionBudget', metadata: target, spec };
    const unless = (reasons: Parameters<typeof failedWith>[1][]) => (error: unknown) => {
      if (!failedWith(error, ...reasons)) throw error;
    };
    // Before the call, since one that times out may still have made it.
    this.#cleanUps.push({
      fix: `Run: kubectl delete pdb --ignore-not-found -n ${NAMESPACE} ${this.#id}`,
      run: () => call(({ policy }) => policy.deleteNamespacedPodDisruptionBudget(target)).catch(unless(['not-found'])),
    });
    try {
      await call(({ policy }) => policy.createNamespacedPodDisruptionBudget({ namespace: NAMESPACE, body }));
      return ok('change', `made the budget ${NAMESPACE}/${this.#id}, which selects no pod`);
    } catch (error) {
      unless(['forbidden', 'denied'])(error);
      this.#cleanUps.pop();
    }
    // A refused call is logged too. Unlike a refused create, a patch always has its name in the entry.
    await call(({ policy }) => policy.patchNamespacedPodDisruptionBudget({ ...target, body: {} })).catch(
      unless(['forbidden', 'denied', 'not-found']),
    );
    return ok('change', 'you may not make a budget, so the refusal is followed instead');
  }

  async #awaitEntry(): Promise<Outcome> {
    const tap = this.#tap;
    if (!tap) return warn('sink', 'not seen by itself, so the next link includes it', FIXES.tap);
    const entries = await this.#until(async () => {
      const ours = (await tap.pull()).filter((text) => text.includes(this.#id));
      return ours.length > 0 ? ours : undefined;
    });
    if (!entries) return fail('sink', `no entry reached the topic ${this.#waited()}`, FIXES.sink);
    return entries.some((text) => parseEntry(jsonText.safeParse(text).data).length > 0)
      ? ok('sink', 'its log entry reached the topic')
      : fail('sink', 'its log entry reached the topic, in a form that drainguard cannot read', FIXES.form);
  }

  async #awaitStep(step: StepName, name: string, fix: string): Promise<Outcome> {
    const result = await this.#until(async () => (await loadSelfTest(this.store, this.#id))?.steps[step]);
    if (!result) return fail(name, `${SILENCES[step]} ${this.#waited()}`, fix);
    const { at, passed, detail } = result;
    return { ...(passed ? ok(name, detail) : fail(name, detail, step === 'function' ? FIXES.uncovered : fix)), at };
  }

  #waited(): string {
    return `in ${describeDuration(this.options.waitMilliseconds)}`;
  }

  async #until<T>(look: () => Promise<T | undefined>): Promise<T | undefined> {
    const end = Date.now() + this.options.waitMilliseconds;
    for (;;) {
      const found = await look();
      if (found !== undefined || Date.now() >= end) return found;
      this.options.interrupted.throwIfAborted();
      await sleep(POLL_MILLISECONDS);
    }
  }

  async #cleanUp(): Promise<Check> {
    const left: { problem: string; fix: string }[] = [];
    for (const { fix, run } of this.#cleanUps.toReversed())
      await run().catch((error: unknown) => left.push({ problem: messageOf(error), fix }));
    return left.length === 0
      ? ok('clean-up', 'nothing is left in the cluster or in Pub/Sub')
      : fail('clean-up', left.map(({ problem }) => problem).join('; '), left.map(({ fix }) => fix).join(' '));
  }
}
