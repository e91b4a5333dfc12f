'use client';

import { useState } from 'react';
import { Button } from '@/components/ui/button';

/** The `before` of each page that was opened, so that "Newer" can step back. */
export function usePages() {
  const [cursors, setCursors] = useState<number[]>([]);
  return { cursors, setCursors, before: cursors.at(-1), reset: () => setCursors([]) };
}

export function Pager({ pages, next }: { pages: ReturnType<typeof usePages>; next: number | null }) {
  const { cursors, setCursors } = pages;
  if (cursors.length === 0 && next === null) return null;
  return (
    <div className="flex justify-end gap-2 border-t px-4 py-2">
      <Button size="sm" disabled={cursors.length === 0} onClick={() => setCursors(cursors.slice(0, -1))}>
        Newer
      </Button>
      <Button
        size="sm"
        disabled={next === null || next === pages.before}
        onClick={() => setCursors([...cursors, next!])}
      >
        Older
      </Button>
    </div>
  );
}
