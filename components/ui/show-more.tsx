'use client';

import { useState, type ReactNode } from 'react';
import { formatNumber } from '@/lib/support/format';
import { Button } from './button';

/** The start of a long list, and the footer that draws more of it. */
export function useShowMore<T>(items: readonly T[], step: number): [shown: T[], footer: ReactNode] {
  const [limit, setLimit] = useState(step);
  const footer = items.length > limit && (
    <div className="flex items-center justify-between border-t px-4 py-2 text-xs text-muted">
      {formatNumber(limit)} of {formatNumber(items.length)}
      <Button size="sm" onClick={() => setLimit(limit + step)}>
        Show more
      </Button>
    </div>
  );
  return [items.slice(0, limit), footer];
}
