'use client';

import { createContext, useContext, useState, type ReactNode } from 'react';

type Cursor = ReturnType<typeof useState<number | undefined>>;

const CursorContext = createContext<Cursor | null>(null);

/** The time charts inside share one cursor. Moving it redraws their overlays, never their plots. */
export function SharedCursor({ children }: { children: ReactNode }) {
  return <CursorContext value={useState<number>()}>{children}</CursorContext>;
}

export function useCursor(): Cursor {
  const own = useState<number>();
  return useContext(CursorContext) ?? own;
}
