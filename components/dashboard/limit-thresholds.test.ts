import { expect, it } from 'vitest';
import { limitThresholds } from './limit-thresholds';

const RULE = [{ value: 80, label: 'Alert above 80%' }];

it('draws a share of the latest limit, from when that limit began', () => {
  expect(limitThresholds(RULE, [1, 2, 3, 4, 5], [400, 100, null, 100, null])).toEqual([
    { value: 80, label: 'Alert above 80%', from: 2 },
  ]);
  expect(limitThresholds(RULE, [1, 2], [1000, 1000])).toMatchObject([{ value: 800, from: 1 }]);
});

it('draws nothing without a limit', () => {
  expect(limitThresholds(RULE, [1, 2], [null, null])).toEqual([]);
});
