import { describe, expect, test } from '@jest/globals';
import { openChat } from '../../../infra/runtime/chat.js';
import { MINUTE, SECOND } from '../../../shared/model/time.js';
import { tell } from '../../../shared/tell/notifier.js';
import { until } from '../../support/wait.js';
import { anApproval, aNote, anIncident, anUpgrade, aRisk, LEDGER } from '../../fixtures/incidents.js';
import { openWorkspace, ROUTES } from './workspace.js';

const ID = anIncident().id;
const at = (upgraded: number, notes = []) =>
  anIncident({ upgrade: anUpgrade({ nodes: { total: 50, upgraded } }), notes });

describe('one message an incident', () => {
  test('is posted without unfurling, then updated in place, and has no thread without notes', async () => {
    const { slack, show } = await openWorkspace();
    expect([await show(at(1)), await show(at(2))]).toEqual([true, true]);
    expect(slack.calls.map(({ method }) => method)).toEqual(['chat.postMessage', 'chat.update']);
    expect(slack.calls[0].fields).toMatchObject({ unfurl_links: 'false', unfurl_media: 'false', parse: 'none' });
    expect(slack.messages().map(slack.text)).toEqual([expect.stringContaining('2 of 50 nodes')]);
  });

  test('costs no call and no write while nothing changes, even when the caller holds an old copy', async () => {
    const { slack, services, show, save, writes, advance } = await openWorkspace({ slack: { routes: ROUTES } });
    const old = await save(at(1));
    await show(at(2, [aNote(1)]));
    const before = [slack.calls.length, writes.count];
    advance(90 * MINUTE);
    expect([await tell(services, ID), await tell(services, ID, old)]).toEqual([true, true]);
    expect([slack.calls.length, writes.count]).toEqual(before);
  });

  test('gets new notes as one reply, shown in the channel only when a person is needed and not just notified', async () => {
    const { slack, show } = await openWorkspace();
    const notes = [aNote(1, { level: 'page' }), aNote(2), aNote(3), aNote(4, { level: 'ask' }), aNote(5)];
    for (const count of [1, 3, 5]) await show(at(1, notes.slice(0, count)));
    const replies = slack.thread(slack.messages()[0]);
    expect(replies.map((reply) => [slack.text(reply).match(/Note \d/g), reply.broadcast])).toEqual([
      [['Note 1'], false],
      [['Note 2', 'Note 3'], false],
      [['Note 4', 'Note 5'], true],
    ]);
  });

  test('keeps a page among a week of notes, and counts the rest', async () => {
    const { slack, show } = await openWorkspace();
    const notes = Array.from({ length: 2000 }, (_, index) => aNote(index + 1, { level: index ? 'info' : 'page' }));
    await show(at(1, notes));
    expect(slack.thread(slack.messages()[0]).map(slack.text)).toEqual([
      expect.stringMatching(/Note 1\.[^]*Note 2000\.\n1985 more notes not shown/),
    ]);
  });

  test('gets a long thread of questions a part at a time, with a call for attention ahead of the rest', async () => {
    const { slack, show } = await openWorkspace();
    const approvals = Array.from({ length: 400 }, (_, index) => anApproval({ id: `a${index}`, key: `k${index}` }));
    const thread = () => slack.thread(slack.messages()[0]).map(slack.text);
    expect(await show(anIncident({ approvals }))).toBe(false);
    const before = thread().length;
    expect(await show(anIncident({ approvals, notes: [aNote(1, { level: 'page' })] }))).toBe(true);
    expect(thread()[before]).toContain('Note 1.');
    expect(thread().filter((text) => text.includes('Questions, page'))).toHaveLength(40);
  });

  test('goes to the terminal without a token', async () => {
    const { slack, services, show } = await openWorkspace();
    let printed = '';
    services.chat = await openChat(services.config, { token: undefined, write: (text) => (printed += text) });
    await show(anIncident({ risks: [aRisk({ text: 'a < b \u001b[2J' })] }));
    expect(printed).toContain('• shop/checkout would go dark. a < b  [2J');
    expect(slack.calls).toEqual([]);
  });
});

describe('what is owed arrives', () => {
  test('after Slack was down', async () => {
    const { slack, services, show, advance } = await openWorkspace();
    slack.faults.down = true;
    for (let node = 1; node <= 20; node++) expect(await show(at(node, [aNote(1)]))).toBe(false);
    expect(slack.calls).toHaveLength(3);
    slack.heal();
    advance(MINUTE);
    expect(await tell(services, ID)).toBe(true);
    expect(slack.messages().map(slack.text)).toEqual([expect.stringContaining('20 of 50')]);
    expect(slack.thread(slack.messages()[0])).toHaveLength(1);
  });

  test('no sooner than Retry-After', async () => {
    const { slack, services, show, advance } = await openWorkspace();
    slack.faults.rateLimited = 40;
    expect(await show(at(1))).toBe(false);
    slack.heal();
    advance(39 * SECOND);
    expect(await tell(services, ID)).toBe(false);
    expect(slack.calls).toHaveLength(1);
    advance(SECOND);
    expect(await tell(services, ID)).toBe(true);
    expect(slack.messages()).toHaveLength(1);
  });

  test('once, when Slack times out after posting the message and again after posting its reply', async () => {
    const { slack, services, show } = await openWorkspace({ timeoutMilliseconds: 1500 });
    slack.faults.hangAfterPosts = 2;
    expect(await show(at(1, [aNote(1)]))).toBe(false);
    expect(await show(at(2, [aNote(1)]))).toBe(false);
    expect(await tell(services, ID)).toBe(true);
    expect(slack.messages().map(slack.text)).toEqual([expect.stringContaining('2 of 50')]);
    expect(slack.thread(slack.messages()[0])).toHaveLength(1);
  });

  test('once, when the doubtful post lies beyond the first page of history', async () => {
    const { slack, services, show, writes, advance } = await openWorkspace();
    writes.failFrom = 3;
    await show(at(1));
    writes.failFrom = Infinity;
    for (let count = 0; count < 205; count++)
      await services.chat.post({ channel: 'C0123', tag: `other-${count}` }, { text: 'Chatter', blocks: [] });
    advance(MINUTE);
    expect(await tell(services, ID)).toBe(true);
    expect(slack.messages().filter(({ text }) => text !== 'Chatter')).toHaveLength(1);
  });

  test('at the risk of a copy, but without a flood, when history cannot be read', async () => {
    const { slack, services, show, advance, logs } = await openWorkspace({ timeoutMilliseconds: 1500 });
    Object.assign(slack.faults, { hangAfterPosts: 2, missingScope: true });
    for (let node = 1; node <= 10; node++) expect(await show(at(node))).toBe(false);
    expect(slack.messages()).toHaveLength(2);
    advance(5 * MINUTE);
    expect(await tell(services, ID)).toBe(true);
    expect(slack.text(slack.messages().at(-1))).toContain('10 of 50');
    expect(logs).toContainEqual(expect.objectContaining({ message: expect.stringContaining('missing_scope') }));
  });

  test.each([
    ['an update', at(2), 0],
    ['a note', at(1, [aNote(1)]), 1],
  ])('in a new message when %s finds the old one deleted', async (_, next, replies) => {
    const { slack, show } = await openWorkspace();
    await show(at(1));
    slack.remove(slack.messages()[0]);
    expect(await show(next)).toBe(true);
    expect(slack.messages().map((message) => slack.thread(message).length)).toEqual([replies]);
  });

  test.each(['cannot_reply_to_message', 'restricted_action_thread_locked', 'restricted_action_non_threadable_channel'])(
    'in the channel when its thread answers %s',
    async (code) => {
      const { slack, show } = await openWorkspace();
      slack.faults.repliesFailWith = code;
      const note = aNote(1);
      expect(await show(at(1, [note]))).toBe(true);
      expect(slack.messages().map(slack.text)).toEqual([expect.any(String), expect.stringContaining(note.text)]);
    },
  );

  test('in a new thread when Slack takes a reply under a deleted message', async () => {
    const { slack, show } = await openWorkspace();
    await show(at(1));
    slack.faults.orphansAreAccepted = true;
    slack.remove(slack.messages()[0]);
    await show(at(1, [aNote(1)]));
    expect(slack.thread(slack.messages().at(-1))).toHaveLength(1);
  });

  test('once, whichever write an instance dies at', async () => {
    const clean = await openWorkspace();
    const steps = [at(1, [aNote(1)]), at(2, [aNote(1), aNote(2)])];
    for (const step of steps) await clean.show(step);
    expect(clean.writes.count).toBeGreaterThan(8);

    for (let write = 1; write <= clean.writes.count; write++) {
      const { slack, services, show, writes, advance } = await openWorkspace();
      writes.failFrom = write;
      for (const step of steps) await show(step);
      writes.failFrom = Infinity;
      advance(MINUTE);
      expect(await tell(services, ID)).toBe(true);
      expect([write, slack.transcript().match(/\d of 50|Note \d/g)]).toEqual([write, ['2 of 50', 'Note 1', 'Note 2']]);
    }
  });

  test('after the token is put right, and the log names the cause but not the token', async () => {
    const { slack, services, show, logs, advance } = await openWorkspace();
    const { chat } = services;
    services.chat = await openChat(services.config, { token: 'wrong-token' });
    expect(await show(at(1))).toBe(false);
    expect(JSON.stringify(logs)).toMatch(/invalid_auth/);
    expect(JSON.stringify(logs)).not.toMatch(/wrong-token/);
    advance(MINUTE);
    expect(await tell({ ...services, chat }, ID)).toBe(true);
    expect(slack.messages()).toHaveLength(1);
  });
});

describe('a page of questions', () => {
  const asking = (count: number) =>
    anIncident({ approvals: Array.from({ length: count }, (_, n) => anApproval({ id: `${n}`, question: `Q${n}?` })) });
  const questionsIn = (slack) => slack.transcript().match(/Q\d+/g).length;

  test('arrives once, whichever write an instance dies at', async () => {
    const steps = [asking(3), asking(12)];
    const clean = await openWorkspace();
    for (const step of steps) await clean.show(step);

    for (let write = 1; write <= clean.writes.count; write++) {
      const { slack, services, show, writes, advance } = await openWorkspace();
      writes.failFrom = write;
      for (const step of steps) await show(step);
      writes.failFrom = Infinity;
      advance(MINUTE);
      expect([write, await tell(services, ID), questionsIn(slack)]).toEqual([write, true, 12]);
    }
  });

  test.each([
    ['it', (slack) => slack.thread(slack.messages()[0])[0]],
    ['its top message', (slack) => slack.messages()[0]],
  ])('is posted anew at the next change once %s was deleted', async (_, deleted) => {
    const { slack, show } = await openWorkspace();
    await show(asking(3));
    slack.remove(deleted(slack));
    expect(await show(asking(4))).toBe(true);
    expect(slack.thread(slack.messages()[0]).map(slack.text)).toEqual([expect.stringMatching(/Q0[^]*Q3/)]);
  });
});

describe('several instances', () => {
  test('that race post one message and each note once, and end on the latest view', async () => {
    const { slack, services, save } = await openWorkspace();
    const notes = Array.from({ length: 12 }, (_, index) => aNote(index + 1));
    const racing = [];
    for (let node = 1; node <= 12; node++) {
      const record = await save(at(node, notes.slice(0, node)));
      racing.push(tell(services, ID, record), tell(services, ID), tell(services, ID));
    }
    await Promise.all(racing);
    expect(slack.transcript().match(/\d+ of 50|Note \d+\./g)).toEqual(['12 of 50', ...notes.map(({ text }) => text)]);
  });

  test('put the newer view back when one stalls past its lock and then writes an old one', async () => {
    const { slack, show, advance } = await openWorkspace();
    await show(at(1));
    let wake;
    slack.faults.before = () => new Promise((resolve) => (wake = resolve));
    const stalled = show(at(2));
    await until('the update to stall', () => wake);
    slack.heal();
    expect(await show(at(3))).toBe(false);
    advance(MINUTE);
    expect(await show(at(3))).toBe(true);
    wake();
    await stalled;
    expect(slack.messages().map(slack.text)).toEqual([expect.stringContaining('3 of 50')]);
  });
});

describe('a routed channel', () => {
  test('gets a message once something concerns it, and is told when that is over', async () => {
    const { slack, show } = await openWorkspace({ slack: { routes: ROUTES } });
    await show(anIncident({ risks: [aRisk()] }));
    expect(slack.messages('C0PAY')).toEqual([]);

    const notes = [aNote(1), aNote(2, { namespace: 'bank-eu' })];
    await show(anIncident({ risks: [aRisk(), aRisk({ subject: LEDGER })], notes }));
    const [[main], [routed]] = [slack.messages('C0123'), slack.messages('C0PAY')];
    const mentions = (message) =>
      [message, ...slack.thread(message)].flatMap((each) => slack.text(each).match(/checkout|ledger|Note \d/g));
    expect([mentions(main), mentions(routed)]).toEqual([
      ['checkout', 'Note 1'],
      ['ledger', 'Note 2'],
    ]);
    expect(slack.text(main)).toMatch(/2 workloads at risk[^]*#C0PAY 1 workload at risk/);

    await show(anIncident());
    expect(slack.text(routed)).not.toContain('at risk');
  });
});
