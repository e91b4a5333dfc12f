'use client';

import Link from 'next/link';
import { Notice } from '@/components/ui/notice';
import { useApi } from '@/components/ui/use-api';

/** Cachescope's own problems, such as a full disk. A monitor that fails silently looks like good news. */
export function StatusBanner() {
  const { data, error } = useApi<{ problems: string[] }>('/api/v1/status', { refreshMs: 5000 });
  const problems = error ? [] : (data?.problems ?? []);
  return (
    <div role="status" className="mb-4 space-y-2 empty:hidden">
      {error && (
        <Notice tone="bad" title="Cachescope is not answering">
          What you see is no longer current. If it has stopped, no alerts are being sent. This page keeps
          trying.
        </Notice>
      )}
      {problems.map((problem) => (
        <Notice key={problem} tone="bad" title="Cachescope itself has a problem">
          {problem}{' '}
          {problem.startsWith('Notifications') && (
            <Link href="/alerts/deliveries" prefetch={false} className="link">
              See the deliveries
            </Link>
          )}
        </Notice>
      ))}
    </div>
  );
}
