import fs from 'node:fs';
import path from 'node:path';
import { AppError, isAppError, messageOf } from '@/lib/support/errors';
import { DATABASE_FILE, KEY_FILE, openBeside } from './open';

/** Copies a data directory as it was at one moment, while it is in use. The copy is itself a data directory. */
export function backUp(dir: string, to: string): void {
  const db = openBeside(dir);
  const copy = path.join(to, DATABASE_FILE);
  try {
    fs.mkdirSync(to, { recursive: true });
    if (fs.readdirSync(to).length > 0)
      throw new AppError('conflict', `${to} is not empty. Give a new directory.`);
    fs.chmodSync(to, 0o700);
    fs.copyFileSync(path.join(dir, KEY_FILE), path.join(to, KEY_FILE));
    // Renamed last, so that a backup that was cut short cannot pass for a whole one.
    fs.writeFileSync(`${copy}.partial`, '', { mode: 0o600 });
    db.prepare('VACUUM INTO ?').run(`${copy}.partial`);
    fs.renameSync(`${copy}.partial`, copy);
  } catch (error) {
    throw isAppError(error)
      ? error
      : new AppError('unavailable', `The backup to ${to} failed: ${messageOf(error)}`);
  } finally {
    db.close();
  }
}
