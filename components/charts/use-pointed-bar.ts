'use client';

import { useState, type ComponentProps } from 'react';
import { indexAfterKey } from './geometry';

/** Which of `count` bars is being read, by pointer or by keyboard. Spread `plot` on their box and `bar(i)` on each. */
export function usePointedBar(label: string, count: number) {
  const [index, setIndex] = useState<number | null>(null);
  const pointed = index !== null && index < count ? index : null;
  const plot: ComponentProps<'div'> = {
    role: 'application',
    'aria-roledescription': 'chart',
    'aria-label': `${label}. Arrow keys read values.`,
    tabIndex: 0,
    onPointerLeave: () => setIndex(null),
    onBlur: () => setIndex(null),
    onKeyDown(event) {
      const next = indexAfterKey(event.key, pointed ?? -1, count);
      if (next === undefined) return;
      event.preventDefault();
      setIndex(next);
    },
  };
  return { pointed, plot, bar: (own: number) => ({ onPointerEnter: () => setIndex(own) }) };
}
