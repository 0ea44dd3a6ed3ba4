import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, describe, expect, test } from '@jest/globals';
import getPort from 'get-port';
import { parseConfig } from '../../../shared/config/config.js';
import { ACTION_NAMES } from '../../../shared/actions/index.js';
import { CLI, drainguard } from '../../support/cli.js';
import { startProcess, temporaryFolder } from '../../support/processes.js';
import { until } from '../../support/wait.js';

const read = (path) => readFileSync(path, 'utf8');
const pages = [
  'README.md',
  'CONTRIBUTING.md',
  ...['examples/observe', 'terraform', 'test', 'test/bench', 'test/drills/faults', 'test/sandbox'].map(
    (path) => `${path}/README.md`,
  ),
  ...readdirSync('docs')
    .filter((file) => file.endsWith('.md'))
    .map((file) => `docs/${file}`),
];
const blocks = (info, among = pages) =>
  among.flatMap((page) =>
    [...read(page).matchAll(/^```([^\n]*)\n(.*?)^```/gms)]
      .filter((match) => match[1] === info)
      .map((match) => ({ page, text: match[2] })),
  );
const shellLines = blocks('sh').flatMap(({ page, text }) =>
  text
    .replaceAll('\\\n', '')
    .split('\n')
    .map((line) => ({ page, line })),
);
const calls = shellLines.flatMap(({ page, line }) => {
  const words = line.match(/(?:^|\| )(?:npx )?drainguard ([^|>#]+)/)?.[1];
  return words ? [{ page, words: words.trim() }] : [];
});
const folder = temporaryFolder();
afterAll(() => folder.remove());

describe('the docs', () => {
  test('link only to files and headings that exist', () => {
    const anchorsOf = (path) =>
      [...read(path).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
        title
          .toLowerCase()
          .replace(/[^\w -]/g, '')
          .replaceAll(' ', '-'),
      );
    const links = pages.flatMap((page) =>
      [...read(page).matchAll(/\]\((?!https:)([^)#]*)(?:#([^)]*))?\)/g)].map(([, file, anchor]) => ({
        page,
        path: file ? join(dirname(page), file) : page,
        anchor,
      })),
    );
    expect(links.length).toBeGreaterThan(20);
    expect(
      links.filter(({ path, anchor }) => !existsSync(path) || (anchor && !anchorsOf(path).includes(anchor))),
    ).toEqual([]);
  });

  test('are all listed in the README', () => {
    expect(pages.filter((page) => page.startsWith('docs/') && !read('README.md').includes(`(${page})`))).toEqual([]);
  });

  test('name only npm scripts that exist', () => {
    const named = pages.flatMap((page) =>
      [...read(page).matchAll(/npm run (?:-s )?([a-z]+)/g)].map(([, script]) => script),
    );
    expect(Object.keys(JSON.parse(read('package.json')).scripts)).toEqual(expect.arrayContaining(named));
  });

  test('use only commands and flags that exist', async () => {
    const commands = [...new Set(calls.map(({ words }) => words.split(' ')[0]))];
    expect(commands).toEqual(expect.arrayContaining(['scan', 'explain', 'serve', 'doctor']));
    for (const command of commands) {
      const { stdout: help } = await drainguard([command, '--help']);
      expect(help).toContain(`Usage: drainguard ${command}`);
      const flags = calls
        .filter(({ words }) => words.startsWith(command))
        .flatMap(({ words }) => words.match(/(?<= )--?[a-z][a-z-]*/g) ?? []);
      expect([command, flags.filter((flag) => !new RegExp(`[ ,]${flag}[ ,]`).test(help))]).toEqual([command, []]);
    }
  });

  test.each(calls.filter(({ words }) => /^(scan|explain) .*examples\//.test(words)))(
    '$page: `drainguard $words` runs',
    async ({ words }) => {
      const { status, stdout } = await drainguard(words.split(/ +/));
      expect(status).toBeLessThan(2);
      expect(stdout).toMatch(/checkout|node-1/);
    },
  );

  test('show how to serve the example and send it an event', async () => {
    const port = String(await getPort({ host: '127.0.0.1' }));
    const [serve, send] = blocks('sh', ['examples/observe/README.md']).map(({ text }) =>
      text.trim().replace('8080', port),
    );
    const server = startProcess(process.execPath, [CLI, ...serve.split(' ').slice(1)]);
    try {
      await until('the server listens', () => server.output().includes(`http://127.0.0.1:${port}`));
      expect(spawnSync('sh', ['-c', send]).status).toBe(0);
      await until('the message', () => server.output().includes('Would pause the upgrade of default-pool'));
    } finally {
      await server.stop();
    }
  });

  test('hold configurations that parse', () => {
    const examples = blocks('yaml').filter(({ text }) =>
      /^(clusters|slack|timing|actions|limits|preset|rules):/m.test(text),
    );
    expect(examples.length).toBeGreaterThan(0);
    for (const { page, text } of examples) {
      const whole = /^clusters:/m.test(text) ? text : `${text}clusters: [{ project: a, location: b, name: c }]`;
      expect(parseConfig(whole, page).clusters).not.toEqual([]);
    }
  });

  test('have the reference tables that the code gives now', () => {
    const { status, stderr } = spawnSync('npm', ['run', '--silent', 'docs', '--', '--check'], { encoding: 'utf8' });
    expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
  });

  test('describe every action', () => {
    const prose = (read('docs/actions.md') + read('docs/pausing.md')).replace(/<!-- generated.*?<!-- end/s, '');
    expect(ACTION_NAMES.filter((name) => !prose.includes(`## ${name}\n`) && !prose.includes(`\`${name}\``))).toEqual(
      [],
    );
  });

  test('lead a maintainer only through files that exist', () => {
    const paths = (read('docs/architecture.md') + read('CONTRIBUTING.md')).match(
      /(?<=`)(shared|functions|infra)\/[\w/.-]+/g,
    );
    expect(paths.length).toBeGreaterThan(10);
    expect(paths.filter((path) => !/[A-Z]/.test(path) && !existsSync(path))).toEqual([]);
  });
});

test('the JSON Schema of the configuration is current', () => {
  const fresh = join(folder.path, 'schema.json');
  execFileSync('npm', ['run', '--silent', 'schema', '--', fresh]);
  expect(read('config.schema.json')).toBe(read(fresh));
});
