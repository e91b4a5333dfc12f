import { expect, it } from 'vitest';
import { arrange, rank, type Order } from './rank';
import type { ListedTarget } from './use-target-list';

const target = (name: string, rest: Partial<ListedTarget> = {}): ListedTarget => ({
  name,
  url: `redis://${name}.internal:6379`,
  status: 'up',
  error: null,
  since: 0,
  at: 0,
  pollMs: 5000,
  partial: false,
  current: {},
  ...rest,
});

const rows = rank(
  [
    target('cache-10', { current: { evictions_per_sec: 50, hit_percent: 90 } }),
    target('cache-9', { current: { hit_percent: 0 } }),
    target('warned'),
    target('missing', { hitFall: { from: 94, to: 71, since: 0 } }),
    target('thrashing'),
    target('refusing', { current: { oom_errors_per_sec: 3 } }),
    target('zero', { status: 'down' }),
  ],
  [{ rule: 'memory-high', target: 'warned', severity: 'warning' }],
  new Map([['thrashing', { severity: 'critical', summary: 'Keys are evicted within seconds', count: 1 }]]),
  0,
);
const names = (search: string, order: Order) => arrange(rows, search, order).map((row) => row.target.name);

it('puts trouble first, and the rest in natural order', () => {
  expect(names('', 'trouble')).toEqual([
    'zero',
    'refusing',
    'thrashing',
    'missing',
    'warned',
    'cache-9',
    'cache-10',
  ]);
});

it('puts unknown values last', () => {
  expect(names('', 'hits').slice(0, 2)).toEqual(['cache-9', 'cache-10']);
});

it('searches names and URLs for every word', () => {
  expect(names(' 10.INTERNAL cache ', 'name')).toEqual(['cache-10']);
});
