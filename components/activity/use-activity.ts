'use client';

import { targetApi, type Query } from '@/components/ui/paths';
import { useApi } from '@/components/ui/use-api';
import { useTarget } from '@/components/ui/use-target';

/** One part of the page, read as often as the server takes a new reading. A null `path` reads nothing. */
export function useActivity<T>(path: string | null, query?: Query) {
  const { name, pollMs } = useTarget();
  return useApi<T>(path && targetApi(name, `/activity${path}`, query), { refreshMs: Math.max(2000, pollMs) });
}
