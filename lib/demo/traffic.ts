/** One kind of request, and how often the shop gets it. */
export interface Stream {
  perSec: number;
  run(): Promise<unknown>;
}

const TICK_MS = 100;
const MAX_CATCH_UP_MS = 300;

/**
 * Runs each stream at its rate, the first request at once. On a slow machine requests are dropped,
 * never queued: a stream has at most a second's worth under way. Stopping waits for those.
 */
export function drive(streams: Stream[], onError: (error: unknown) => void): () => Promise<void> {
  const states = streams.map((stream) => ({ stream, due: 1, running: new Set<Promise<unknown>>() }));
  let last = performance.now();

  const timer = setInterval(() => {
    const now = performance.now();
    const elapsedMs = Math.min(now - last, MAX_CATCH_UP_MS);
    last = now;
    for (const state of states) {
      const { stream, running } = state;
      for (state.due += (stream.perSec * elapsedMs) / 1000; state.due >= 1; state.due--) {
        if (running.size >= stream.perSec) continue;
        const request: Promise<unknown> = stream
          .run()
          .catch(onError)
          .then(() => running.delete(request));
        running.add(request);
      }
    }
  }, TICK_MS);

  return async () => {
    clearInterval(timer);
    await Promise.all(states.flatMap(({ running }) => [...running]));
  };
}
