// Files whose text is not the manifest that reaches the cluster.
import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { isMap, isPair, Lexer, visit } from 'yaml';
import { unlessRefused } from './refusal.js';
import { keyText } from './source/collections.js';
import { definitionsIn, type Definition } from './source/definitions.js';

const TEMPLATE_NAME = /\.(j2|jinja2?|tpl|tmpl|gotmpl|tftpl|erb|template)(\.(ya?ml|json))?$/i;

export const isNamedAsTemplate = (path: string): boolean => TEMPLATE_NAME.test(path);

function isInChart(path: string): boolean {
  const parent = dirname(path);
  if (parent === path) return false;
  return (basename(path) === 'templates' && existsSync(join(parent, 'Chart.yaml'))) || isInChart(parent);
}

/** An edit would break the checksum that SOPS keeps of the whole file, even where it left the values readable. */
export const isEncrypted = (text: string): boolean =>
  /\bmac"?:\s*["']?ENC\[/.test(text) ||
  /^\$ANSIBLE_VAULT;/.test(text) ||
  text.startsWith('\0GITCRYPT') ||
  (/^sops:/m.test(text) && text.includes('ENC['));

/** Only outside strings: alert rules, dashboards and shell scripts hold braces of their own. */
function hasDirectives(text: string): boolean {
  if (!/\{[{%]|<%|#@/.test(text)) return false;
  let previous = '';
  for (const lexeme of new Lexer().lex(text)) {
    // The lexer emits this control character before a scalar. It is not in the text.
    if (lexeme === '\x1f') continue;
    if (/^(<%|#@[ a-z])/.test(lexeme) || (previous === '{' && /^[{%]/.test(lexeme))) return true;
    previous = lexeme;
  }
  return false;
}

const WORKLOAD_KIND = /^(Deployment|(Stateful|Daemon|Replica)Set|Rollout|PodDisruptionBudget|HorizontalPodAutoscaler)$/;
const FREE_TEXT = new Set(['annotations', 'args', 'command', 'env', 'volumeAttributes']);
const PLACEHOLDER = /\{\{|\$\{|<%/;
const HELM_VALUE = /\{\{-? *(\.Values|\.Release|\.Chart|include )/;

/** A template may be valid YAML, as with `image: "{{ image }}"`. In free text, only Helm's own words give it away. */
function hasPlaceholder({ node }: Definition): boolean {
  if (!isMap(node) || !WORKLOAD_KIND.test(String(node.get('kind')))) return false;
  let found = false;
  visit(node, {
    Scalar(_, { source = '' }, path) {
      const isFree = path.some((outer) => isPair(outer) && FREE_TEXT.has(keyText(outer)));
      found ||= (isFree ? HELM_VALUE : PLACEHOLDER).test(source);
    },
  });
  return found;
}

/** False for a file that does not parse, which is refused later, with the parser's reason. */
const hasPlaceholders = (text: string) =>
  PLACEHOLDER.test(text) && unlessRefused(() => definitionsIn(text).some(hasPlaceholder)) === true;

export const isTemplate = (path: string, text: string): boolean =>
  isNamedAsTemplate(path) || isInChart(path) || hasDirectives(text) || hasPlaceholders(text);
