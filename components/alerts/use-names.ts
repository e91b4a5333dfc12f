'use client';

import { useApi } from '@/components/ui/use-api';
import { RECEIVERS_API, RULES_API } from './use-alerts';

const PATHS = { targets: '/api/v1/targets', rules: RULES_API, receivers: RECEIVERS_API };

/** The names to choose from in a form or a filter. Undefined while they load. */
export function useNames(kind: keyof typeof PATHS): string[] | undefined {
  const { data } = useApi<Record<string, { name: string }[]>>(PATHS[kind]);
  return data?.[kind]?.map(({ name }) => name);
}
