import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { DAY, HOUR } from '../../../shared/model/time.js';
import { OTHER_ANSWERS } from '../../sandbox/gke/settings.js';
import { NEW_VERSION } from '../../sandbox/nodes.js';
import { configFor } from '../../sandbox/responder.js';
import { budget, deployment, service } from '../../sandbox/workloads.js';
import { drainguard } from '../../support/cli.js';
import { describeWith } from '../../support/needs.js';
import { temporaryFolder } from '../../support/processes.js';
import { until } from '../../support/wait.js';
import { ANSWERS, callsTo, exclusionIn, stuck, usePauseDrill } from './steps.js';

const NEWER_VERSION = '1.34.9-gke.300';

describeWith('control-plane', 'the life of a pause', () => {
  const drill = usePauseDrill();
  const { arrange } = drill;

  test.each(ANSWERS)('a click resumes it at the stored version, for good (%s answers)', async (_, gke) => {
    const web = [deployment('web', { on: ['node-1'] }), budget('web'), service('web')];
    const { sandbox, responder } = await arrange({ gke }, { actions: { spread: 'off' } }, web);
    // Its owner edits the policy between drainguard's read and its write.
    const edited = { window: { dailyMaintenanceWindow: { startTime: '04:30' } } };
    sandbox.gke.fail({ on: 'setMaintenancePolicy', times: 1, meanwhile: () => sandbox.gke.setPolicy(edited) });
    await sandbox.gke.upgrade().done;
    await responder.paused();
    const statuses = callsTo(sandbox, 'setMaintenancePolicy').map(({ status }) => status);
    expect(statuses).toEqual([sandbox.gke.settings.stalePolicyStatus, 200]);
    const refused = () => sandbox.timeline.waitFor('eviction-refused', { workload: 'default/db' });
    const drainLimit = (node) => (node === 'node-2' ? refused() : sandbox.timeline.waitFor('node-removed', { node }));
    sandbox.gke.configurePool({ lead: 0, drainLimit });
    await responder.press('approve:resume-upgrade');

    await sandbox.timeline.waitFor('operation-ended', { reason: 'SUCCEEDED' });
    const { summary, losses } = await drill.closed(responder);
    expect(callsTo(sandbox, 'updatePool')).toMatchObject([{ body: { nodeVersion: NEW_VERSION } }]);
    expect(sandbox.gke.policy().window).toEqual(edited.window);
    expect(summary).toMatchObject({ saved: [{ name: 'web' }], unhealthy: [] });
    expect(losses).toMatchObject([{ subject: { name: 'db' }, harm: 'forced' }]);
    expect(await sandbox.meter.read()).toMatchObject({ 'default/web': { darkMs: 0 }, 'default/db': { forced: 1 } });

    // Every entry once more, long after.
    responder.advance(HOUR);
    for (const entry of [...sandbox.logs.entries])
      sandbox.logs.write({ ...entry, timestamp: new Date(Date.parse(entry.timestamp) + 1).toISOString() });
    await sandbox.logs.delivered();
    await responder.settled();
    expect(await responder.incidents()).toMatchObject([{ closedAt: expect.any(Number) }]);
    expect([responder.cancels(), responder.slack.messages().length, responder.slack.buttons()]).toEqual([1, 1, []]);
    expect(responder.pages()).toHaveLength(2);
  });

  test('the exclusion waits for a busy cluster, is renewed, and ends at the limit after a warning', async () => {
    const { sandbox, responder } = await arrange({}, { timing: { pauseLimit: '3d' } });
    const { done } = sandbox.gke.upgrade();
    const free = sandbox.gke.occupy();
    await done;
    await responder.says('not set yet');
    await until('a retry', () => callsTo(sandbox, 'setMaintenancePolicy')[1]);
    free();
    const { since } = await responder.paused();
    expect(exclusionIn(sandbox).maintenanceExclusionOptions.scope).toBe('NO_MINOR_OR_NODE_UPGRADES');

    for (const hours of [20, 40, 60]) {
      expect(responder.pages()).toHaveLength(1);
      responder.advance(20 * HOUR);
      const due = since + Math.min((hours + 24) * HOUR, 3 * DAY);
      await until('the renewal', () => Date.parse(exclusionIn(sandbox).endTime) >= due);
      expect(sandbox.gke.openWindow()).toEqual([]);
    }
    expect(Date.parse(exclusionIn(sandbox).endTime)).toBe(since + 3 * DAY);
    await responder.says('ends for good');
    responder.note('near the limit');
    responder.advance(12 * HOUR);
    await responder.lifted();
    expect(sandbox.gke.openWindow()).toHaveLength(1);
    await responder.says('is not paused again');
    await responder.settled();
    expect([responder.cancels(), responder.slack.messages().length, exclusionIn(sandbox)]).toEqual([1, 1, undefined]);
    expect(responder.pages()).toHaveLength(4);
  });

  test('outside a channel, with no room for an exclusion, it says so and pauses each restart', async () => {
    const year = (at) => [`freeze-${at}`, { startTime: `${at}-12-20T00:00:00Z`, endTime: `${at}-12-30T00:00:00Z` }];
    const policy = (years) => ({ window: { maintenanceExclusions: Object.fromEntries(years.map(year)) } });
    const gke = { releaseChannel: null, maintenancePolicy: policy([2040, 2041, 2042]) };
    const { sandbox, responder } = await arrange({ gke });
    await sandbox.gke.upgrade().done;
    await responder.paused('refused');
    await responder.says('exceeds limit (3)');
    responder.note('refused');
    expect(await sandbox.gke.openWindow()[0].done).toBe('CANCELED');
    await responder.says('it is paused again');
    await responder.settled();
    expect(callsTo(sandbox, 'setMaintenancePolicy')).toHaveLength(2);
    expect(responder.pages()).toHaveLength(2);

    sandbox.gke.setPolicy(policy([2040]));
    await sandbox.gke.openWindow()[0].done;
    await responder.paused();
    expect(
      callsTo(sandbox, 'setMaintenancePolicy').at(-1).body.maintenancePolicy.window.maintenanceExclusions,
    ).toMatchObject({
      'freeze-2040': {},
      'drainguard-pause': { maintenanceExclusionOptions: { scope: 'NO_UPGRADES' } },
    });
    expect(responder.slack.messages()).toHaveLength(1);
  });

  test('undo lifts it though the cluster cannot be opened, and says what it could not do', async () => {
    const { sandbox, responder } = await arrange();
    await sandbox.gke.upgrade().done;
    await responder.paused();
    const folder = await temporaryFolder();
    const file = join(folder.path, 'drainguard.yaml');
    const cluster = { kubeconfig: join(folder.path, 'lost-kubeconfig') };
    writeFileSync(file, JSON.stringify(configFor(sandbox, responder.slack, { cluster })));

    expect(await drainguard(['undo', '--config', file]).finally(folder.remove)).toMatchObject({
      status: 2,
      stdout: expect.stringContaining('Done: remove the maintenance'),
      stderr: expect.stringContaining('lost-kubeconfig'),
    });
    expect(exclusionIn(sandbox)).toBeUndefined();
  });

  test('a vanished exclusion pages, a restart by GKE is paused anew, and one through the exclusion is not', async () => {
    const { sandbox, responder } = await arrange({ gke: OTHER_ANSWERS });
    await sandbox.gke.upgrade().done;
    await responder.paused();
    sandbox.gke.setPolicy({});
    await responder.paused('vanished');
    expect(await sandbox.gke.openWindow()[0].done).toBe('CANCELED');
    await responder.paused();
    expect(responder.pages()).toEqual([expect.stringContaining('Paused'), expect.stringContaining('was removed')]);

    // Nothing says who started it.
    sandbox.logs.configure({ drop: 1 });
    sandbox.gke.upgrade({ manual: true });
    await responder.button('approve:pause-upgrade');
    responder.advance(HOUR);
    await responder.says('whether a person or GKE started it');
    expect([responder.cancels(), responder.slack.messages().length]).toEqual([2, 1]);
  });

  test('a "no" to lifting it does not outlast its cause, and it can still be resumed afterwards', async () => {
    const { sandbox, responder } = await arrange();
    await sandbox.gke.upgrade().done;
    await responder.press('reject:lift-pause');
    await responder.says('rejected by');
    await sandbox.api.delete('PodDisruptionBudget', 'db', 'default');
    await responder.lifted();
    await responder.says('Upgrade waiting');
    await responder.settled();
    responder.note('waiting');
    expect(responder.slack.messages()[0].text).not.toContain('needed');

    await responder.press('approve:resume-upgrade');
    await responder.says('Resumed the upgrade');
    expect(callsTo(sandbox, 'updatePool')).toHaveLength(1);
  });

  test('risks accepted by lifting it hold for that version, and not for a newer one', async () => {
    const { sandbox, responder } = await arrange();
    await sandbox.gke.upgrade().done;
    await responder.paused();
    await responder.press('approve:lift-pause');
    await responder.lifted();
    const [again] = sandbox.gke.openWindow();
    await until('the restart to be seen', async () => (await responder.upgrade()).phase === 'running');
    await responder.settled();
    expect([responder.cancels(), callsTo(sandbox, 'updatePool')]).toEqual([1, []]);
    sandbox.gke.cancel(again.operation);
    await again.done;

    expect(await sandbox.gke.upgrade({ version: NEWER_VERSION }).done).toBe('CANCELED');
    await responder.paused();
    await responder.says('Upgrade ended');
    expect(await responder.incidents()).toMatchObject([
      { closedAt: expect.any(Number) },
      { upgrade: { targetVersion: NEWER_VERSION } },
    ]);
  });

  test('a click resumes only at the version that it showed, also when that is learnt after the cancel', async () => {
    const { sandbox, responder } = await arrange({ gke: OTHER_ANSWERS });
    sandbox.logs.configure({ delay: () => until('the cancel', () => responder.cancels() > 0) });
    sandbox.gke.upgrade();
    await responder.press('approve:pause-upgrade');
    const first = await responder.button('approve:resume-upgrade', NEW_VERSION);
    await responder.paused();

    let outdated = undefined;
    sandbox.gke.setPolicy({});
    sandbox.logs.configure({ delay: () => until('the offer at the old version', () => outdated) });
    sandbox.gke.upgrade({ version: NEWER_VERSION });
    await responder.press('approve:pause-upgrade');
    outdated = await until('a new offer', async () => {
      const offer = await responder.button('approve:resume-upgrade', NEW_VERSION);
      return offer.value !== first.value && offer;
    });
    await responder.button('approve:resume-upgrade', NEWER_VERSION);
    await responder.paused();
    await responder.click(outdated);
    await responder.settled();
    expect(callsTo(sandbox, 'updatePool')).toEqual([]);

    await responder.press('approve:resume-upgrade');
    await responder.says('Resumed the upgrade');
    expect(callsTo(sandbox, 'updatePool')).toMatchObject([{ body: { nodeVersion: NEWER_VERSION } }]);
  });

  test('a click on a message that is out of date accepts only the risks that it showed', async () => {
    const { sandbox, responder } = await arrange();
    await sandbox.gke.upgrade().done;
    await responder.paused();
    const outdated = await responder.button('approve:lift-pause');
    await sandbox.deploy(stuck('ledger', 'node-1'));
    await responder.button('approve:lift-pause', 'default/ledger');
    await responder.click(outdated);
    await responder.lifted();
    expect((await responder.upgrade()).accepted).toEqual(['StatefulSet default/db']);
    expect(await sandbox.gke.openWindow()[0].done).toBe('CANCELED');
  });

  test('a newer upgrade that ran unseen ends it, so that no click can downgrade the pool', async () => {
    const { sandbox, responder } = await arrange();
    await sandbox.gke.upgrade().done;
    await responder.paused();
    await responder.button('approve:resume-upgrade');
    sandbox.logs.configure({ drop: 1 });
    const restore = sandbox.gke.fail({ on: 'listOperations', answer: 503 });
    await responder.says('The GKE API could not be read');
    await sandbox.gke.upgrade({ manual: true, version: NEWER_VERSION, lead: 0, drainLimit: 0 }).done;
    restore();
    await responder.settled();
    await responder.settled();
    expect(responder.slack.buttons().map(({ actionId }) => actionId)).not.toContain('approve:resume-upgrade');
    expect((await drill.closed(responder)).upgrade).toMatchObject({ targetVersion: NEWER_VERSION, phase: 'finished' });
  });

  test('with resume-upgrade: auto it restarts when its cause is gone, but only once by itself', async () => {
    const { sandbox, responder } = await arrange({}, { actions: { 'resume-upgrade': 'auto' } });
    await sandbox.gke.upgrade().done;
    await responder.paused();
    await responder.settled();
    expect(callsTo(sandbox, 'updatePool')).toEqual([]);
    await sandbox.api.delete('PodDisruptionBudget', 'db', 'default');
    await responder.says('Resumed the upgrade');

    await sandbox.deploy([budget('db')]);
    await responder.paused();
    await sandbox.api.delete('PodDisruptionBudget', 'db', 'default');
    await responder.says('Upgrade waiting');
    expect(callsTo(sandbox, 'updatePool')).toMatchObject([{ body: { nodeVersion: NEW_VERSION } }]);
  });

  test('while drainguard is stopped it is not renewed, and its end pages', async () => {
    const { sandbox, responder } = await arrange();
    await sandbox.gke.upgrade().done;
    const { until: end } = await responder.paused();
    await responder.command('stop');
    await responder.says('drainguard is stopped');
    responder.advance(20 * HOUR);
    await responder.settled();
    expect(Date.parse(exclusionIn(sandbox).endTime)).toBe(end);

    responder.advance(4 * HOUR);
    await responder.lifted();
    await responder.settled();
    expect(responder.pages()).toEqual([expect.stringContaining('Paused'), expect.stringContaining('has run out')]);
    expect(exclusionIn(sandbox)).toBeUndefined();
  });

  test('where lifting needs approval, it outlasts its cause until a click', async () => {
    const { sandbox, responder } = await arrange({}, { actions: { 'lift-pause': 'approve' } });
    await sandbox.gke.upgrade().done;
    await responder.paused();
    const { window } = sandbox.gke.policy();
    await sandbox.api.delete('PodDisruptionBudget', 'db', 'default');
    await responder.says('Its cause has been gone since');
    await responder.settled();
    expect(exclusionIn(sandbox)).toBeDefined();
    await responder.press('approve:lift-pause');
    await responder.lifted();
    expect(exclusionIn(sandbox)).toBeUndefined();

    // As if a write that had timed out landed only now.
    sandbox.gke.setPolicy({ window });
    expect(exclusionIn(sandbox)).toBeDefined();
    await until('its removal', () => !exclusionIn(sandbox));
  });
});
