// `npm test`: set up, then lint, types, unit, integration and browser tests.
import { ensureBuild } from './setup/dist.js';
import { ensurePackages } from './setup/packages.js';
import { CHROMIUM, ensureProgram, OPENSSL, REDIS } from './setup/programs.js';
import { fail, run, succeedsMeanwhile } from './setup/shell.js';

const LINT = 'eslint . && prettier --check .';
/** @type {Promise<boolean> | undefined} */
let linting;
// The linters need neither SQLite nor the build, so they use the core that the set-up leaves idle.
const lint = () => (linting ??= succeedsMeanwhile(LINT));

await ensurePackages(lint);
console.log(`\n> ${LINT}`);
void lint();
for (const program of [REDIS, CHROMIUM, OPENSSL]) ensureProgram(program);
await ensureBuild();
if (!(await lint())) fail(`\`${LINT}\` failed.`);

for (const command of ['tsc', 'vitest run', 'playwright test']) {
  console.log(`\n> ${command}`);
  run(command.split(' '));
}
