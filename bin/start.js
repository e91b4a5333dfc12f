// `npm start`: set up, then run the demo, or watch the servers that are given.
import { ensureBuild } from './setup/dist.js';
import { ensurePackages } from './setup/packages.js';
import { ensureProgram, REDIS } from './setup/programs.js';

const COMMANDS = [
  'serve',
  'demo',
  'analyze',
  'check',
  'replay',
  'reset-password',
  'backup',
  'help',
  '--help',
  '-h',
  '--version',
];
const args = process.argv.slice(2);
if (!COMMANDS.includes(args[0] ?? '')) {
  const isDemo = /^(--(port|host)[ =]\S+ ?)*$/.test(args.join(' '));
  args.unshift(isDemo ? 'demo' : 'serve');
}

await ensurePackages();
if (args[0] === 'demo' || args[0] === 'replay') ensureProgram(REDIS);
await ensureBuild();

// npm runs scripts in the checkout, but a relative path means the folder that the user is in.
process.chdir(process.env.INIT_CWD ?? '.');
process.argv.splice(2, Infinity, ...args);
await import('./cachescope.js');
