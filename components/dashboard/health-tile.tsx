'use client';

import clsx from 'clsx';
import Link from 'next/link';
import { targetPage } from '@/components/ui/paths';
import { tileClass, TileFace } from '@/components/ui/tile';
import { useHydrated } from '@/components/ui/use-hydrated';
import { useTarget } from '@/components/ui/use-target';
import { findHitRateFall } from '@/lib/metrics/hit-rate-fall';
import { explainFall } from './explain-fall';
import { describeTrouble } from './trouble';
import type { MarkedSeries } from './use-series';

/** How the target is doing now, whatever range the charts show. */
export function HealthTile({ lastHour }: { lastHour: MarkedSeries | undefined }) {
  const target = useTarget();
  const isHydrated = useHydrated();
  const fall = lastHour ? findHitRateFall(lastHour) : null;
  const { tone, text } = describeTrouble(target, fall, Date.now());
  const detail =
    target.status === 'down' ? (
      <Link href={targetPage(target.name, '/connection')} prefetch={false} className="link">
        Check the connection
      </Link>
    ) : (
      [
        target.partial && 'The totals are partial: they leave out a node.',
        lastHour && fall && explainFall(lastHour, fall),
      ]
        .filter(Boolean)
        .join(' ')
    );
  return (
    <div className="h-20 md:h-24">
      {/* No other page has these words, so long ones scroll where the other tiles cut theirs. */}
      <section aria-label="Health" tabIndex={0} className={clsx(tileClass(tone), 'overflow-y-auto')}>
        <TileFace tone={tone} title={isHydrated ? text : undefined} detail={detail} />
      </section>
    </div>
  );
}
