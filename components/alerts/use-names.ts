'use client';

import { TARGET_LIST_API } from '@/components/overview/use-target-list';
import { useApi } from '@/components/ui/use-api';
import { RECEIVERS_API, RULES_API } from './use-alerts';

const PATHS = { targets: TARGET_LIST_API, rules: RULES_API, receivers: RECEIVERS_API };

/** The names to choose from in a form or a filter. Undefined while they load. */
export function useNames(kind: keyof typeof PATHS): string[] | undefined {
  const { data } = useApi<Record<string, { name: string }[]>>(PATHS[kind]);
  return data?.[kind]?.map(({ name }) => name);
}
