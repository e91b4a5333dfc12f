'use client';

import { useCallback, useState } from 'react';

/** The width of an element while it is on or near the screen, and 0 while it is not. */
export function useOnScreenWidth() {
  const [isNear, setNear] = useState(false);
  const [width, setWidth] = useState(0);
  const ref = useCallback((element: HTMLElement) => {
    const visibility = new IntersectionObserver((entries) => setNear(entries.at(-1)!.isIntersecting), {
      rootMargin: '120px',
    });
    const size = new ResizeObserver(() => setWidth(element.clientWidth));
    visibility.observe(element);
    size.observe(element);
    return () => {
      visibility.disconnect();
      size.disconnect();
    };
  }, []);
  return [ref as (element: HTMLElement | null) => void, isNear ? width : 0] as const;
}
