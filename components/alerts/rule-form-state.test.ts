import { expect, it } from 'vitest';
import { followingRecovery, NEW_RULE } from './rule-form-state';

it.each([
  ['memory_percent', 'above', '80%', '75%', '20%', '18.75%'],
  ['hit_percent', 'below', '70%', '75%', '35%', '37.5%'],
  ['hit_percent', 'below', '70%', '75%', '95%', '95.83%'],
  ['hit_percent', 'below', '70%', '75%', '99.991%', '99.991%'],
] as const)(
  '%s %s %s, recovering at %s: %s recovers at %s',
  (metric, direction, was, recoverAt, threshold, expected) => {
    const saved = { ...NEW_RULE, metric, direction, threshold: was, recoverAt };
    expect(followingRecovery(saved, { metric, direction, threshold })).toBe(expected);
  },
);
