// Each cli/*/command.ts says what a person needs, in doc comments of the form `@needs COMMAND [--FLAG]: TEXT`.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import type { Command } from 'commander';
import { LISTING, PAUSING, READING } from '../../infra/runtime/doctor/iam.js';
import { PROBE_RIGHTS, writeRules } from '../../shared/actions/rights.js';
import { Multimap } from '../../shared/model/multimap.js';
import { ALL_RESOURCES, API_RESOURCES, RESPONDER_RESOURCES } from '../../shared/model/resources.js';
import { pathOf } from './from-source.js';
import { code, codes, table } from './markdown.js';

/** What `{name}` stands for in a text. */
const LISTS: Partial<Record<string, string>> = {
  scanOnlyKinds: codes(
    ALL_RESOURCES.filter((name) => RESPONDER_RESOURCES.every((read) => read !== name)).map(
      (name) => API_RESOURCES[name].plural,
    ),
  ),
  probeRights: writeRules([PROBE_RIGHTS])
    .map((rule) => `${code(rule.verb)} on ${code(pathOf(rule))}`)
    .join(', '),
  gkeReading: codes(READING),
  gkeListing: code(LISTING),
  gkePausing: code(PAUSING),
};

const withLists = (text: string) =>
  text.replace(/{(\w+)}/g, (placeholder, name: string) => {
    const list = LISTS[name];
    if (!list) throw new Error(`@needs has no list ${placeholder}`);
    return list;
  });

const commandFiles = () =>
  readdirSync('cli')
    .map((folder) => `cli/${folder}/command.ts`)
    .filter(existsSync)
    .map((file) => readFileSync(file, 'utf8'))
    .join('\n');

export function needs(commands: readonly Command[], source = commandFiles()): string {
  const declared = [...source.matchAll(/@needs ([^:\n]+):(.*?)(?=@needs|\*\/)/gs)].map(([, use = '', text = '']) => ({
    use,
    text: withLists(text.replace(/\n *\*? */g, ' ').trim()),
  }));
  const rows = commands.flatMap((command) => {
    const name = command.name();
    if (!declared.some(({ use, text }) => use === name && text))
      throw new Error(`The command ${name} needs a doc comment, for the manual, if only "@needs ${name}: No rights"`);
    const uses = [name, ...command.options.map(({ long }) => `${name} ${long}`)];
    return declared.filter(({ use }) => uses.includes(use));
  });
  const stray = declared.find((row) => !rows.includes(row));
  if (stray) throw new Error(`@needs ${stray.use}: there is no such command or flag`);
  return table(
    ['Command', 'Needs'],
    [...Multimap.of(rows, ({ text }) => text)].map(([text, alike]) => [codes(alike.map(({ use }) => use)), text]),
  );
}
