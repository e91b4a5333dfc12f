// `npm test`: set up, then lint, types, unit, integration and browser tests.
import { ensureBuild } from './setup/dist.js';
import { ensurePackages } from './setup/packages.js';
import { CHROMIUM, ensureProgram, OPENSSL, REDIS } from './setup/programs.js';
import { run } from './setup/shell.js';

await ensurePackages();
for (const program of [REDIS, CHROMIUM, OPENSSL]) ensureProgram(program);
await ensureBuild();

for (const command of ['eslint .', 'prettier --check .', 'tsc', 'vitest run', 'playwright test']) {
  console.log(`\n> ${command}`);
  run(command.split(' '));
}
