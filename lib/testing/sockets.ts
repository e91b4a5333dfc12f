import { once } from 'node:events';
import net from 'node:net';

/** A loopback listener, for replies that no installable server gives. */
export async function startSocketServer(onConnection: (socket: net.Socket) => void) {
  const sockets = new Set<net.Socket>();
  const server = net.createServer((socket) => {
    sockets.add(socket.on('error', () => {}).on('close', () => sockets.delete(socket)));
    onConnection(socket);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as net.AddressInfo;
  const stop = async () => {
    for (const socket of sockets) socket.destroy();
    await once(server.close(), 'close');
  };
  return { port, url: `redis://127.0.0.1:${port}`, stop };
}

export interface RelayControls {
  /** Where a new connection goes. */
  port(): number;
  /** Sees each piece of a reply. Returning a part of it sends that part and then cuts the connection. */
  cut?(chunk: Buffer): Buffer | undefined;
}

/** Stands between Cachescope and a real server. */
export function startRelay(controls: RelayControls) {
  return startSocketServer((client) => {
    const server = net.connect(controls.port(), '127.0.0.1').on('error', () => {});
    client.pipe(server);
    client.on('close', () => server.destroy());
    server.on('close', () => client.end());
    server.on('data', (chunk) => {
      const last = controls.cut?.(chunk);
      client.write(last ?? chunk);
      if (last) server.destroy();
    });
  });
}
