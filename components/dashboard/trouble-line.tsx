'use client';

import { useFindings } from '@/components/advisor/use-findings';
import { useAlerts } from '@/components/alerts/use-alerts';
import { Notice } from '@/components/ui/notice';
import { useTarget } from '@/components/ui/use-target';
import type { Trend } from './hit-rate-fall';
import { describeTrouble } from './trouble';

/** How the target is doing now, whatever range the charts show. It is always there, so the page does not jump. */
export function TroubleLine({ lastHour }: { lastHour: Trend | undefined }) {
  const target = useTarget();
  const isFiring = useAlerts(target.name).data?.alerts.some(({ state }) => state === 'firing');
  const hasFinding = useFindings(target.name).data?.findings.some(({ severity }) => severity !== 'info');
  const { tone, text } = describeTrouble(target, lastHour, Date.now());
  return (
    <section aria-label="Health">
      <Notice tone={tone === 'ok' && (isFiring || hasFinding) ? 'neutral' : tone} title={text}>
        {target.partial && target.status !== 'down' && 'The totals are partial: they leave out a node.'}
      </Notice>
    </section>
  );
}
