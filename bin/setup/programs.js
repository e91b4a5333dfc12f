import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { fail, findProgram, succeeds } from './shell.js';

/** @typedef {{ names: string[], variable?: string, apt: string[], brew: string[] }} Program */

/** @type {Program} */
export const REDIS = {
  names: ['redis-server', 'valkey-server'],
  variable: 'CACHESCOPE_REDIS_SERVER',
  apt: ['redis-server'],
  brew: ['redis'],
};

/** @type {Program} */
export const CHROMIUM = {
  names: [
    'chromium',
    'chromium-browser',
    'google-chrome',
    '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
  ],
  variable: 'CACHESCOPE_CHROMIUM',
  apt: ['chromium'],
  brew: ['--cask', 'google-chrome'],
};

/** Makes the certificates of the TLS tests. @type {Program} */
export const OPENSSL = { names: ['openssl'], apt: ['openssl'], brew: ['openssl'] };

/** @param {Program} program */
export function locate({ names, variable }) {
  const chosen = variable && process.env[variable];
  return findProgram(chosen ? [chosen] : names);
}

// Debian starts and enables a service as it installs it. The policy file holds back the start, and the
// services that came with these packages are then disabled.
const APT_WITHOUT_SERVICES = `
policy=/usr/sbin/policy-rc.d
if [ ! -e $policy ]; then
  trap "rm -f $policy" EXIT
  trap 'exit 130' INT TERM
  printf '#!/bin/sh\\nexit 101\\n' >$policy && chmod +x $policy
fi
apt-get update -qq
DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" || exit
for name in "$@"; do systemctl disable --now "$name" || update-rc.d "$name" disable; done >/dev/null 2>&1
exit 0`;

/** @param {string[]} packages */
function installWithApt(packages) {
  const script = path.join(fs.mkdtempSync(path.join(os.tmpdir(), 'cachescope-')), 'install.sh');
  fs.writeFileSync(script, APT_WITHOUT_SERVICES);
  // Without a terminal nobody could type a password, so sudo must not wait for one.
  const sudo = process.getuid?.() === 0 ? [] : ['sudo', ...(process.stdin.isTTY ? [] : ['-n'])];
  succeeds([...sudo, 'sh', script, ...packages]);
  fs.rmSync(path.dirname(script), { recursive: true });
}

/** Finds a program, or installs it with the machine's package manager. @param {Program} program */
export function ensureProgram(program) {
  if (locate(program)) return;
  const { names, variable, apt, brew } = program;
  if (variable && process.env[variable])
    fail(`${variable} names ${process.env[variable]}, which is not a program.`);

  const usesApt = Boolean(findProgram(['apt-get']));
  const manager = usesApt ? 'apt' : findProgram(['brew']) && 'Homebrew';
  if (manager) {
    console.log(`${names[0]} is missing. Installing it with ${manager}; no service will be left running.`);
    if (usesApt) installWithApt(apt);
    else succeeds(['brew', 'install', ...brew]);
  }
  if (locate(program)) return;
  const isBrew = manager === 'Homebrew' || process.platform === 'darwin';
  const command = isBrew ? `brew install ${brew.join(' ')}` : `sudo apt-get install ${apt.join(' ')}`;
  fail(`${names[0]} is missing and could not be installed. Run this, then try again:\n\n  ${command}\n`);
}
