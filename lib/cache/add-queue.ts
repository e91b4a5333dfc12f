import type { Client } from './client';

interface Add {
  key: string;
  member: string;
  resolve(): void;
  reject(error: unknown): void;
}

/** Small enough that the server is held only briefly, and works on one call while we build the next. */
const MAX_ADDS = 16;

/** Sends the adds of one tick together. `send` answers with an error text for each, empty if it worked. */
export function addQueue(client: Client, send: (keys: string[], members: string[]) => Promise<string[]>) {
  let queued: Add[] = [];
  let oneKeyPerCall = client.isCluster;

  async function sendTogether(adds: Add[]) {
    try {
      const errors = await send(
        adds.map(({ key }) => key),
        adds.map(({ member }) => member),
      );
      adds.forEach((add, i) => (errors[i] ? add.reject(new Error(errors[i])) : add.resolve()));
    } catch (error) {
      // A proxy in front of shards looks like one server until it refuses a call, of which nothing ran.
      const split = String(error).includes('CROSSSLOT') && adds.some((add) => add.key !== adds[0]!.key);
      if (!split) return adds.forEach((add) => add.reject(error));
      oneKeyPerCall = true;
      sendByKey(adds);
    }
  }

  function sendByKey(adds: Add[]) {
    for (const key of new Set(adds.map((add) => add.key)))
      void sendTogether(adds.filter((add) => add.key === key));
  }

  function flush() {
    const adds = queued;
    if (adds.length === 0) return;
    queued = [];
    if (oneKeyPerCall) sendByKey(adds);
    else void sendTogether(adds);
  }

  const push = (key: string, member: string) =>
    new Promise<void>((resolve, reject) => {
      const count = queued.push({ key, member, resolve, reject });
      if (count === MAX_ADDS) flush();
      else if (count === 1) process.nextTick(flush);
    });

  return { push, flush };
}
