'use client';

import { History } from 'lucide-react';
import { parseAsString, useQueryStates } from 'nuqs';
import { Card } from '@/components/ui/card';
import { Empty, Loaded } from '@/components/ui/loaded';
import { withQuery } from '@/components/ui/paths';
import { useApi } from '@/components/ui/use-api';
import type { AlertView } from '@/lib/alerts/types';
import { AlertList } from './alert-list';
import { NameSelect } from './name-select';
import { Pager, usePages } from './pager';
import { ALERTS_API, REFRESH_MS } from './use-alerts';

const FILTERS = { rule: parseAsString.withDefault(''), target: parseAsString.withDefault('') };

export function AlertHistory() {
  const [filters, setFilters] = useQueryStates(FILTERS);
  const pages = usePages();
  const query = useApi<{ alerts: AlertView[]; next: number | null }>(
    withQuery(`${ALERTS_API}/history`, { ...filters, before: pages.before }),
    { refreshMs: REFRESH_MS },
  );
  const filter = (change: Partial<typeof filters>) => {
    pages.reset();
    void setFilters(change);
  };
  const none = (
    <Empty
      icon={History}
      title={filters.rule || filters.target ? 'No alert matches' : 'No alert has fired yet'}
    >
      Each alert is kept here for 13 months, with what explained it.
    </Empty>
  );

  return (
    <Card
      flush
      title="History"
      description="Every alert that fired, newest first."
      actions={
        <>
          <NameSelect
            aria-label="Rule"
            kind="rules"
            any="All rules"
            className="w-40"
            value={filters.rule}
            onChange={(rule) => filter({ rule })}
          />
          <NameSelect
            aria-label="Target"
            kind="targets"
            any="All targets"
            className="w-40"
            value={filters.target}
            onChange={(target) => filter({ target })}
          />
        </>
      }
    >
      <div className="border-t">
        <Loaded query={query} what="the history" empty={({ alerts }) => alerts.length === 0 && none}>
          {({ alerts, next }) => (
            <>
              <AlertList alerts={alerts} hideActions />
              <Pager pages={pages} next={next} />
            </>
          )}
        </Loaded>
      </div>
    </Card>
  );
}
