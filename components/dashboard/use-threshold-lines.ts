'use client';

import { useMemo } from 'react';
import { useThresholds } from '@/components/alerts/use-alerts';
import type { Thresholds } from './chart-panel';

/**
 * The rules' thresholds by metric. Given the limit of one server, those on the share of the limit are drawn on
 * the chart of bytes too; on a cluster's total they would be wrong, because they apply to the fullest node.
 */
export function useThresholdLines(target: string, limitBytes: number | null): Thresholds {
  const thresholds = useThresholds(target);
  return useMemo(() => {
    if (!limitBytes) return thresholds;
    const { used_memory = [], memory_percent = [] } = thresholds;
    const inBytes = memory_percent.map((line) => ({ ...line, value: (line.value * limitBytes) / 100 }));
    return { ...thresholds, used_memory: [...used_memory, ...inBytes] };
  }, [thresholds, limitBytes]);
}
