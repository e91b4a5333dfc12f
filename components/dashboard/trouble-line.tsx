'use client';

import { Notice } from '@/components/ui/notice';
import { useTarget } from '@/components/ui/use-target';
import { DEFAULT_RANGE } from './range';
import { describeTrouble, TREND_METRICS } from './trouble';
import { useSeries } from './use-series';

/** How the target is doing now, whatever range the charts show. It is always there, so the page does not jump. */
export function TroubleLine({ hasFiringAlert }: { hasFiringAlert: boolean }) {
  const target = useTarget();
  const trend = useSeries({ target, range: DEFAULT_RANGE, metrics: TREND_METRICS }).data;
  const { tone, text } = describeTrouble(target, trend, Date.now());
  return (
    <section aria-label="Health">
      <Notice tone={tone === 'ok' && hasFiringAlert ? 'neutral' : tone} title={text}>
        {target.partial && target.status !== 'down' && 'The totals are partial: they leave out a node.'}
      </Notice>
    </section>
  );
}
