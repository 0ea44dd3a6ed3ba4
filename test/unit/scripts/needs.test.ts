import { describe, expect, test } from '@jest/globals';
import { Command } from 'commander';
import { program } from '../../../cli/program.js';
import { needs } from '../../../scripts/docs/from-commands.js';

const peek = new Command('peek').option('--deep');

describe('the table of what each command needs', () => {
  test('has every command of the program', () => {
    const table = needs(program.commands);
    expect(program.commands.length).toBeGreaterThan(0);
    for (const command of program.commands) expect(table).toContain(`\`${command.name()}\``);
  });

  test('is refused once a command is registered that declares nothing', () => {
    expect(() => needs([...program.commands, peek])).toThrow('The command peek needs a doc comment');
  });

  test.each([
    ['/** @needs peek: */', 'The command peek needs a doc comment'],
    ['/** @needs peek --deep: More */', 'The command peek needs a doc comment'],
    ['/** @needs peek: Some\n * @needs peek --wide: More */', 'peek --wide: there is no such command or flag'],
    ['/** @needs peek: Some\n * @needs poke: More */', 'poke: there is no such command or flag'],
    ['/** @needs peek: {typo} */', 'no list {typo}'],
  ])('is refused for %j', (source, message) => {
    expect(() => needs([peek], source)).toThrow(message);
  });

  test("joins a text's lines, and fills in the code's lists", () => {
    const source = '/**\n * @needs peek: No rights\n * @needs peek --deep: {probeRights},\n *   {gkePausing}\n */';
    expect(needs([peek], source).split('\n').slice(2)).toEqual([
      '| `peek` | No rights |',
      '| `peek --deep` | `create` on `pods/eviction`, `container.clusters.update` |',
    ]);
  });
});
