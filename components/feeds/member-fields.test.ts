import { expect, it } from 'vitest';
import { columnsOf } from './member-fields';

const items = (...texts: string[]) => texts.map((text) => ({ id: null, text, isCut: false, score: '1' }));

it('makes columns of JSON objects, and keeps long numbers whole', () => {
  const page = items('{"id":9007199254740993,"tags":["a",1.10]}', '{"id":2,"by":"Ann"}');
  const columns = columnsOf(page);
  expect(columns?.names).toEqual(['id', 'tags', 'by']);
  expect([...columns!.rows.get(page[0]!)!.values()]).toEqual(['9007199254740993', '["a",1.10]']);
});

it.each(['plain', '[1]', '{"a":', '{"a":1,"a":2}'])('shows members whole when one is %s', (text) => {
  expect(columnsOf(items('{"id":1}', text))).toBeNull();
});
