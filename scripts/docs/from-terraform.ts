// This relies on the layout that `terraform fmt` gives, so that the tables can be checked without Terraform.
import { readdirSync, readFileSync } from 'node:fs';
import { code, codes, table } from './markdown.js';

const withoutEnding = (file: string) => file.replace(/\.tf$/, '');
// Sorted without `.tf`, so that variables.tf comes before variables-clusters.tf.
const source = readdirSync('terraform')
  .filter((file) => file.endsWith('.tf'))
  .map(withoutEnding)
  .sort()
  .map((name) => readFileSync(`terraform/${name}.tf`, 'utf8'))
  .join('\n');

/** The top-level blocks whose first words match `kind`, each with the line of comment above it. */
const blocks = (kind: string) =>
  [...source.matchAll(new RegExp(`^(?:# ([^\\n]*)\\n)?${kind} "(\\w+)" {\\n(.*?)^}`, 'gms'))].map(
    ([, comment = '', name = '', body = '']) => ({ comment, name, body }),
  );

const attribute = (body: string, name: string) => new RegExp(`^  ${name} += (.*)`, 'm').exec(body)?.[1];

function descriptionOf(name: string, body: string): string {
  const quoted = attribute(body, 'description');
  if (!quoted) throw new Error(`Terraform's ${name} needs a description, for the manual`);
  return quoted
    .slice(1, -1)
    .replaceAll('\\"', '"')
    .replace(/\bvar\.(\w+)|\[?{.*}]?|\b[a-z]+(?:_[a-z]+)+\b/g, (text, variable?: string) => code(variable ?? text));
}

/** The outermost attributes of an object type, with their defaults. */
function attributesOf(body: string): string {
  const type = /^ {2}type += (?:list\()?object\({(.*?)(?:^ {2}| )}\)+\n(?! {4})/ms.exec(body)?.[1] ?? '';
  const all = [...type.matchAll(/(?:^ {4}|^ (?=\w)|, )(\w+) += (optional\((?:\w+, ([^)]+)\))?)?/gm)];
  const required = all.filter(([, , optional]) => !optional).map(([, name = '']) => name);
  const optional = all.flatMap(([, name = '', isOptional, value]) =>
    isOptional ? [value ? `${name} = ${value}` : name] : [],
  );
  return [
    required.length > 0 ? ` Needs ${codes(required)}.` : '',
    optional.length > 0 ? ` May have ${codes(optional)}.` : '',
  ].join('');
}

export const inputs = (): string =>
  table(
    ['Input', 'Default', 'Meaning'],
    blocks('variable').map(({ name, body }) => {
      const value = attribute(body, 'default');
      return [code(name), value ? code(value) : 'required', descriptionOf(name, body) + attributesOf(body)];
    }),
  );

export const outputs = (): string =>
  table(
    ['Output', 'Holds'],
    blocks('output').map(({ name, body }) => [code(name), descriptionOf(name, body)]),
  );

export const grants = (): string =>
  table(
    ['Role', 'To', 'On'],
    blocks('resource "\\w+_iam_member"').map(({ comment, name, body }) => {
      const [, to, on] = /^To (.*?), on (.*)\.$/.exec(comment) ?? [];
      if (!to || !on) throw new Error(`The grant ${name} needs a comment "To WHOM, on WHAT.", for the manual`);
      const role = /^"roles\/(.*)"$/.exec(attribute(body, 'role') ?? '')?.[1];
      return [role ? code(role) : 'The custom role, below', to, on];
    }),
  );

const listNamed = (name: string) => new RegExp(`^ {2}${name} += \\[[^\\]]*`, 'm').exec(source)?.[0] ?? '';

/** A comment among the role's permissions says where those below it are granted. */
export function customRole(): string {
  const [role] = blocks('resource "google_project_iam_custom_role"');
  const groups = /permissions = concat\(\n {4}# (.*?)\n {2}\)/s.exec(role?.body ?? '')?.[1];
  if (!groups) throw new Error('The permissions of the custom role need a comment "In WHICH PROJECT.", for the manual');
  return table(
    ['Granted', 'Permissions, each after `container.`'],
    groups.split('\n    # ').map((group) => {
      const [where = ''] = group.split('.\n');
      const withLists = group.replace(/local\.(\w+)/g, (_, name: string) => listNamed(name));
      return [where, codes(withLists.match(/(?<="container\.)[\w.]+/g) ?? [])];
    }),
  );
}
