// `npm run matrix -- SERVER...`: the unit and integration tests against each server binary.
import { execFileSync } from 'node:child_process';
import path from 'node:path';
import { ensureBuild } from './setup/dist.js';
import { ensurePackages } from './setup/packages.js';
import { ensureProgram, OPENSSL } from './setup/programs.js';
import { fail, findProgram, succeeds } from './setup/shell.js';

const servers = process.argv.slice(2).map((given) => {
  const name = given.includes('/') ? path.resolve(process.env.INIT_CWD ?? '.', given) : given;
  return findProgram([name]) ?? fail(`${given} is not a program.`);
});
if (servers.length === 0) fail('Name the servers: npm run matrix -- redis-server /path/to/valkey-server');

await ensurePackages();
ensureProgram(OPENSSL);
await ensureBuild();

const results = servers.map((server) => {
  const version = execFileSync(server, ['--version'], { encoding: 'utf8' }).split(' sha=')[0];
  console.log(`\n## ${version}`);
  return { version, passed: succeeds(['vitest', 'run'], { CACHESCOPE_REDIS_SERVER: server }) };
});
for (const { version, passed } of results) console.log(`${passed ? 'passed' : 'FAILED'}  ${version}`);
process.exitCode = results.every(({ passed }) => passed) ? 0 : 1;
