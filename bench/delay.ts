// A loopback proxy that adds a network's round trip. It has its own process, so a busy benchmark does not lengthen it.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import net from 'node:net';
import { startSocketServer } from '@/lib/testing/sockets';

/** Stands before the server on `serverPort`. Every reply is `roundTripMs` late; throughput is not limited. */
export async function startDelay(serverPort: number, roundTripMs = 2) {
  const child = fork(import.meta.filename, [String(serverPort), String(roundTripMs)]);
  const [port] = (await once(child, 'message')) as [number];
  const stop = async () => {
    child.disconnect();
    await once(child, 'exit');
  };
  return { port, url: `redis://127.0.0.1:${port}`, stop };
}

if (process.argv[1] === import.meta.filename) {
  const [serverPort, roundTripMs] = process.argv.slice(2).map(Number);
  const { port } = await startSocketServer((client) => {
    const server = net.connect({ host: '127.0.0.1', port: serverPort!, noDelay: true }).on('error', () => {});
    client.setNoDelay().pipe(server);
    client.on('close', () => server.destroy());
    // Timers of one length fire in the order in which they were set.
    server.on('data', (chunk) => setTimeout(() => client.write(chunk), roundTripMs));
    server.on('close', () => setTimeout(() => client.end(), roundTripMs));
  });
  process.on('disconnect', () => process.exit());
  process.send?.(port);
}
