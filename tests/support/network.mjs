import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import net from 'node:net';
import { defer } from './scope.mjs';

/** A port nobody listens on. It lies below the kernel's own range, so no client socket takes it meanwhile. */
export async function freePort() {
  for (;;) {
    const port = randomInt(10_000, 32_000);
    const probe = net.createServer().listen(port, '127.0.0.1');
    try {
      await once(probe, 'listening');
    } catch (error) {
      if (error.code === 'EADDRINUSE') continue;
      throw error;
    }
    await once(probe.close(), 'close');
    return port;
  }
}

/** Serves on loopback until `owner` ends, then drops every connection. Returns the port. */
export async function listen(owner, server, { host = '127.0.0.1', port = 0 } = {}) {
  const sockets = new Set();
  server.on('connection', (socket) => {
    sockets.add(socket);
    socket.on('close', () => sockets.delete(socket)).on('error', () => socket.destroy());
  });
  await once(server.listen({ host, port, backlog: 4096 }), 'listening');
  defer(owner, () => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return server.address().port;
}
