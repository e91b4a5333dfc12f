import calculateSlot from 'cluster-key-slot';
import getPort, { portNumbers } from 'get-port';
import { Cluster } from 'ioredis';
import type { LocalServerOptions } from '@/lib/redis/local-server';
import { startServer, type TestServer } from './servers';
import { until } from './until';

const SLOTS = 16384;

export interface TestCluster {
  url: string;
  /** In their roles at the start: `replicas[i]` follows `primaries[i]`. */
  primaries: TestServer[];
  replicas: TestServer[];
  /** Stands for the application. */
  client: Cluster;
  /** The primary that was given the key's slot at the start. */
  ownerOf(key: string | Buffer): TestServer;
  stop(): Promise<void>;
}

/** The bus listens 10,000 above the port, and both must stay below the range of outgoing ports. */
async function startNode(config: LocalServerOptions['config']): Promise<TestServer> {
  for (let attempt = 1; ; attempt++) {
    const first = 11_000 + Math.floor(Math.random() * 9_000);
    const port = await getPort({ host: '127.0.0.1', port: portNumbers(first, first + 100) });
    try {
      const base = { 'cluster-enabled': 'yes', 'cluster-node-timeout': 2000, 'repl-diskless-sync-delay': 0 };
      return await startServer({ ...base, ...config }, { port });
    } catch (error) {
      if (attempt === 5) throw error;
    }
  }
}

const idOf = (node: TestServer) => node.client.cluster('MYID');

export async function startCluster({
  shards = 3,
  withReplicas = false,
  config = {} as LocalServerOptions['config'],
} = {}): Promise<TestCluster> {
  const count = withReplicas ? 2 * shards : shards;
  const nodes = await Promise.all(Array.from({ length: count }, () => startNode(config)));
  const [primaries, replicas] = [nodes.slice(0, shards), nodes.slice(shards)];
  const shardOf = (slot: number) => Math.floor((slot * shards) / SLOTS);
  const allSlots = Array.from({ length: SLOTS }, (_, slot) => slot);

  for (const [i, node] of nodes.entries()) {
    await node.client.cluster('SET-CONFIG-EPOCH', i + 1);
    if (i < shards)
      await node.client.cluster(
        'ADDSLOTS',
        allSlots.filter((slot) => shardOf(slot) === i),
      );
  }
  for (const [i, node] of nodes.entries()) {
    for (const other of nodes.slice(0, i)) await node.client.cluster('MEET', '127.0.0.1', other.port);
  }
  for (const [i, replica] of replicas.entries()) {
    await until('the replica to know its primary', async () =>
      replica.client.cluster('REPLICATE', await idOf(primaries[i]!)),
    );
    // A replica that has copied nothing yet is never promoted.
    await primaries[i]!.client.call('PUBLISH', 'hello', '');
  }
  for (const node of nodes) {
    await until('the cluster to agree', async () => {
      const view = String(await node.client.cluster('NODES'));
      return (
        (await node.client.cluster('INFO')).includes('cluster_state:ok') &&
        (view.match(/slave/g) ?? []).length === replicas.length &&
        !(await node.client.info('replication')).includes('master_link_status:down')
      );
    });
  }

  const client = new Cluster(
    primaries.map(({ port }) => ({ host: '127.0.0.1', port })),
    { redisOptions: { protocol: 2, disableClientInfo: true, password: config?.requirepass?.toString() } },
  ).on('error', () => {});
  await client.ping();
  return {
    url: primaries[0]!.url,
    primaries,
    replicas,
    client,
    ownerOf: (key) => primaries[shardOf(calculateSlot(key))]!,
    stop: async () => {
      client.disconnect();
      await Promise.all(nodes.map((node) => node.stop()));
    },
  };
}

/** Moves one slot with its keys. `halfway` runs while they are split between the two nodes. */
export async function moveSlot(
  slot: number,
  from: TestServer,
  to: TestServer,
  halfway?: () => Promise<unknown>,
) {
  const migrate = async (count: number) => {
    const keys = (await from.client.callBuffer('CLUSTER', 'GETKEYSINSLOT', slot, count)) as Buffer[];
    if (keys.length > 0)
      await from.client.call('MIGRATE', '127.0.0.1', to.port, '', 0, 10_000, 'KEYS', ...keys);
  };
  await to.client.cluster('SETSLOT', slot, 'IMPORTING', await idOf(from));
  await from.client.cluster('SETSLOT', slot, 'MIGRATING', await idOf(to));
  await migrate(Math.ceil((await from.client.cluster('COUNTKEYSINSLOT', slot)) / 2));
  await halfway?.();
  await migrate(1_000_000);
  for (const node of [to, from]) await node.client.cluster('SETSLOT', slot, 'NODE', await idOf(to));
}
