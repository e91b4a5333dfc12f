import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

// The set-up runs before any package is installed, so it uses only what Node has.

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));

/** @param {string} message @returns {never} */
export function fail(message) {
  console.error(`cachescope: ${message}`);
  process.exit(1);
}

/** In the checkout, with the project's tools on PATH. @param {Record<string, string>} [env] */
function inCheckout(env) {
  const PATH = [path.join(ROOT, 'node_modules', '.bin'), process.env.PATH].join(path.delimiter);
  return { cwd: ROOT, env: { ...process.env, PATH, NEXT_TELEMETRY_DISABLED: '1', ...env } };
}

/** Starts a shell line beside other work, and says in the end whether it succeeded. @param {string} line */
export async function succeedsMeanwhile(line) {
  const [status] = await once(spawn(line, { ...inCheckout(), shell: true, stdio: 'inherit' }), 'exit');
  return status === 0;
}

/**
 * Runs a program, and says whether it succeeded.
 * @param {string[]} command @param {Record<string, string>} [env] @param {import('node:child_process').StdioOptions} [stdio]
 */
export function succeeds([program = '', ...args], env = {}, stdio = 'inherit') {
  const { status, signal } = spawnSync(program, args, { ...inCheckout(env), stdio });
  if (signal === 'SIGINT') process.exit(130);
  return status === 0;
}

/** @param {Parameters<typeof succeeds>} args */
export function run(...args) {
  if (!succeeds(...args)) fail(`\`${args[0].join(' ')}\` failed.`);
}

/** The first of these programs that is on PATH, or at the path given. @param {string[]} names */
export function findProgram(names) {
  const dirs = (process.env.PATH ?? '').split(path.delimiter);
  const candidates = names.flatMap((name) =>
    name.includes('/') ? [name] : dirs.map((dir) => path.join(dir, name)),
  );
  return candidates.find((file) => fs.statSync(file, { throwIfNoEntry: false })?.isFile());
}
