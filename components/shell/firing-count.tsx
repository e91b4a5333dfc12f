'use client';

import { useApi } from '@/components/ui/use-api';
import { formatNumber } from '@/lib/support/format';

export function FiringCount() {
  const count = useApi<{ firing: number }>('/api/v1/alerts/count', { refreshMs: 5000 }).data?.firing;
  if (!count) return null;
  return (
    <span className="rounded-full bg-bad px-1.5 text-xs leading-4.5 font-semibold text-on-solid tabular-nums">
      {formatNumber(count)}
      <span className="sr-only"> firing</span>
    </span>
  );
}
