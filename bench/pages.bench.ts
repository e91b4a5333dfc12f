// npm run bench -- pages [target|hour|large|fleet|all] [SIZE]
// The pages in a real browser. SIZE is the minutes for `hour`, the keys for `large` and the targets for `fleet`.
import { args } from './harness';
import { browser } from './pages/browser';
import { fleet } from './pages/fleet';
import { hour } from './pages/hour';
import { large } from './pages/large';
import { target } from './pages/target';

const PARTS = { target, hour, large, fleet };
const [chosen = 'all', size] = args;
if (chosen !== 'all' && !(chosen in PARTS))
  throw new Error(`Choose all, or one of: ${Object.keys(PARTS).join(', ')}`);
if (chosen === 'all' && size) throw new Error('A size needs the name of one part.');

for (const [name, run] of Object.entries(PARTS)) {
  if (chosen === 'all' || chosen === name) await run(size ? Number(size) : undefined);
}
await browser.close();
