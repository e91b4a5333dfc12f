'use client';

import { targetApi } from '@/components/ui/paths';
import { useSession } from '@/components/ui/session';
import { useConsent } from '@/components/ui/use-action';
import { useApi } from '@/components/ui/use-api';
import { useTargetName } from '@/components/ui/use-target';
import { touchWarning } from '@/lib/feeds/touch-warning';
import type { Family, FeedsOverview } from '@/lib/feeds/types';

/** Lets a page ask before its request, which the browser would log as refused. Where this is stale, the API asks. */
export function useTouches() {
  const target = useTargetName();
  const path = useSession().isAdmin ? targetApi(target, '/feeds', { limit: 1 }) : null;
  return useApi<Pick<FeedsOverview, 'touches' | 'someAllowTouch'>>(path, { revalidateIfStale: false });
}

/** For an action that reads feeds: asks first where that touches them, and gives the request's `confirm`. */
export function useTouchConsent() {
  const consent = useConsent();
  const touches = useTouches().data?.touches ?? false;
  return async (what: string, family?: Family | null) =>
    touches && !family?.allowTouch && consent(touchWarning(what));
}
