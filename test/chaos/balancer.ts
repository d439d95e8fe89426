import { once } from 'node:events';
import { type AddressInfo, connect, createServer } from 'node:net';
import { pipeline } from 'node:stream';

/** Hands connections to the ports in turn, and to the next if one refuses. */
export async function startBalancer(ports: number[]) {
  let turn = 0;
  const server = createServer({ noDelay: true }, (client) => {
    const first = turn++;
    client.on('error', () => client.destroy());
    function offer(tried: number): void {
      if (tried === ports.length) return void client.destroy();
      const refused = () => offer(tried + 1);
      const target = connect({ port: ports[(first + tried) % ports.length]!, host: '127.0.0.1', noDelay: true });
      target.once('error', refused).once('connect', () => {
        target.off('error', refused);
        pipeline(client, target, client, () => [client, target].forEach((socket) => socket.destroy()));
      });
    }
    offer(0);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { port: (server.address() as AddressInfo).port, close: () => void server.close() };
}
