import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import { isIPv6, type AddressInfo } from 'node:net';
import { refuseGrpc, type Api } from '@forewarn/api';
import { InputError, type Problem } from '@forewarn/contracts';
import { acceptGrpc } from './grpc-port.ts';

/** Long enough for the largest upload on a slow link. */
const REQUEST_TIMEOUT_MS = 3600_000;
/** Longer than clients and load balancers keep an idle connection, so that none is closed as they use it. */
const KEEP_ALIVE_MS = 95_000;
const STOP_GRACE_MS = 5000;
const LOOPBACK_OF: Record<string, string> = { '0.0.0.0': '127.0.0.1', '::': '::1' };

export interface Listener {
  /** An address that reaches the server from this machine. */
  url: string;
  /** Until this is called, every request gets a 503. */
  serve(api: Api): void;
  /** Lets requests under way finish, for a few seconds. */
  close(): Promise<void>;
}

const STARTING = 'the server is starting. Try again in a few seconds.';

const starting: RequestListener = (_request, response) => {
  const problem: Problem = {
    type: 'about:blank',
    title: 'Service Unavailable',
    status: 503,
    detail: STARTING,
  };
  response.writeHead(503, { 'Content-Type': 'application/problem+json', 'Retry-After': '1' });
  response.end(JSON.stringify(problem));
};

/** Takes the port before the slow part of starting, so that a busy one is reported at once. */
export async function listen(host: string, port: number): Promise<Listener> {
  let api: Api | undefined;
  const server = createServer(
    { requestTimeout: REQUEST_TIMEOUT_MS, keepAliveTimeout: KEEP_ALIVE_MS },
    (request, response) => (api ?? starting)(request, response),
  );
  const grpc = acceptGrpc(server, (stream, headers) =>
    api ? api.grpc(stream, headers) : refuseGrpc(stream, 503, STARTING),
  );
  await once(server.listen(port, host), 'listening').catch((error: NodeJS.ErrnoException) => {
    throw new InputError(
      error.code === 'EADDRINUSE'
        ? `port ${port} on ${host} is in use. Pass another with --port, or --port 0 for any free one.`
        : `cannot listen on ${host}:${port} (${error.code}). Check --host and --port.`,
    );
  });
  const bound = server.address() as AddressInfo;
  const address = LOOPBACK_OF[bound.address] ?? bound.address;
  return {
    url: `http://${isIPv6(address) ? `[${address}]` : address}:${bound.port}`,
    serve(next) {
      api = next;
    },
    async close() {
      const cutOff = setTimeout(() => {
        server.closeAllConnections();
        grpc.destroy();
      }, STOP_GRACE_MS);
      grpc.close();
      await new Promise((resolve) => server.close(resolve));
      clearTimeout(cutOff);
    },
  };
}
