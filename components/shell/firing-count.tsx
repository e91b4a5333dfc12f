'use client';

import { ALERTS_API } from '@/components/alerts/use-alerts';
import { useApi } from '@/components/ui/use-api';
import type { AlertsOverview } from '@/lib/alerts/types';
import { formatNumber } from '@/lib/support/format';

export function FiringCount() {
  const { data } = useApi<AlertsOverview>(ALERTS_API, { refreshMs: 5000 });
  const count = data?.alerts.filter(({ state }) => state === 'firing').length;
  if (!count) return null;
  return (
    <span className="rounded-full bg-bad px-1.5 text-xs leading-4.5 font-semibold text-on-solid tabular-nums">
      {formatNumber(count)}
      <span className="sr-only"> firing</span>
    </span>
  );
}
