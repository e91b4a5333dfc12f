import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { findHitRateFall, type Trend } from './hit-rate-fall';
import { describeTrouble, type Watched } from './trouble';

const START = new Date(2026, 2, 3, 13, 32).getTime();
const MINUTE = 60_000;

/** One point a minute from 13:32. */
function trend(percents: (number | null)[], lookupsPerSec = 500): Trend {
  return {
    stepMs: MINUTE,
    t: percents.map((_, index) => START + index * MINUTE),
    series: { hit_percent: percents, lookups_per_sec: percents.map((percent) => percent && lookupsPerSec) },
  };
}
const steady = (percent: number | null, points: number) => Array<number | null>(points).fill(percent);
const say = (target: Partial<Watched>, history?: Trend) =>
  describeTrouble(
    { status: 'up', error: null, since: START, current: {}, ...target },
    history,
    START + 60 * MINUTE,
  );

describe('findHitRateFall', () => {
  it('gives the level before, the level now and the start', () => {
    expect(findHitRateFall(trend([...steady(94, 30), ...steady(71, 10)]))).toEqual({
      from: 94,
      to: 71,
      since: START + 30 * MINUTE,
    });
  });

  it('still sees a fall that fills most of the series', () => {
    expect(findHitRateFall(trend([...steady(94, 5), ...steady(71, 55)]))?.since).toBe(START + 5 * MINUTE);
  });

  it('looks past a warm-up and a gap', () => {
    const fall = findHitRateFall(trend([5, 30, 60, ...steady(90, 20), null, ...steady(55, 4)]));
    expect(fall).toEqual({ from: 90, to: 55, since: START + 24 * MINUTE });
  });

  it('dates a slow slide from near its start', () => {
    const slide = Array.from({ length: 20 }, (_, index) => 93 - index);
    const fall = findHitRateFall(trend([...steady(94, 30), ...slide]));
    expect(fall).toMatchObject({ from: 94, to: 75, since: START + 34 * MINUTE });
  });

  it.each([
    ['a rise', trend([...steady(40, 20), ...steady(90, 20)])],
    ['a dip that is over', trend([...steady(94, 20), ...steady(50, 5), ...steady(93, 5)])],
    ['the end of a short peak', trend([...steady(70, 20), 100, 100, ...steady(70, 5)])],
    ['too few lookups', trend([...steady(94, 20), ...steady(50, 5)], 0.5)],
    ['traffic that has stopped', trend([...steady(94, 20), ...steady(50, 5), ...steady(null, 5)])],
    ['an empty series', trend([])],
  ])('reports nothing for %s', (_, history) => {
    expect(findHitRateFall(history)).toBeNull();
  });

  it('never takes noise within ten points for a fall', () => {
    const noise = fc.array(fc.double({ min: 80, max: 89.9, noNaN: true }), { maxLength: 100 });
    fc.assert(
      fc.property(noise, (percents) => findHitRateFall(trend(percents)) === null),
      { seed: 1 },
    );
  });
});

describe('describeTrouble', () => {
  it('names evictions and the fall that comes with them', () => {
    const history = trend([...steady(94, 30), ...steady(71, 10)]);
    expect(say({ current: { evictions_per_sec: 1240, hit_percent: 71 } }, history)).toEqual({
      tone: 'warn',
      text: 'Evicting 1,240 keys/s; hit rate fell from 94% to 71% since 14:02',
    });
  });

  it('does not warn of evictions that cost nothing', () => {
    expect(say({ current: { evictions_per_sec: 12, hit_percent: 94 } }, trend(steady(94, 30)))).toEqual({
      tone: 'info',
      text: 'Evicting 12 keys/s; hit rate is 94%',
    });
  });

  it('puts refused commands first', () => {
    expect(say({ current: { rdb_failed: 1, oom_errors_per_sec: 40 } })).toEqual({
      tone: 'bad',
      text: 'Out of memory, refusing 40 commands/s; the last snapshot failed',
    });
  });

  it('gives the reason for a target that is down or degraded', () => {
    expect(say({ status: 'down', error: 'Connection refused' }).text).toBe(
      'Down since 13:32. Connection refused',
    );
    expect(say({ status: 'degraded', error: 'cache-2:6379 is down' })).toEqual({
      tone: 'warn',
      text: 'cache-2:6379 is down',
    });
  });

  it('claims no absence of evictions while they are unknown', () => {
    expect(say({ current: { evictions_per_sec: null } }).text).toBe('Answering');
    expect(say({ current: { evictions_per_sec: 0 } })).toEqual({ tone: 'ok', text: 'Not evicting' });
  });
});
