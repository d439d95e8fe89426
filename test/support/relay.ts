import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';

/** A network link to a port on loopback. While it is cut, bytes vanish and nobody is told, as when Wi-Fi drops. */
export async function startRelay(to: number, onAnswer?: (bytes: Buffer) => void) {
  const sockets = new Set<Socket>();
  let isCut = false;
  const server = createServer((near) => {
    const far = connect(to, '127.0.0.1');
    if (onAnswer) far.on('data', onAnswer);
    for (const [from, onto] of [
      [near, far],
      [far, near],
    ] as const) {
      sockets.add(from);
      from.on('data', (bytes) => isCut || onto.write(bytes));
      from.on('error', () => from.destroy()).on('close', () => isCut || onto.destroy());
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const dropAll = () => sockets.forEach((socket) => socket.destroy());
  return {
    port: (server.address() as AddressInfo).port,
    cut: () => void (isCut = true),
    /** The old connections have lost bytes, and are reset. */
    mend() {
      isCut = false;
      dropAll();
    },
    close() {
      server.close();
      dropAll();
    },
  };
}
