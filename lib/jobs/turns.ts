const waiting: (() => void)[] = [];

function giveTurn(): void {
  waiting.shift()?.();
  if (waiting.length > 0) setImmediate(giveTurn);
}

/**
 * Await this before a few milliseconds of background computing. One caller goes on in each pass of the event loop,
 * so however many there are, a request or a poll waits for only one of them.
 */
export function nextTurn(): Promise<void> {
  return new Promise((resolve) => {
    if (waiting.push(resolve) === 1) setImmediate(giveTurn);
  });
}

const TURN_MS = 2;

/** Long work as a generator that yields wherever it can stop, at least every millisecond or so. */
export type Steps<T = void> = Generator<void, T, void>;

/** Runs `steps` to their end a short turn at a time. `onTurn` learns how long each took. */
export async function inTurns<T>(steps: Steps<T>, onTurn?: (busyMs: number) => void): Promise<T> {
  for (;;) {
    await nextTurn();
    const startedAt = performance.now();
    let step = steps.next();
    while (!step.done && performance.now() - startedAt < TURN_MS) step = steps.next();
    onTurn?.(performance.now() - startedAt);
    if (step.done) return step.value;
  }
}

/** For work that takes microseconds an item, where reading the clock after each would cost as much again. */
export function* eachOf<T>(items: Iterable<T>, visit: (item: T) => void): Steps {
  let count = 0;
  for (const item of items) {
    visit(item);
    if (++count % 64 === 0) yield;
  }
}
