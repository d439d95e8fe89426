// Preloaded into other people's servers that would listen on every address.
import { Server } from 'node:net';

const { listen } = Server.prototype;
Server.prototype.listen = function (port, ready) {
  return listen.call(this, Number(port), '127.0.0.1', ready);
};
