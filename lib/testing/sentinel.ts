import { startServer } from './servers';
import { until } from './until';

export const MASTER = 'shop';

/** A primary, its replica and one Sentinel, with different passwords for the data and the Sentinel. */
export async function startSentinelGroup({
  password = 'data-secret',
  sentinelPassword = 'sentinel-secret',
} = {}) {
  const config = { requirepass: password, masterauth: password, 'repl-diskless-sync-delay': 0 };
  const primary = await startServer(config);
  const replica = await startServer({ ...config, replicaof: `127.0.0.1 ${primary.port}` });
  // A Sentinel asks for replicas only every ten seconds, so this one must be there at its first look.
  await until('the replica to copy its primary', async () =>
    (await primary.client.info()).includes('state=online'),
  );
  const sentinel = await startServer(
    {
      requirepass: sentinelPassword,
      sentinel: [
        `monitor ${MASTER} 127.0.0.1 ${primary.port} 1`,
        `auth-pass ${MASTER} ${password}`,
        `down-after-milliseconds ${MASTER} 2000`,
        `failover-timeout ${MASTER} 4000`,
      ],
    },
    { sentinel: true },
  );
  await until('the Sentinel to know the replica', async () =>
    String(await sentinel.client.call('SENTINEL', 'REPLICAS', MASTER)).includes('master-link-status,ok'),
  );
  return {
    primary,
    replica,
    sentinel,
    /** Everything of a target but its name. */
    target: { url: sentinel.url, password, sentinel: { master: MASTER, password: sentinelPassword } },
    stop: () => Promise.all([primary, replica, sentinel].map((server) => server.stop())),
  };
}
