import { onTestFinished, vi } from 'vitest';
import type { ConfigInput } from '@/lib/config/schema';
import { NodeLink } from '@/lib/redis/node-link';
import { started } from './cleanup';
import { trimsOf } from './feeds';
import { startTestRuntime } from './runtime';
import { startServer } from './servers';

/** Cachescope in this process, watching `url` as the target `shop`. */
export async function watchShop(url: string, config: ConfigInput = {}, dataDir?: string) {
  const app = await started(startTestRuntime({ targets: [{ name: 'shop', url }], ...config }, { dataDir }));
  await app.untilTarget('shop');
  return { ...app, trims: trimsOf(app.api) };
}

export async function startShop(
  config: ConfigInput = {},
  serverConfig: Parameters<typeof startServer>[0] = {},
) {
  const server = await started(startServer(serverConfig));
  return { server, client: server.client, ...(await watchShop(server.url, config)) };
}

/** Does something just before Cachescope's nth writing script from now, so that it falls in the middle of a trim. */
export function beforeWrite(nth: number, action: () => unknown): void {
  const { script } = NodeLink.prototype;
  let writes = 0;
  const spy = vi.spyOn(NodeLink.prototype, 'script').mockImplementation(async function (
    this: NodeLink,
    ...args
  ) {
    if (args[1].writes && ++writes === nth) {
      spy.mockRestore();
      await action();
    }
    return script.apply(this, args);
  });
  onTestFinished(() => spy.mockRestore());
}
