// The thread of `Checkpoints`. For each message it copies the log into the database, and then answers.
import { parentPort, workerData } from 'node:worker_threads';
import Database from 'better-sqlite3';
import { logPages } from './wal';

/** The log starts over only once all of it is copied. Each pass leaves less, since it takes less time. */
const PASSES = 5;

parentPort!.on('message', () => {
  let db: Database.Database | undefined;
  try {
    // It is closed between runs, as an open connection would stop the server's own from changing its mode.
    db = new Database(workerData as string, { fileMustExist: true, timeout: 0 });
    for (let pass = 0; pass < PASSES && logPages(db).uncopied > 0; pass++)
      db.pragma('wal_checkpoint(PASSIVE)');
  } catch {
    // The log keeps what was not copied. Whoever writes reports a full or failing disk.
  }
  db?.close();
  parentPort!.postMessage(null);
});
