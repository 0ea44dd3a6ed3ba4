import { Command } from 'commander';
import { registerAlways } from './always/command.js';
import { registerDoctor } from './doctor/command.js';
import { registerExplain } from './explain/command.js';
import { registerFix } from './fix/command.js';
import { registerReport } from './report/command.js';
import { registerScan } from './scan/command.js';
import { registerServe } from './serve/command.js';
import { registerSwitch } from './switch/command.js';
import { registerUndo } from './undo/command.js';

export const program = new Command('drainguard').showHelpAfterError('Add --help to see the options.').exitOverride();

const COMMANDS = [
  registerScan,
  registerFix,
  registerExplain,
  registerServe,
  registerReport,
  registerSwitch,
  registerAlways,
  registerUndo,
  registerDoctor,
];
for (const register of COMMANDS) register(program);
