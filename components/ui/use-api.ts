'use client';

import { useState } from 'react';
import useSWR, { mutate, type SWRConfiguration, type SWRResponse } from 'swr';
import { api, type ApiError } from './api';

export type ApiQuery<T> = SWRResponse<T, ApiError>;

interface QueryOptions<T> extends SWRConfiguration<T, ApiError> {
  /** Reads again this often while the tab is visible. */
  refreshMs?: number | ((latest: T | undefined) => number);
}

const RETRY_MS = 3000;

/**
 * Reads a path, or nothing while it is null. The last answer stays through a refresh, a failure and a change
 * of path; pass `keepPreviousData: false` where the answer for another path would mislead.
 */
export function useApi<T>(path: string | null, options?: QueryOptions<T>): ApiQuery<T> {
  return useQuery(path, () => api<T>(path ?? ''), options);
}

/** `useApi` for a request that is worked out when it is sent, such as one that ends now. */
export function useQuery<T>(
  key: string | null,
  read: () => Promise<T>,
  { refreshMs = 0, ...options }: QueryOptions<T> = {},
): ApiQuery<T> {
  const paceOf = (latest?: T) => (typeof refreshMs === 'function' ? refreshMs(latest) : refreshMs);
  // SWR asks a function only after each wait, so a job that starts during a long one would seem to stand still.
  const [paceMs, setPaceMs] = useState(() => paceOf());
  const query = useSWR<T, ApiError>(key, read, {
    keepPreviousData: true,
    refreshInterval: paceMs,
    revalidateOnFocus: refreshMs !== 0,
    dedupingInterval: 500,
    // A steady retry, not a growing one: a dashboard left open must come back as soon as its server does.
    onErrorRetry: (error, _key, _config, retry, retryOptions) => {
      if (refreshMs !== 0 || error.status === 0) setTimeout(() => retry(retryOptions), RETRY_MS);
    },
    ...options,
  });
  const wantedMs = paceOf(query.data);
  if (wantedMs !== paceMs) setPaceMs(wantedMs);
  return query;
}

/** Reads again everything on screen whose path starts with `prefix`. Call it after a change. */
export async function refresh(prefix: string): Promise<void> {
  await mutate((key) => typeof key === 'string' && key.startsWith(prefix));
}
