import { createHash } from 'node:crypto';
import type { Cluster, Redis } from 'ioredis';

/** The application's own ioredis client. The kit never connects or closes it. */
export type Client = Pick<Redis | Cluster, 'status' | 'isCluster' | 'defineCommand' | 'get' | 'mget'> & {
  options: { keyPrefix?: string; autoPipeliningIgnoredCommands?: string[] };
  /** A cluster's nodes by slot, the primary first. */
  slots?: string[][];
};

type Argument = string | number;
type ScriptCall = (...args: (Argument | Argument[])[]) => Promise<unknown>;

function define(client: Client, name: string, lua: string) {
  client.defineCommand(name, { lua });
  // Auto-pipelining would route the script by its number of keys on a cluster, and in ioredis 5 it throws
  // on a command that is newer than the open pipeline. The list is copied because clients share the default.
  const { options } = client;
  options.autoPipeliningIgnoredCommands = [...(options.autoPipeliningIgnoredCommands ?? []), name];
}

/** A Lua script as a function. ioredis loads it, applies `keyPrefix` and routes it to the keys' node. */
export function script<Reply>(lua: string) {
  const name = `cachescope${createHash('sha1').update(lua).digest('hex').slice(0, 12)}`;
  return (client: Client, keys: string[], args: Argument[]) => {
    if (!(name in client)) define(client, name, lua);
    const commands = client as unknown as Record<string, ScriptCall>;
    return commands[name]!(keys.length, keys, args) as Promise<Reply>;
  };
}

export const prefixOf = (client: Client) => client.options.keyPrefix ?? '';

/** Gives up on a reply. The command itself cannot be recalled, and may still run. */
export function within<T>(timeoutMs: number, reply: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const giveUp = () =>
      reject(Object.assign(new Error(`Redis did not answer in ${timeoutMs} ms`), { code: 'ETIMEDOUT' }));
    // After a stall of this process the reply may be waiting unread, so let the event loop poll first.
    const timer = setTimeout(() => setImmediate(giveUp), timeoutMs);
    reply.then(
      (value) => (clearTimeout(timer), resolve(value)),
      (error) => (clearTimeout(timer), reject(error)),
    );
  });
}

export async function* inBatches<T>(items: Iterable<T> | AsyncIterable<T>, size: number) {
  let batch: T[] = [];
  for await (const item of items) {
    if (batch.push(item) < size) continue;
    yield batch;
    batch = [];
  }
  if (batch.length > 0) yield batch;
}
