'use client';

import { useQueryStates } from 'nuqs';
import { useCallback, useMemo } from 'react';
import { readRange, type Range } from './range';
import { VIEW_PARAMS } from './view-params';

/** The range and node on show. They live in the address, so a link shares them and Back undoes a zoom. */
export function useView() {
  const [{ range, from, to, node }, setQuery] = useQueryStates(VIEW_PARAMS, { history: 'push' });
  return {
    range: useMemo(() => readRange({ range, from, to }), [range, from, to]),
    setRange: useCallback(
      (next: Range) =>
        void setQuery(
          'preset' in next
            ? { range: next.fit ? null : next.preset.id, from: null, to: null }
            : { range: null, ...next },
        ),
      [setQuery],
    ),
    node,
    setNode: (address: string | null) => void setQuery({ node: address }),
  };
}
