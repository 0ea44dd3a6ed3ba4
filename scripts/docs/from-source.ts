// Names, defaults and rights come from the running code, and each meaning from the doc comment beside it.
import { readFileSync } from 'node:fs';
import { z } from 'zod';
import { ACTIONS } from '../../shared/actions/index.js';
import { PROBE_RIGHTS, READ_RULES, WATCH_RULES, writeRules, type RbacRule } from '../../shared/actions/rights.js';
import { RULES } from '../../shared/assess/rules/index.js';
import { SETTING_ANNOTATIONS } from '../../shared/config/annotations.js';
import { configFile } from '../../shared/config/schema.js';
import { PRESETS } from '../../shared/config/settings.js';
import { Multimap } from '../../shared/model/multimap.js';
import { DAY, HOUR, MINUTE, SECOND } from '../../shared/model/time.js';
import { code, codes, table } from './markdown.js';

const SCHEMA = 'shared/config/schema.ts';
const SETTINGS = 'shared/config/settings.ts';

/** The doc comment directly above the first line that has one and starts with `start`. */
const commentAbove = (source: string, start: string) =>
  new RegExp(String.raw`/\*\*((?:(?!\*/).)*)\*/\s*${start}`, 's')
    .exec(source)?.[1]
    ?.replace(/\n *\*?/g, '')
    .trim();

/** Of a key in one of the named object literals of a file. */
function meaningOf(file: string, objects: string[], key: string): string {
  const source = readFileSync(file, 'utf8');
  const literals = objects.map((name) => new RegExp(`const ${name} = .*?^}`, 'ms').exec(source)?.[0]);
  const meaning = commentAbove(literals.join('\n'), `${key}[:,]`);
  if (!meaning) throw new Error(`${file}: ${key} needs a doc comment, for the manual`);
  return meaning;
}

function asDuration(time: number): string {
  const units = Object.entries({ d: DAY, h: HOUR, m: MINUTE, s: SECOND });
  const [unit, length] = units.find(([, each]) => time >= each && time % each === 0) ?? ['s', SECOND];
  return `${time / length}${unit}`;
}

const byPreset = (none: string, recommended: string) =>
  none === recommended ? code(none) : `${code(none)}; ${code(recommended)} with the preset`;

export function keys(): string {
  const { properties = {} } = z.toJSONSchema(configFile, { io: 'input' });
  const rows = Object.entries(properties).map(([key, schema]) => [
    code(key),
    typeof schema === 'object' && typeof schema.default === 'string' ? code(schema.default) : '',
    meaningOf(SCHEMA, ['tuning', 'configFile'], key),
  ]);
  return table(['Key', 'Default', 'Meaning'], rows);
}

function section(name: 'timing' | 'limits', show: (value: number) => string): string {
  const recommended: Record<string, number> = PRESETS.recommended[name];
  const rows = Object.entries(PRESETS.none[name]).map(([key, value]) => [
    code(key),
    byPreset(show(value), show(recommended[key] ?? value)),
    meaningOf(SETTINGS, [name], key),
  ]);
  return table(['Key', 'Default', 'Meaning'], rows);
}

export const timingKeys = (): string => section('timing', asDuration);
export const limitKeys = (): string => section('limits', String);

export const workloadKeys = (): string =>
  table(
    ['Setting', 'Annotation', 'Meaning'],
    Object.entries(SETTING_ANNOTATIONS).map(([name, { key }]) => [
      code(name),
      code(key),
      meaningOf(SETTINGS, ['workloadSettings'], name),
    ]),
  );

export function actions(): string {
  const alike = Multimap.of(ACTIONS, ({ byDefault, recommended = byDefault }) => byPreset(byDefault, recommended));
  return table(
    ['Default', 'Actions'],
    [...alike].map(([setting, modules]) => [setting, codes(modules.map(({ name }) => name))]),
  );
}

export const findings = (): string =>
  RULES.map((rule) => {
    const source = readFileSync(`shared/assess/rules/${rule.code}.ts`, 'utf8');
    const worst = ['Critical', 'Warning', 'Info'].find((each) => source.includes(`'${each.toLowerCase()}'`));
    if (!worst) throw new Error(`The file of ${rule.code} names no severity`);
    return `### ${code(rule.code)}\n\n${worst}. ${rule.title}. ${commentAbove(source, 'export const') ?? ''}`;
  }).join('\n\n');

export const pathOf = ({ resource, subresource }: RbacRule) => (subresource ? `${resource}/${subresource}` : resource);

export function rights(): string {
  const writers = [...ACTIONS, { name: 'probe', rights: PROBE_RIGHTS }];
  const writes = writeRules(writers.map((each) => each.rights)).map((rule) => [
    code(rule.verb),
    code(pathOf(rule)),
    codes(writers.filter((each) => writeRules([each.rights]).includes(rule)).map(({ name }) => name)),
  ]);
  const reads = [READ_RULES, WATCH_RULES].map((rules) => [
    codes([...new Set(rules.map(({ verb }) => verb))]),
    codes(rules.map(pathOf)),
    'Every mode',
  ]);
  return table(['Verb', 'On', 'For'], [...reads, ...writes]);
}
