import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { stringify } from 'yaml';
import { streamDocuments } from '../../../../cli/explain/input/documents.js';
import { jsonLines } from '../../../support/explain.js';

async function split(text: string, size = 65_536) {
  const found = { values: [], faults: [] };
  async function* pieces() {
    for (let at = 0; at < text.length; at += size) yield text.slice(at, at + size);
  }
  await streamDocuments(pieces(), {
    document: (value) => found.values.push(...[value].flat()),
    broken: (message, line) => found.faults.push(`${line}: ${message}`),
  });
  return found;
}

const awkward = fc.constantFrom('}', '"', '\\', '\n---\n', '\n- a', '{"insertId":', '],[', 'é😀');
const entries = fc.array(
  fc.record({ insertId: awkward, list: fc.array(fc.record({ a: fc.oneof(awkward, fc.nat()) })) }),
  { minLength: 1 },
);
const size = fc.integer({ min: 1, max: 300 });

describe('splitting', () => {
  test.each([
    ['JSON Lines', jsonLines],
    ['an array on one line', (list) => JSON.stringify(list)],
    ['an indented array', (list) => JSON.stringify(list, null, 2)],
    ['indented objects', (list) => list.map((entry) => JSON.stringify(entry, null, '\t')).join('\n')],
    ['an array with no indentation', (list) => JSON.stringify(list, null, 1).replace(/^ +/gm, '')],
    ['objects on one line', (list) => list.map((entry) => JSON.stringify(entry)).join('')],
    ['YAML documents', (list) => list.map((entry) => `---\n${stringify(entry)}`).join('')],
    ['a YAML list', (list) => stringify(list)],
  ])('finds every entry of %s, wherever the pieces end', async (_, write) => {
    await fc.assert(
      fc.asyncProperty(entries, size, async (list, size) => {
        expect(await split(write(list), size)).toMatchObject({ values: list, faults: [] });
      }),
      { seed: 5, numRuns: 100 },
    );
  });

  test('a JSON line that is cut anywhere costs only itself', async () => {
    await fc.assert(
      fc.asyncProperty(entries, fc.nat(), fc.nat(), size, async (list, which, where, size) => {
        const lines = list.map((entry) => JSON.stringify(entry));
        const index = which % lines.length;
        lines[index] = lines[index].slice(0, 1 + (where % (lines[index].length - 1)));
        const { values, faults } = await split(lines.join('\n'), size);
        expect(values).toEqual(list.toSpliced(index, 1));
        expect(faults).toEqual([expect.stringMatching(`^${index + 1}: `)]);
      }),
      { seed: 6, numRuns: 1000 },
    );
  });

  test('an entry that lost a brace in an indented array costs only itself', async () => {
    const list = [1, 2, 3].map((id) => ({ id, inner: { list: [{ id }] } }));
    const lines = JSON.stringify(list, null, 2).split('\n');
    const { values, faults } = await split(lines.toSpliced(19, 1).join('\n'));
    expect(values).toEqual([list[0], list[2]]);
    expect(faults).toEqual(['12: the entry is not valid JSON; skipped through line 20']);
  });

  test('a long string of wide characters is read whole from an array on one line', async () => {
    const list = [{ text: `a${'é😀"'.repeat(40_000)}` }, { text: '😀'.repeat(80_000) }];
    expect(await split(JSON.stringify(list))).toEqual({ values: list, faults: [] });
  });

  test('a line of comment between JSON entries is no fault', async () => {
    expect(await split('// Monday\n{"id":1}\n/* Tuesday */\n{"id":2}')).toEqual({
      values: [{ id: 1 }, { id: 2 }],
      faults: [],
    });
  });

  test('a break in an array on one line keeps the entries before it, and says what was lost', async () => {
    expect(await split('[{"id":1},{"id" 2},{"id":3}]')).toEqual({
      values: [{ id: 1 }],
      faults: ['1: the entry is not valid JSON; the rest of the line was not read'],
    });
  });

  test('a quote that is never closed costs only its own YAML document, in a file of many pieces', async () => {
    const documents = Array.from({ length: 200 }, (_, id) => `---\nid: ${id}\npadding: ${'x'.repeat(1000)}\n...\n`);
    const { values, faults } = await split(documents.with(100, '---\nid: "open\n').join(''));
    expect([values.length, faults]).toEqual([199, ['402: not valid YAML or JSON']]);
  });

  test('a YAML item that is too large costs only itself', async () => {
    const { values, faults } = await split(`- id: 1\n- list:\n${`  - ${'x'.repeat(1000)}\n`.repeat(10_000)}- id: 3\n`);
    expect([values, faults]).toEqual([[{ id: 1 }, { id: 3 }], [expect.stringMatching(/^2: .*limit of 4 MiB/)]]);
  });

  test('an array that is cut anywhere is never taken for a whole one', async () => {
    const text = JSON.stringify([{ a: [{ b: 1 }] }, { a: '}]' }], null, 2);
    for (let length = 1; length < text.length; length++) {
      expect((await split(text.slice(0, length))).faults).toHaveLength(1);
    }
  });

  const aliases = `a: &a [1]\n${[...'bcdefghi'].map((key, index) => `${key}: &${key} [${`*${'abcdefgh'[index]},`.repeat(9)}]`).join('\n')}`;
  test.each([
    ['deep JSON', `{"a":${'['.repeat(1e6)}`, 'limit of 100 levels'],
    ['deep arrays', '['.repeat(1e6), 'limit of 100 levels'],
    ['huge JSON', `{"a":"${'x'.repeat(17 * 2 ** 20)}"}`, 'limit of 16 MiB'],
    ['deep YAML', `a: ${'['.repeat(1e5)}`, 'limit of 100 levels'],
    ['YAML that holds itself', 'a: &a [*a]', 'inside its own anchor'],
    ['huge YAML', `a: ${'x'.repeat(5 * 2 ** 20)}`, 'limit of 4 MiB'],
    ['a flood of aliases', aliases, 'too many YAML aliases'],
    ['two YAML entries run together', 'a: 1\na: 2', '2: a key is repeated'],
    ['bad YAML', 'a: 1\nb: "open', '2: not valid YAML'],
  ])('refuses %s and reads on', async (_, text, fault) => {
    const { values, faults } = await split(`${text}\n${text.startsWith('a:') ? '---\n' : ''}{"next":1}\n`);
    expect(values).toEqual([{ next: 1 }]);
    expect(faults[0]).toContain(fault);
  });
});
