import Link from 'next/link';
import { AlertList } from '@/components/alerts/alert-list';
import { Card } from '@/components/ui/card';
import type { AlertView } from '@/lib/alerts/types';
import { formatNumber } from '@/lib/support/format';

/** More would push the targets off the screen, and each target's row names its own. */
const MOST_SHOWN = 3;

export function FiringAlerts({ alerts }: { alerts: AlertView[] }) {
  if (alerts.length === 0) return null;
  return (
    <Card
      flush
      title="Firing alerts"
      actions={
        <Link href="/alerts" prefetch={false} className="link text-[13px]">
          {alerts.length > MOST_SHOWN ? `See all ${formatNumber(alerts.length)}` : 'Open alerts'}
        </Link>
      }
    >
      <div className="border-t">
        <AlertList alerts={alerts.slice(0, MOST_SHOWN)} />
      </div>
    </Card>
  );
}
