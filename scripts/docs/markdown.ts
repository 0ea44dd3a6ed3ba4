export const code = (text: string): string => `\`${text}\``;

export const codes = (texts: string[]): string => texts.map(code).join(', ');

export const table = (head: string[], rows: string[][]): string =>
  [head, head.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
