'use client';

import { useEffect, useRef } from 'react';
import { api } from '@/components/ui/api';
import { targetApi } from '@/components/ui/paths';
import { useQuery, type ApiQuery } from '@/components/ui/use-api';
import type { MetricName } from '@/lib/metrics/catalogue';
import type { Marker, Series, TargetState } from '@/lib/metrics/types';
import { refreshTick, spanOf, type Range } from './range';

export type MarkedSeries = Series & { markers: Marker[] };

interface SeriesRequest {
  target: Pick<TargetState, 'name' | 'at'>;
  node?: string | null;
  range: Range;
  metrics: MetricName[];
  points?: number;
  /** While false it reads nothing, and keeps what it has. */
  isWanted?: boolean;
}

/**
 * History that follows the target's polls instead of a timer of its own. So every chart moves at once, a hidden
 * tab reads nothing, and a browser whose clock is wrong still asks for the right times.
 */
export function useSeries(request: SeriesRequest): ApiQuery<MarkedSeries> {
  const { target, node, range, metrics, points, isWanted = true } = request;
  const polledAt = target.at ?? Date.now();
  const path = (span: object) =>
    targetApi(target.name, '/series', { metrics: metrics.join(), node, points, ...span });
  // The key leaves out the moving end of a live range: the cache would keep an entry for every poll.
  const key = isWanted ? path('preset' in range ? { range: range.preset.id, fit: range.fit } : range) : null;
  const reading = useRef(0);
  const query = useQuery(key, async () => {
    reading.current++;
    const series = await api<MarkedSeries>(path(spanOf(range, polledAt))).finally(() => reading.current--);
    return 'fit' in range ? { ...series, from: Math.min(series.t[0] ?? Infinity, series.to - 1000) } : series;
  });

  const { mutate } = query;
  const tick = target.at === null ? 0 : refreshTick(range, target.at);
  const seen = useRef({ key, tick });
  useEffect(() => {
    const isDue = key !== null && key === seen.current.key && tick !== seen.current.tick;
    // A new read discards the one under way, so on a link slower than the polls none would ever arrive.
    if (isDue && reading.current === 0) void mutate();
    seen.current = { key, tick };
  }, [key, tick, mutate]);
  return query;
}
