'use client';

import { useSyncExternalStore } from 'react';
import { formatAgo, formatFullTime, formatTime } from './format-time';
import { useHydrated } from './use-hydrated';

const listeners = new Set<() => void>();
let timer: ReturnType<typeof setInterval> | undefined;

/** One timer serves every clock on the page, and it rests while the tab is hidden. */
function subscribe(listener: () => void) {
  listeners.add(listener);
  timer ??= setInterval(() => document.hidden || listeners.forEach((notify) => notify()), 1000);
  return () => {
    listeners.delete(listener);
    if (listeners.size > 0) return;
    clearInterval(timer);
    timer = undefined;
  };
}

/** Something that depends on the time. It renders again only when the result, a primitive, changes. */
export function useClock<T extends string | number | boolean>(read: (now: number) => T): T {
  const snapshot = () => read(Math.ceil(Date.now() / 1000) * 1000);
  return useSyncExternalStore(subscribe, snapshot, snapshot);
}

function Stamp({ at, text }: { at: number; text: string }) {
  if (!useHydrated()) return null;
  return (
    <time title={formatFullTime(at)} className="whitespace-nowrap tabular-nums">
      {text}
    </time>
  );
}

/** `14:02`, with the day when it is not today. */
export function Time({ at, seconds }: { at: number; seconds?: boolean }) {
  return <Stamp at={at} text={formatTime(at, Date.now(), { seconds })} />;
}

/** `3m ago` or `in 2h`, kept current. */
export function Ago({ at }: { at: number }) {
  return <Stamp at={at} text={useClock((now) => formatAgo(at, now))} />;
}
