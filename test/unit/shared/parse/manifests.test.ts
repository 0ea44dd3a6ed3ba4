import { readFileSync } from 'node:fs';
import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { parseAllDocuments, stringify } from 'yaml';
import { readFiles } from '../../../../cli/scan/read-files.js';
import { parseManifests } from '../../../../shared/parse/manifests.js';
import { parseObject } from '../../../../shared/parse/objects/index.js';
import { barePod, budget, deployment } from '../../../sandbox/workloads.js';

const SHOP = readFileSync('test/fixtures/manifests/shop.yaml', 'utf8');
const objects = parseAllDocuments(SHOP)
  .map((document) => document.toJS())
  .filter(Boolean);
const list = { apiVersion: 'v1', items: objects, kind: 'List' };
const pretty = (value) => JSON.stringify(value, undefined, 2);

function read(text) {
  const { lists, problems } = parseManifests(text, 'file');
  return { found: Object.values(lists).flat(), problems };
}
const meaning = (text) => {
  const { found, problems } = read(text);
  return { problems, found: found.map((object) => ({ ...object, source: undefined })) };
};

test('each object has its line, and one without a namespace is put in the default', () => {
  const { found, problems } = read(SHOP);
  expect(problems).toEqual([]);
  expect(found.map(({ kind, namespace, source }) => `${kind} ${namespace} ${source.line}`)).toEqual([
    'Pod default 63',
    'PodDisruptionBudget shop 31',
    'Deployment shop 4',
    'Service shop 44',
  ]);
});

test.each([
  ['with CRLF', SHOP.replaceAll('\n', '\r\n')],
  ['with a byte order mark on each joined file', `\uFEFF${SHOP.replaceAll('---\n', '\uFEFF---\n')}`],
  ['with a directive and end markers', `%YAML 1.1\n---\n${SHOP.replaceAll('---\n', '...\n--- # next\n')}`],
  ['with a repeated key', SHOP.replace('  replicas: 2', '  replicas: 9\n  replicas: 2')],
  ['as a YAML list', stringify(list)],
  ['in flow style', stringify(list, { collectionStyle: 'flow' })],
  ['as a JSON list', pretty(list)],
  ['as a JSON array', JSON.stringify(objects)],
  ['as JSON Lines', objects.map((object) => JSON.stringify(object)).join('\n')],
  ['as JSON objects in a row', objects.map(pretty).join('')],
  ['as JSON arrays in a row', objects.map((object) => pretty([object])).join('\n')],
  ['as JSON between separators', objects.map(pretty).join('\n---\n')],
])('the same objects are read %s', (_, text) => {
  expect(meaning(text)).toEqual(meaning(SHOP));
});

test.each([
  ['JSON', pretty({ metadata: { list: [{}] }, ...list }), '{'],
  ['YAML', stringify(list), '- apiVersion: policy/v1beta1'],
])('an item of a %s list has its own line', (_, text, start) => {
  const { line } = read(text).found.find(({ kind }) => kind === 'PodDisruptionBudget').source;
  const [first, second] = text.split('\n').slice(line - 1);
  expect(first.trim()).toBe(start);
  expect(first + second).toContain('policy/v1beta1');
});

test("the items of the API server's own list take its kind", () => {
  const items = [{ metadata: { name: 'one' } }];
  expect(read(JSON.stringify({ kind: 'PodList', apiVersion: 'v1', items })).found).toMatchObject([{ kind: 'Pod' }]);
});

test("kubectl's YAML list is read beyond the limit for one document", () => {
  const items = ['a', 'b', 'c'].map((name) => barePod(name, { annotations: { big: 'x'.repeat(1_500_000) } }));
  const { found, problems } = read(stringify({ apiVersion: 'v1', items, kind: 'List' }, { indentSeq: false }));
  expect([found.map(({ name }) => name), problems]).toEqual([['a', 'b', 'c'], []]);
});

describe('a list that is not whole', () => {
  const pods = (size) => ['a', 'b', 'c'].map((name) => barePod(name, { annotations: { big: 'x'.repeat(size) } }));
  const asKubectl = (items, metadata = {}) =>
    stringify({ apiVersion: 'v1', items, kind: 'List', metadata }, { indentSeq: false });

  test.each([
    ['YAML', asKubectl(pods(1)), 'items:', 'kind: List'],
    ['JSON', pretty({ apiVersion: 'v1', items: pods(1), kind: 'List' }), '{', '"List"\n}'],
  ])('is a problem wherever %s is cut', (_, text, first, last) => {
    for (let end = text.indexOf(first) + first.length; end < text.indexOf(last) + last.length; end++) {
      expect([end, read(text.slice(0, end)).problems.length > 0]).toEqual([end, true]);
    }
  });

  test.each([1, 1_500_000])('still gives its items, of %d bytes each', (size) => {
    const whole = asKubectl(pods(size), { continue: '' });
    const summary = (text) => {
      const { found, problems } = read(text);
      return [found.length, ...problems.map(({ line, message }) => `${line}: ${message}`)];
    };
    expect(summary(whole)).toEqual([3]);
    expect(summary(whole.slice(0, whole.indexOf('kind: List')))).toEqual([3, expect.stringMatching(/^1: .*cut short/)]);
    expect(summary(asKubectl(pods(size), { continue: 'abc' }))).toEqual([3, expect.stringMatching(/^1: .*one page/)]);
  });
});

test('JSON with a comma before its last bracket is not taken to be cut short', () => {
  expect(read('{"kind": "Pod", "metadata": {"name": "a"},}')).toMatchObject({ found: [{ name: 'a' }], problems: [] });
});

test('an alias takes the latest anchor of its name, however many there are', () => {
  const item = (at) => `- { kind: Pod, metadata: { name: &name pod-${at}, labels: { <<: *base, app: *name } } }\n`;
  const { found, problems } = read(
    `base: &base { team: shop }\nitems:\n${Array.from({ length: 6000 }, (_, at) => item(at)).join('')}`,
  );
  expect([problems, found.length, found.at(-1).labels]).toEqual([[], 6000, { team: 'shop', app: 'pod-5999' }]);
});

test('an empty selector selects everything, except before policy/v1', () => {
  const selectorIn = (apiVersion) =>
    parseObject('budgets', { ...budget('all', { selector: {} }), apiVersion }).selector;
  expect([selectorIn('policy/v1'), selectorIn('policy/v1beta1')]).toEqual([
    { matchLabels: {}, matchExpressions: [] },
    undefined,
  ]);
});

test("YAML 1.1's booleans are read as kubectl reads them", () => {
  const paused = (word) =>
    read(`kind: Deployment\nmetadata: { name: web }\nspec: { paused: ${word} }`).found[0]?.paused;
  expect(['yes', 'Off', 'true', 'maybe'].map(paused)).toEqual([true, false, true, undefined]);
});

test('progress is told within a file, and not only between files', async () => {
  const shown = [];
  await readFiles(['test/fixtures/manifests/shop.yaml'], undefined, { show: (text) => shown.push(text) });
  expect(shown.at(-1)).toBe('Reading test/fixtures/manifests/shop.yaml (1 of 1), line 63');
});

test('nothing that may be secret is kept', () => {
  const container = {
    env: [{ name: 'KEY', value: 'hunter2' }],
    args: ['hunter2'],
    lifecycle: { preStop: { exec: { command: ['hunter2'] } } },
  };
  const annotations = { 'kubectl.kubernetes.io/last-applied-configuration': 'hunter2', 'drainguard/ignore': 'true' };
  const pod = parseObject('pods', barePod('web', { container, annotations }));
  expect(JSON.stringify(pod)).not.toContain('hunter2');
  expect(pod.annotations).toEqual({ 'drainguard/ignore': 'true' });
});

describe('a broken document is reported with its line, and its neighbours are still read', () => {
  const good = (name) => `kind: Pod\nmetadata: { name: ${name} }\n`;
  const aliases = [...'bcdefghij'].map((name, at) => `${name}: &${name} [${Array(9).fill(`*${'abcdefghi'[at]}`)}]`);
  test.each([
    ['bad indentation', 'kind: Pod\nmetadata:\n  name: x\n labels: {}', 7, /not valid YAML/],
    ['an open quote', 'kind: "Pod', 5, /not valid YAML/],
    ['a missing separator', good('x') + good('y'), 6, /"---" missing/],
    ['a no-break space', 'kind:\u00a0Pod\nmetadata: {}', 4, /no-break space/],
    ['no kind', 'metadata: { name: x }', 4, /no kind/],
    ['no name', 'kind: Pod\nmetadata: {}', 4, /metadata\.name: missing/],
    [
      'a word for a number',
      stringify(deployment('x', { replicas: 'hunter2' })),
      4,
      /^Deployment has an invalid spec\.replicas: expected number, received string$/,
    ],
    ['a bad quantity', stringify(barePod('x', { memory: '1GB' })), 4, /requests\.memory: expected a quantity/],
    [
      'a number in quotes',
      stringify(budget('x', { minAvailable: '1' })),
      4,
      /minAvailable: expected a whole number without quotes/,
    ],
    ['both limits', stringify(budget('x', { minAvailable: 1, maxUnavailable: 1 })), 4, /cannot both be set/],
    ['labels straight under selector', stringify(budget('x', { selector: { app: 'x' } })), 4, /only matchLabels/],
    ['an unrendered chart', 'kind: Pod\nmetadata:\n  name: {{ .Values.name }}', 4, /helm template/],
    ['deep YAML', `a: ${'['.repeat(1_000_000)}`, 3, /limit of 100 levels/],
    ['deep JSON', `${'['.repeat(100_000)}${']'.repeat(100_000)}`, 4, /limit of 100 levels/],
    ['an alias bomb', ['a: &a [x]', ...aliases].join('\n'), 3, /too many YAML aliases/],
    [
      'a merge bomb',
      ['a: &a { x: 1 }', ...aliases.map((line) => line.replace(/\[.*/, '{ <<: $& }'))].join('\n'),
      3,
      /too many YAML aliases/,
    ],
    ['a list that holds itself', '&all\nkind: List\nitems: [*all]', 6, /inside its own anchor/],
    ['an alias without an anchor', 'kind: Pod\nmetadata: *other', 5, /no anchor/],
    ['a giant flow sequence', `a: [${'1,'.repeat(1_950_000)}]`, 3, /limit of 1,000,000 YAML tokens/],
    ['JSON that is cut short', '{"kind": "List", "items": [{"kind": "Po', 4, /cut short/],
    ['a huge document', `a: ${'x'.repeat(5 * 2 ** 20)}`, 3, /limit of 4 MiB/],
  ])('%s', (_, broken, line, message) => {
    const { found, problems } = read(`${good('before')}---\n${broken}\n---\n${good('after')}`);
    expect(found.map(({ name }) => name)).toEqual(['before', 'after']);
    expect(problems).toEqual([{ file: 'file', line, message: expect.stringMatching(message) }]);
  });
});

test('no damage to a file makes the parser throw, or lose everything in silence', () => {
  const damage = fc.tuple(fc.constantFrom(SHOP, pretty(list)), fc.nat(1500), fc.nat(40), fc.string({ maxLength: 4 }));
  fc.assert(
    fc.property(damage, ([text, at, length, inserted]) => {
      const { found, problems } = read(text.slice(0, at) + inserted + text.slice(at + length));
      return found.length + problems.length > 0;
    }),
    { seed: 1, numRuns: 200 },
  );
});

describe('a JSON list', () => {
  const pod = (name, note = '') => JSON.stringify({ kind: 'Pod', metadata: { name, annotations: { note } } });
  const placesIn = (items) => {
    const { lists, problems } = parseManifests(`{"kind": "List", "items": [\n${items.join(',\n')}\n]}`, 'list.json');
    return [...lists.pods.map(({ name, source }) => [name, source.line]), ...problems.map(({ line }) => line)];
  };

  test('is not misled by brackets and quotes in strings, or by items that are no objects', () => {
    expect(placesIn([pod('a', '"items": [{\\'), 'null', pod('b', ']}')])).toEqual([
      ['a', 2],
      ['b', 4],
    ]);
  });

  test('that is too long for YAML is read up to its broken item', () => {
    expect(placesIn([pod('a', 'x'.repeat(5e6)), '{"kind": Pod}', pod('b')])).toEqual([['a', 2], 3]);
  });

  test.each([
    ['an array', (items) => `[${items}]`],
    ["kubectl's list", (items) => `{"apiVersion": "v1", "items": [${items}], "kind": "List"}`],
  ])('that breaks off says that the rest was not read, as %s on one line', (_, wrap) => {
    expect(read(wrap([pod('a', 'x'.repeat(5e6)), '{"kind"', pod('b')]))).toMatchObject({
      found: [{ name: 'a' }],
      problems: [{ line: 1, message: expect.stringContaining('the rest of the document was not read') }],
    });
  });

  test('that is cut short costs only its own line of long JSON Lines', () => {
    const { found, problems } = read([`[${pod('a')}, {"kind":`, pod('b', 'x'.repeat(5e6)), pod('c')].join('\n'));
    expect([found.map(({ name }) => name), problems.map(({ line }) => line)]).toEqual([['b', 'c'], [1]]);
  });
});

test.each([
  ['apps/v1', 'Deploymnet', 1],
  ['policy/v1', 'PodDisruptionBudget.', 1],
  ['apps/v1', 'ControllerRevision', 0],
  ['apps.openshift.io/v1', 'DeploymentConfig', 0],
])('in %s, the kind %s makes %i problems', (apiVersion, kind, count) => {
  const { problems } = parseManifests(JSON.stringify({ apiVersion, kind, metadata: { name: 'web' } }), 'web.json');
  expect(problems).toHaveLength(count);
});
