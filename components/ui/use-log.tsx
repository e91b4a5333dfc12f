'use client';

import { parseAsString, useQueryStates } from 'nuqs';
import { Pager, usePages } from './pager';
import { withQuery } from './paths';
import { useApi } from './use-api';

const TEXT = parseAsString.withDefault('');

/** A paged log whose filters live in the address. */
export function useLog<Page>(path: string, filterNames: string[], refreshMs: number) {
  const [filters, setFilters] = useQueryStates(Object.fromEntries(filterNames.map((name) => [name, TEXT])));
  const pages = usePages();
  const query = useApi<Page & { next: number | null }>(
    withQuery(path, { ...filters, before: pages.before }),
    {
      refreshMs,
    },
  );

  return {
    query,
    isFiltered: Object.values(filters).some(Boolean),
    /** The props of one filter's control. */
    filter: (name: string) => ({
      value: filters[name] ?? '',
      onChange(value: string) {
        pages.setCursors([]);
        void setFilters({ [name]: value });
      },
    }),
    pager: <Pager pages={pages} next={query.data?.next} />,
  };
}
