import fs from 'node:fs';
import path from 'node:path';
import { setImmediate as nextPass } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { tempDir } from '@/lib/testing/temp-dir';
import { Checkpoints } from './checkpoints';
import { DATABASE_FILE, openStore } from './open';
import { CHECKPOINT_PAGES, logPages } from './wal';

const SCRIPT = path.join(import.meta.dirname, '../../dist/checkpoint-worker.js');
const NOTES = { domain: 'notes', steps: ['CREATE TABLE notes (page BLOB)'] };

function open(script = SCRIPT) {
  const store = openStore(tempDir(), [NOTES]);
  const write = (pages: number) =>
    store.db.prepare('INSERT INTO notes VALUES (randomblob(?))').run(4096 * pages);
  return { ...store, write, checkpoints: new Checkpoints(store.db, script) };
}

test('a short log is left alone, and a long one is copied by the other thread and starts over', async () => {
  const { db, write, checkpoints, close } = open();
  write(10);
  await checkpoints.run();
  expect(logPages(db).uncopied).toBeGreaterThan(10);
  write(CHECKPOINT_PAGES);
  expect(logPages(db).uncopied).toBeGreaterThan(CHECKPOINT_PAGES);
  await checkpoints.run();
  write(1);
  expect(logPages(db).total).toBeLessThan(10);
  await checkpoints.stop();
  close();
});

test('writes go on meanwhile, and after a stop the database alone holds them all', async () => {
  const { dir, write, checkpoints, close } = open();
  let rows = 0;
  for (let round = 0; round < 5; round++) {
    write(CHECKPOINT_PAGES);
    let isDone = false;
    void checkpoints.run().then(() => (isDone = true));
    for (rows++; !isDone; rows++, await nextPass()) write(0);
  }
  write(CHECKPOINT_PAGES);
  void checkpoints.run();
  await checkpoints.stop();
  close();
  expect(fs.existsSync(path.join(dir, `${DATABASE_FILE}-wal`))).toBe(false);
  const again = openStore(dir, [NOTES]);
  expect(again.db.pragma('integrity_check', { simple: true })).toBe('ok');
  expect(again.db.prepare('SELECT count(*) FROM notes').pluck().get()).toBe(rows + 1);
  again.close();
});

test('a log that fills slowly is copied without a thread', async () => {
  const { db, write, checkpoints, close } = open(path.join(tempDir(), 'missing.js'));
  write(CHECKPOINT_PAGES);
  await checkpoints.run(performance.now() + 60_000);
  expect(logPages(db).uncopied).toBe(0);
  close();
});

test('a thread that cannot start is an error, and the log stays bounded without it', async () => {
  const { db, write, checkpoints, close } = open(path.join(tempDir(), 'missing.js'));
  write(CHECKPOINT_PAGES);
  await expect(checkpoints.run(0)).rejects.toThrow('missing.js');
  for (let i = 0; i < 8; i++) write(CHECKPOINT_PAGES);
  expect(logPages(db).total).toBeLessThan(5 * CHECKPOINT_PAGES);
  await checkpoints.stop();
  close();
});
