import { chmodSync, lstatSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { describe, expect, test } from '@jest/globals';
import { stringify } from 'yaml';
import { readTree } from '../../../cli/fix/files.js';
import { writeFiles } from '../../../cli/fix/write.js';
import { budget, deployment } from '../../sandbox/workloads.js';
import { CLI, drainguard } from '../../support/cli.js';
import { spreadOver } from '../../support/world.js';
import { claimed, repository, STORE } from './repository.js';

const FIX = `'${process.execPath}' '${CLI}' fix`;
const WEB = readFileSync(`${STORE}/web.yaml`, 'utf8');
const yaml = (...objects) => objects.map((object) => stringify(object)).join('---\n');
/** Lacks only a budget. */
const unpaced = (name, options = {}) => deployment(name, { replicas: 2, podSpec: spreadOver(name), ...options });

describe('on a repository', () => {
  test('it prints a diff and changes nothing; git apply gives what --write does; then nothing is left', async () => {
    const [applied, written] = [repository(STORE), repository(STORE)];
    const before = applied.contents();
    expect(await applied.fix()).toMatchObject({ status: 0, stdout: expect.stringContaining('--- /dev/null\n') });
    expect(applied.contents()).toEqual(before);

    applied.sh(`git init -q; ${FIX} -f . | git apply`);
    const result = await written.fix('--write');
    expect(result).toMatchObject({ status: 0, stdout: '' });
    expect(claimed(result)).toContain('budget-blocks-drain PodDisruptionBudget store/web');
    const after = written.contents();
    expect(applied.contents()).toEqual(after);
    expect(after['web.yaml']).toContain('\n    maxUnavailable: 1   # agreed with sales\n');

    expect(await written.fix('--write')).toMatchObject({
      status: 0,
      stderr: expect.stringMatching(/^Nothing was changed/),
    });
    expect(written.contents()).toEqual(after);
  });

  test('a budget gets a file of its own beside JSON or in a kustomization, and no namespace that its workload lacks', async () => {
    const { fix, contents } = repository(STORE);
    const before = contents();
    await fix('--write', '--only', 'no-budget');
    const after = contents();
    expect(after).toEqual({
      ...before,
      'api/kustomization.yaml': `${before['api/kustomization.yaml']}- api-pdb.yaml\n`,
      'api/api-pdb.yaml': expect.stringMatching(/^metadata:\n {2}name: api\nspec:.*public: "yes"\n$/ms),
      'search-pdb.json': expect.any(String),
    });
    expect(JSON.parse(after['search-pdb.json']).metadata).toEqual({ name: 'search', namespace: 'store' });
  });

  test('of two namesakes that kustomizations put in different namespaces, only the one without a budget gets one', async () => {
    const bare = (...objects) => yaml(...objects).replace(/^ {2}namespace: .*\n/gm, '');
    const { fix, contents } = repository({
      'a/kustomization.yaml': 'namespace: a\nresources: [all.yaml]\n',
      'a/all.yaml': bare(unpaced('web'), budget('web')),
      'b/kustomization.yaml': 'namespace: b\nresources: [all.yaml]\n',
      'b/all.yaml': bare(unpaced('web')),
    });
    const before = contents();
    const run = await fix('--write', '--only', 'no-budget');
    expect(claimed(run)).toEqual(['no-budget Deployment b/web']);
    expect(run.stderr).toContain('no budget outside these files');
    expect(contents()).toEqual({
      ...before,
      'b/kustomization.yaml': 'namespace: b\nresources: [all.yaml, web-pdb.yaml]\n',
      'b/web-pdb.yaml': expect.not.stringContaining('namespace'),
    });
  });

  test("a saved cluster's pods stay together after their patch, and that is not told as having none", async () => {
    const { fix } = repository({ 'cluster.yaml': readFileSync('examples/observe/cluster.yaml') });
    const { stderr } = await fix();
    expect(stderr).toMatch(/Still there after these edits:\n( {2}co-located Deployment shop\/\w+: .*\n){2}/);
    expect(stderr).toContain('No patch for 1 finding:');
  });

  test('a second replica waits for --only', async () => {
    const { fix, findings } = repository({ 'web.yaml': WEB });
    const single = 'single-replica Deployment store/printer';
    expect((await fix('--write')).stderr).toMatch(/only with --only single-replica:\n {2}Deployment store\/printer: /);
    expect(await findings()).toContain(single);
    expect(claimed(await fix('--write', '--only', 'single-replica'))).toEqual([single]);
    expect(await findings()).not.toContain(single);
  });

  test('a budget is not pointed at a workload that it may never have been meant for', async () => {
    const { fix } = repository({ 'a.yaml': yaml(unpaced('printer'), budget('web')) });
    expect(await fix()).toMatchObject({
      stdout: '',
      stderr: expect.stringContaining('Was it meant for Deployment default/printer?'),
    });
  });

  test('accepted findings are not fixed', async () => {
    const annotated = unpaced('a', { annotations: { 'drainguard/accept': 'no-budget' } });
    const { fix, run, path } = repository({ 'k8s/old.yaml': yaml(annotated, unpaced('b')) });
    writeFileSync(path('baseline.json'), (await run('scan', '-f', 'k8s', '-o', 'json')).stdout);
    writeFileSync(path('k8s/new.yaml'), yaml(unpaced('c')));
    const result = await fix('-f', 'k8s', '--write', '--baseline', 'baseline.json');
    expect(claimed(result)).toEqual(['no-budget Deployment default/c']);
  });

  test('the diff applies in a subfolder, and for a folder elsewhere says where', async () => {
    const { sh, folder, contents } = repository({ 'k8s/my wéb.yaml': WEB });
    const { stdout, stderr } = await drainguard(['fix', '-f', folder]);
    expect(stdout).toMatch(/^--- "a\/k8s\/my /);
    expect(stderr).toContain(`relative to ${folder}.`);
    sh(`git init -q; cd k8s; ${FIX} -f . | git apply`);
    expect(contents()['k8s/my wéb.yaml']).toContain('maxUnavailable: 1');
  });
});

describe('a file as it was saved', () => {
  const text = `# café\n${WEB}---\n${yaml(unpaced('api'))}`;
  const utf16 = (text) => Buffer.from(`\uFEFF${text}`, 'utf16le');
  const FORMS = {
    'crlf.yaml': (text) => Buffer.from(text.replaceAll('\n', '\r\n')),
    'mark.yaml': (text) => Buffer.from(`\uFEFF${text}`),
    'no-final-newline.yaml': (text) => Buffer.from(text.trimEnd()),
    'latin-1.yaml': (text) => Buffer.from(text, 'latin1'),
    'utf-16le.yaml': utf16,
    'utf-16be.yaml': (text) => utf16(text).swap16(),
  };

  test('gets the edits of a clean one, from --write and from git apply', async () => {
    const clean = repository({ 'web.yaml': text });
    await clean.fix('--write');
    const fixed = readFileSync(clean.path('web.yaml'), 'utf8');
    expect(fixed).not.toBe(text);
    // Each in a namespace of its own, so that one run takes them all.
    const saved = (text) =>
      Object.fromEntries(
        Object.entries(FORMS).map(([name, save], at) => [name, save(text.replace(/(namespace: \w+)/g, `$1-${at}`))]),
      );
    const [applied, written] = [repository(saved(text)), repository(saved(text))];
    applied.sh(`${FIX} -f . | git apply`);
    await written.fix('--write');
    const expected = repository(saved(fixed)).contents();
    expect(written.contents()).toEqual(expected);
    expect(applied.contents()).toEqual(expected);
  });

  test('an object is found under any spelling that scan reads', async () => {
    const object = { ...unpaced('web', { namespace: '' }), kind: 'deployment' };
    const { fix } = repository({ 'web.jsonl': JSON.stringify(object).replaceAll('web', '\\u0077eb') });
    expect(claimed(await fix('--write'))).toEqual(['no-budget Deployment default/web']);
  });

  test('a List in JSON stays one JSON value', async () => {
    const list = { apiVersion: 'v1', kind: 'List', items: [unpaced('web'), unpaced('web-2')] };
    const { fix, contents } = repository({ 'all.json': JSON.stringify(list) });
    await fix('--write');
    expect(JSON.parse(contents()['all.json']).items.map(({ kind, metadata }) => `${kind} ${metadata.name}`)).toEqual([
      'Deployment web',
      'Deployment web-2',
      'PodDisruptionBudget web',
      'PodDisruptionBudget web-2',
    ]);
  });
});

describe('it refuses by name, and fixes the rest:', () => {
  const plain = yaml(unpaced('other'));
  const sops = 'sops:\n  mac: ENC[AES256_GCM,data:AAAA,iv:AAAA,tag:AAAA,type:str]\n  encrypted_regex: ^data$\n';

  test.each([
    ['Helm', 'a.yaml', `{{- if .Values.enabled }}\n${plain}{{- end }}\n`, 'a template'],
    ['Helm in a string', 'a.yaml', yaml(unpaced('other', { container: { args: ['{{ .Values.a }}'] } })), 'a template'],
    ["plain YAML among a chart's templates", 'chart/templates/a.yaml', plain, 'a template'],
    ['Jinja', 'a.yaml', `{% if a %}\n${plain}{% endif %}\n`, 'a template'],
    ['Jinja that is valid YAML', 'a.yaml', yaml(unpaced('other', { image: '{{ image }}' })), 'a template'],
    ['Jinja by its extension', 'a.yaml.j2', plain, 'a template'],
    ['envsubst', 'a.yaml', yaml(unpaced('other', { image: 'app:${TAG}' })), 'a template'],
    ['ytt', 'a.yaml', `#@ load("@ytt:data", "data")\n${plain}`, 'a template'],
    ['SOPS', 'a.yaml', plain + sops, 'encrypted'],
  ])('%s', async (_, name, text, what) => {
    const { fix, contents } = repository({
      [name]: text,
      'chart/Chart.yaml': 'name: a\n',
      'web.yaml': yaml(unpaced('web')),
    });
    const result = await fix('--write');
    expect(result).toMatchObject({
      status: 2,
      stderr: expect.stringContaining(`${name} is not edited: it is ${what}.`),
    });
    expect(claimed(result)).toEqual(['no-budget Deployment default/web']);
    expect(contents()[name]).toBe(text);
  });

  test('an encrypted Secret, which is no failure', async () => {
    const { fix } = repository({ 'secret.yaml': `kind: Secret\nmetadata: {name: a}\n${sops}`, 'web.yaml': plain });
    expect(await fix()).toMatchObject({ status: 0, stderr: expect.stringContaining('secret.yaml is not edited') });
  });
});

describe('it changes nothing', () => {
  const web = yaml(unpaced('web'));
  const shared =
    `kind: List\nitems:\n${['web', 'api'].map((name) => `- ${JSON.stringify(deployment(name, { replicas: 2 }))}\n`).join('')}`
      .replace('"spec":{"containers"', '"spec": &pod {"containers"')
      .replace(/"spec":\{"containers".*/, '"spec": *pod }}}');

  test.each([
    ['through a shared anchor', { 'a.yaml': shared }, ['--only', 'not-spread'], /alias.*anchor &pod/s],
    ['in a file with a broken document', { 'a.yaml': `${web}---\na: [` }, [], /^a.yaml:\d+: not valid/],
    ['in one of two copies', { 'a.yaml': web, 'b.yaml': web }, [], /more than once, in a.yaml and b.yaml/],
    [
      'where a template may hold the budget',
      { 'a.yaml': web, 'b.yaml.j2': `{% if a %}\n${yaml(budget('web'))}` },
      [],
      /b.yaml.j2/,
    ],
    [
      'beside the one JSON file given',
      { 'a.json': JSON.stringify(unpaced('web')) },
      ['-f', 'a.json'],
      /give -f the folder/,
    ],
    ['for an unknown code', { 'a.yaml': web }, ['--only', 'no-budgte'], /--only: no finding has the code "no-budgte"/],
    [
      'for a misspelt acceptance',
      { 'a.yaml': yaml(unpaced('web', { annotations: { 'drainguard/accept': 'no-budgte' } })) },
      [],
      /"no-budgte"/,
    ],
    ['for standard input', { 'a.yaml': web }, ['-f', '-'], /cannot read standard input/],
    ['past the limit of size', { 'a.yaml': web + '#'.repeat(2 ** 23) }, [], /a.yaml: .*limit of 8 MiB/],
  ])('%s', async (_, files, args, message) => {
    const { fix, contents } = repository(files);
    expect(await fix(...args, '--write')).toMatchObject({ status: 2, stderr: expect.stringMatching(message) });
    expect(contents()).toEqual(files);
  });

  test.each(['k8s', 'k8s/link.yaml'])('behind a link that leads out of %s', async (given) => {
    const files = { 'outside/web.yaml': web, 'k8s/notes.txt': '' };
    const { fix, contents, path } = repository(files);
    symlinkSync('../outside/web.yaml', path('k8s/link.yaml'));
    symlinkSync('../outside', path('k8s/folder'));
    const { status, stderr } = await fix('-f', given, '--write');
    expect([status, stderr]).toEqual([
      2,
      expect.stringMatching(/k8s\/link.yaml is not edited: it is a link to .*outside the paths/),
    ]);
    expect(contents()).toEqual(files);
  });
});

describe('--write', () => {
  test('leaves a kustomization alone if it was not given, or if the new name is taken by a link', async () => {
    for (const given of ['api/deployment.yaml', 'api']) {
      const { fix, contents, path } = repository(STORE);
      symlinkSync('../api/service.yaml', path('api/api-pdb.yaml'));
      const before = contents();
      await fix('-f', given, '--write');
      expect(contents()).toEqual({ ...before, 'api/deployment.yaml': expect.stringContaining('PodDisruptionBudget') });
    }
  });

  test('keeps the mode of a file, and a link to it', async () => {
    const { fix, path } = repository({ 'web.yaml': WEB });
    chmodSync(path('web.yaml'), 0o750);
    symlinkSync('web.yaml', path('link.yaml'));
    expect(claimed(await fix('--write'))).not.toEqual([]);
    expect(statSync(path('web.yaml')).mode & 0o777).toBe(0o750);
    expect(lstatSync(path('link.yaml')).isSymbolicLink()).toBe(true);
  });

  test('changes no file, and leaves none behind, if one cannot be written in full', () => {
    const files = { 'a.yaml': yaml(unpaced('a')), 'b.yaml': `${yaml(unpaced('b'))}#${'.'.repeat(20_000)}\n` };
    const { sh, contents } = repository(files);
    expect(() => sh(`trap '' XFSZ; ulimit -f 8; ${FIX} -f . --write`)).toThrow(
      /Cannot write b.yaml: .*Nothing was changed/,
    );
    expect(contents()).toEqual(files);
  });

  test('does not overwrite an edit made since the file was read', async () => {
    const { folder, path, contents } = repository({ 'a.yaml': 'a: 1\n', 'b.yaml': 'b: 1\n' });
    const { files } = await readTree([folder]);
    writeFileSync(path('b.yaml'), 'b: 2\n');
    expect(() => writeFiles(files.map((file) => ({ ...file, text: 'c: 3\n' })))).toThrow(
      /b.yaml: it changed while fix ran/,
    );
    expect(contents()).toEqual({ 'a.yaml': 'a: 1\n', 'b.yaml': 'b: 2\n' });
  });
});
