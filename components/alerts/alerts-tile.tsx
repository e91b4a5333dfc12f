'use client';

import clsx from 'clsx';
import { Bell } from 'lucide-react';
import Link from 'next/link';
import { withQuery } from '@/components/ui/paths';
import { Tile, type TileWords } from '@/components/ui/tile';
import { AddReceiver } from './add-receiver';
import { AlertList } from './alert-list';
import { summariseAlerts } from './summarise-alerts';
import { useAlerts } from './use-alerts';

/** The overview lists every target below, and each row names its own alerts. */
const FLEET_PAGE_SIZE = 5;

/** The alerts of a target, or of all, in a box that keeps its size. A press opens the list below it. */
export function AlertsTile({ target }: { target?: string }) {
  const { data, error } = useAlerts(target);
  const isOneTarget = target !== undefined;
  const words: TileWords = data
    ? summariseAlerts(data.alerts, data.receiverCount, isOneTarget)
    : { tone: 'neutral', title: error && 'The alerts could not be read', detail: error?.message };
  const active = data?.alerts.filter(({ state }) => state !== 'resolved') ?? [];

  return (
    <Tile label="Alerts" {...words} warnIcon={Bell} isLow={!isOneTarget}>
      <AlertList
        alerts={active}
        hideTarget={isOneTarget}
        pageSize={isOneTarget ? undefined : FLEET_PAGE_SIZE}
      />
      <div
        className={clsx(
          'flex flex-wrap items-center gap-x-4 gap-y-2 px-4 py-2.5 text-[13px]',
          active.length > 0 && 'border-t',
        )}
      >
        {active.length === 0 && <p className="text-muted">Nothing is firing or pending.</p>}
        <Link href={withQuery('/alerts/history', { target })} prefetch={false} className="link">
          Earlier alerts
        </Link>
        <Link href="/alerts/rules" prefetch={false} className="link mr-auto">
          Rules
        </Link>
        {data?.receiverCount === 0 && <AddReceiver />}
      </div>
    </Tile>
  );
}
