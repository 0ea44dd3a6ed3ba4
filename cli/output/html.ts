import escapeHtml from 'escape-html';

/** Markup that `html` built. Nothing else can make one, so nothing else gets past the escaping. */
class Markup {
  readonly #text: string;

  constructor(text: string) {
    this.#text = text;
  }

  toString(): string {
    return this.#text;
  }
}

export type Html = Markup;
type Content = Html | string | number | false | null | undefined | readonly Content[];

function render(content: Content): string {
  if (content === false || content === null || content === undefined) return '';
  if (content instanceof Markup) return content.toString();
  if (typeof content === 'object') return content.map(render).join('');
  return escapeHtml(String(content).replace(/\p{Bidi_Control}/gu, ' '));
}

/** Escapes every value, for text or a quoted attribute. Lists are joined; `false`, `null` and `undefined` vanish. */
export const html = (parts: TemplateStringsArray, ...values: Content[]): Html =>
  new Markup(parts.map((part, index) => part + render(values[index])).join(''));

const SHELL_CSS = `
:root {
  color-scheme: light dark;
  --page: #f6f7f9; --card: #fff; --text: #1b2230; --muted: #5a6577; --line: #dde1e8;
  --critical: #c22a2a; --warning: #96590a; --info: #2160c4; --good: #1a7742;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #11151c; --card: #1a202a; --text: #e5e9f0; --muted: #9aa5b6; --line: #303948;
    --critical: #ff8580; --warning: #eeb352; --info: #7db1ff; --good: #62cf93;
  }
}
* { box-sizing: border-box; }
body { margin: 0; background: var(--page); color: var(--text); font: 15px/1.5 system-ui, sans-serif; }
main { max-width: 76rem; margin: 0 auto; padding: 2rem 1.25rem 4rem; overflow-wrap: anywhere; }
h1 { margin: 0 0 .5rem; font-size: 1.6rem; letter-spacing: -.01em; }
h2 { margin: 2rem 0 .5rem; font-size: 1.15rem; }
h3 { margin: 1.25rem 0 .5rem; font-size: 1rem; }
a { color: var(--info); }
code, pre { font: .87em/1.5 ui-monospace, Menlo, Consolas, monospace; }
pre { margin: .5rem 0; padding: .75rem 1rem; border: 1px solid var(--line); border-radius: 6px; background: var(--page); white-space: pre-wrap; }
table { width: 100%; border-collapse: collapse; }
th, td { padding: .45rem .75rem .45rem 0; border-bottom: 1px solid var(--line); text-align: left; vertical-align: top; }
th { color: var(--muted); font-size: .8rem; font-weight: 600; }
tr:last-child > td { border-bottom: 0; }
summary { cursor: pointer; }
.card { margin: 1rem 0; padding: 1.25rem; border: 1px solid var(--line); border-radius: 10px; background: var(--card); }
.card > :first-child { margin-top: 0; }
.card > :last-child { margin-bottom: 0; }
.badge { display: inline-block; padding: 0 .6em; border-radius: 1em; font-size: .8rem; font-weight: 600; white-space: nowrap; background: color-mix(in srgb, currentColor 13%, transparent); }
.muted { color: var(--muted); }
.critical { color: var(--critical); }
.warning { color: var(--warning); }
.info { color: var(--info); }
.good { color: var(--good); }
`;

/**
 * A whole document, which may load nothing and run no script. The body brings its own heading.
 * The classes `card`, `badge`, `muted`, `critical`, `warning`, `info` and `good` follow the reader's theme.
 */
export const page = (title: string, body: Html, extraCss: string): string => `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
<title>${render(title)}</title>
<style>${SHELL_CSS}${extraCss}</style>
</head>
<body><main>${render(body)}</main></body>
</html>
`;
