import { setTimeout as sleep } from 'node:timers/promises';

/** Waits until `check` gives something truthy, and returns it. An error from it counts as "not yet". */
export async function until<T>(
  what: string,
  check: () => T | Promise<T>,
  timeoutMs = 30_000,
): Promise<Exclude<T, false | null | undefined>> {
  const deadline = performance.now() + timeoutMs;
  let cause: unknown;
  while (performance.now() < deadline) {
    try {
      const result = await check();
      if (result) return result as Exclude<T, false | null | undefined>;
    } catch (error) {
      cause = error;
    }
    await sleep(20);
  }
  throw new Error(`Timed out waiting for ${what}`, { cause });
}
