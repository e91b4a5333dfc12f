import { fail, run, succeeds } from './shell.js';
import { whenStale } from './stamp.js';

const SQLITE_LOADS = [process.execPath, '-e', "new (require('better-sqlite3'))(':memory:')"];

/** @param {() => unknown} [onInstalled] Called before SQLite is compiled, which takes over a minute on one core. */
export async function ensurePackages(onInstalled) {
  const [major = 0, minor = 0] = process.versions.node.split('.').map(Number);
  if (major < 20 || (major === 20 && minor < 9))
    fail(`Node 20.9 or newer is needed; this is ${process.version}.`);

  // A native module fits one version of Node.
  await whenStale('node_modules/.cachescope-stamp', ['package-lock.json'], process.versions.modules, () => {
    if (succeeds(['npm', 'ls', '--include=dev'], {}, 'ignore') && succeeds(SQLITE_LOADS, {}, 'ignore'))
      return;
    console.log('Installing packages. This takes a few minutes if SQLite has to be compiled.');
    // Without scripts, so that `prepare` does not start a build in the middle of the set-up.
    run(['npm', 'ci', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund']);
    onInstalled?.();
    if (!succeeds(['npm', 'rebuild', 'better-sqlite3'], { JOBS: 'max' })) {
      fail(
        'SQLite could not be compiled. Install the tools for it, then try again: sudo apt-get install build-essential python3',
      );
    }
  });
}
