'use client';

import { Card } from '@/components/ui/card';
import { AlertList } from './alert-list';
import { useAlerts } from './use-alerts';

/** A target's pending and firing alerts. Nothing while all is well. */
export function TargetAlerts({ target }: { target: string }) {
  const alerts = useAlerts(target).data?.alerts.filter(({ state }) => state !== 'resolved') ?? [];
  if (alerts.length === 0) return null;
  return (
    <Card flush aria-label="Alerts">
      <AlertList alerts={alerts} hideTarget />
    </Card>
  );
}
