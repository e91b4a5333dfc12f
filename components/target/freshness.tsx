'use client';

import { History } from 'lucide-react';
import { useMemo } from 'react';
import { Badge } from '@/components/ui/badge';
import { Ago, useClock } from '@/components/ui/time';

/** A poll can wait this long for a server that does not answer. */
const GRACE_MS = 8000;

/** Nothing while polls keep arriving; the age of the data once they stop. */
export function Freshness({ at, pollMs }: { at: number; pollMs: number }) {
  // Timed from its arrival here, because the browser's clock may differ from the server's.
  const latest = useMemo(() => ({ at, arrivedAt: Date.now() }), [at]);
  const isStale = useClock((now) => now - latest.arrivedAt > 2 * pollMs + GRACE_MS);
  if (!isStale) return null;
  return (
    <Badge tone="warn" icon={History}>
      Stale: measured <Ago at={latest.at} />
    </Badge>
  );
}
