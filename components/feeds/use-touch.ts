'use client';

import { targetApi } from '@/components/ui/paths';
import { useConsent } from '@/components/ui/use-action';
import { useApi } from '@/components/ui/use-api';
import { useTargetName } from '@/components/ui/use-target';
import type { Family, FeedsOverview } from '@/lib/feeds/types';

export const touchWarning = (what: string) =>
  `This server has no CLIENT NO-TOUCH, so ${what} resets the LRU age of each feed that is read. ` +
  'Those feeds then look recently used, and other keys are evicted before them.';

/** The feeds page keeps it fresh. Where it is out of date, the API still asks. */
export function useFeedsOverview() {
  return useApi<FeedsOverview>(targetApi(useTargetName(), '/feeds'), { revalidateIfStale: false });
}

/** For an action that reads feeds: asks first where that touches them, and gives the request's `confirm`. */
export function useTouchConsent() {
  const consent = useConsent();
  const touches = useFeedsOverview().data?.touches ?? false;
  return async (what: string, family?: Family | null) =>
    touches && !family?.allowTouch && consent(touchWarning(what));
}
