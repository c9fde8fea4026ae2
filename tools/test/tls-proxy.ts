import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { request } from 'node:http';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { writeCertificate } from './certificate.ts';
import { folderWith } from './folders.ts';

/** Ends TLS on loopback and passes each request on, under the upstream's own host name, as nginx does by default. */
export async function startTlsProxy(
  upstream: () => string,
): Promise<{ url: string; close(): void }> {
  const dir = folderWith();
  writeCertificate(dir);
  const [cert, key] = ['cert.pem', 'key.pem'].map((name) => readFileSync(join(dir, name)));
  const server = createServer({ cert, key }, (incoming, outgoing) => {
    const { host, hostname, port } = new URL(upstream());
    const { method, url: path } = incoming;
    const headers = { ...incoming.headers, host, connection: 'close' };
    const passed = request({ hostname, port, method, path, headers }, (reply) => {
      const { connection: _connection, ...rest } = reply.headers;
      pipeline(reply, outgoing.writeHead(reply.statusCode!, rest), () => {});
    });
    pipeline(incoming, passed, (error) => error && outgoing.destroy());
    passed.on('error', () => outgoing.destroy());
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return {
    url: `https://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close: () => server.close().closeAllConnections(),
  };
}
