// `npm run docs` writes the manual's reference tables from the code. With `--check` it names the stale pages instead.
import { readFileSync, writeFileSync } from 'node:fs';
import { format, resolveConfig } from 'prettier';
import { program } from '../../cli/program.js';
import { needs } from './from-commands.js';
import { actions, findings, keys, limitKeys, rights, timingKeys, workloadKeys } from './from-source.js';
import { customRole, grants, inputs, outputs } from './from-terraform.js';

/** Each part replaces what stands between `<!-- generated: NAME -->` and `<!-- end -->`. */
const PAGES: Record<string, Record<string, () => string>> = {
  'docs/actions.md': { actions },
  'docs/configuration.md': { keys, timingKeys, limitKeys, workloadKeys },
  'docs/findings.md': { findings },
  'docs/permissions.md': { rights, needs: () => needs(program.commands) },
  'terraform/README.md': { inputs, outputs, grants, customRole },
};

for (const [page, parts] of Object.entries(PAGES)) {
  const before = readFileSync(page, 'utf8');
  let text = before;
  for (const [name, write] of Object.entries(parts)) {
    const place = new RegExp(`(?<=<!-- generated: ${name} -->).*?(?=<!-- end -->)`, 's');
    if (!place.test(text)) throw new Error(`${page} has no place for ${name}`);
    text = text.replace(place, () => `\n\n${write()}\n\n`);
  }
  const after = await format(text, { ...(await resolveConfig(page)), filepath: page });
  if (after === before) continue;
  if (process.argv.includes('--check')) {
    console.error(`${page} is out of date: run npm run docs`);
    process.exitCode = 1;
  } else writeFileSync(page, after);
}
