import { Redis, type RedisOptions } from 'ioredis';
import { startLocalServer, type LocalServer, type LocalServerOptions } from '@/lib/redis/local-server';

export interface TestServer extends LocalServer {
  /** Stands for the application. */
  client: Redis;
  address: string;
}

/** A client that sends nothing unasked, so that a test can count commands. */
export function quietClient(options: RedisOptions): Redis {
  const client = new Redis({
    host: '127.0.0.1',
    protocol: 2,
    enableReadyCheck: false,
    disableClientInfo: true,
    retryStrategy: () => null,
    ...options,
    replyMapping: 'legacy',
  });
  return client.on('error', () => {});
}

/** A real server (CACHESCOPE_REDIS_SERVER picks the binary) and a client on it. */
export async function startServer(
  config: LocalServerOptions['config'] = {},
  { client: clientOptions, ...options }: Omit<LocalServerOptions, 'config'> & { client?: RedisOptions } = {},
): Promise<TestServer> {
  const server = await startLocalServer({ ...options, config });
  const client = quietClient({
    port: server.port,
    password: config.requirepass?.toString(),
    ...clientOptions,
  });
  await client.ping();
  const stop = () => {
    client.disconnect();
    return server.stop();
  };
  return { ...server, client, address: `127.0.0.1:${server.port}`, stop };
}

/** One number from INFO, read by the application's client. */
export async function infoNumber(client: Redis, field: string): Promise<number> {
  return Number(new RegExp(`^${field}:(.*)`, 'm').exec(await client.info())?.[1]);
}
