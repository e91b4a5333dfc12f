import Database from 'better-sqlite3';
import { expect, test } from 'vitest';
import { migrate } from '@/lib/store/migrate';
import { Markers, markerSchema } from './markers';

test('what a poll saw is shown while the disk refuses it, and stored once afterwards', () => {
  const db = new Database(':memory:');
  migrate(db, [markerSchema]);
  const markers = new Markers(db);
  const restart = { at: 5, kind: 'restart', text: 'Server restarted', node: 'a:1' } as const;
  db.pragma('query_only = ON');
  markers.note('t', restart);
  expect(() => markers.flush()).toThrow();
  expect(markers.list('t', 0, 9)).toEqual([restart]);
  expect([markers.list('t', 6, 9), markers.list('t', 0, 9, 'b:1'), markers.list('u', 0, 9)].flat()).toEqual(
    [],
  );

  db.pragma('query_only = OFF');
  markers.flush();
  expect(markers.list('t', 0, 9)).toEqual([restart]);
  expect(new Markers(db).list('t', 0, 9)).toEqual([restart]);
});
