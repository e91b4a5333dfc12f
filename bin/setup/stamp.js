import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { ROOT } from './shell.js';

/** @param {string} entry @returns {string[]} */
function filesUnder(entry) {
  const stat = fs.statSync(path.join(ROOT, entry), { throwIfNoEntry: false });
  if (!stat?.isDirectory()) return stat ? [entry] : [];
  return fs
    .readdirSync(path.join(ROOT, entry))
    .sort()
    .flatMap((name) => filesUnder(path.join(entry, name)));
}

/**
 * Does `work` unless `stampFile` says that it was done for the same inputs. Contents are compared, not times,
 * which git and copies do not keep.
 * @param {string} stampFile @param {string[]} inputs @param {string} settings @param {() => unknown} work
 */
export async function whenStale(stampFile, inputs, settings, work) {
  const hash = createHash('sha256').update(settings);
  for (const file of inputs.flatMap(filesUnder)) {
    if (!/\.test\.ts$|^lib\/testing\//.test(file))
      hash.update(file).update(fs.readFileSync(path.join(ROOT, file)));
  }
  const digest = hash.digest('hex');
  const stamp = path.join(ROOT, stampFile);
  if (fs.existsSync(stamp) && fs.readFileSync(stamp, 'utf8') === digest) return;
  await work();
  fs.writeFileSync(stamp, digest);
}
