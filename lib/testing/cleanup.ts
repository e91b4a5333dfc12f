import { onTestFinished } from 'vitest';

/** Stops a server or a runtime when the test ends, however it ends. */
export async function started<T extends { stop(): unknown }>(starting: T | Promise<T>): Promise<T> {
  const thing = await starting;
  onTestFinished(async () => void (await thing.stop()));
  return thing;
}
