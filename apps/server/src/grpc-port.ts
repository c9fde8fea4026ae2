// Lets one port serve gRPC beside HTTP/1.1, so that an exporter needs the same address for either.
// With no TLS, a gRPC client opens HTTP/2 at once, and its first bytes say so.
import type { Server } from 'node:http';
import { createServer, type Http2Session } from 'node:http2';
import type { Socket } from 'node:net';
import type { GrpcHandler } from '@forewarn/api';

const HTTP2_PREFACE = Buffer.from('PRI ');
const FIRST_BYTES_TIMEOUT_MS = 60_000;
/** A connection that moves nothing for this long is closed, and its client opens another. */
const IDLE_TIMEOUT_MS = 600_000;
const MAX_CALLS_PER_CONNECTION = 100;

export interface GrpcConnections {
  /** Refuses new calls, and closes each connection when its calls have ended. */
  close(): void;
  destroy(): void;
}

export function acceptGrpc(server: Server, handler: GrpcHandler): GrpcConnections {
  const sessions = new Set<Http2Session>();
  const undecided = new Set<Socket>();
  const http2 = createServer({ settings: { maxConcurrentStreams: MAX_CALLS_PER_CONNECTION } })
    .on('session', (session) => {
      sessions.add(session.once('close', () => sessions.delete(session)));
      session.setTimeout(IDLE_TIMEOUT_MS, () => session.destroy());
    })
    .on('stream', (stream, headers) => {
      // A client that cancels a call or goes away is no fault of the server's.
      stream.on('error', () => {});
      handler(stream, headers);
    });

  const [serveHttp1] = server.listeners('connection');
  server.removeAllListeners('connection').on('connection', (socket: Socket) => {
    const drop = (): void => void socket.destroy();
    const forget = (): void => void undecided.delete(socket);
    function decide(): void {
      const first: Buffer | null = socket.read(HTTP2_PREFACE.length);
      if (!first) return;
      if (first.length < HTTP2_PREFACE.length) return drop();
      socket.off('readable', decide).off('error', drop).off('end', drop).off('timeout', drop);
      socket.setTimeout(0).unshift(first);
      forget();
      if (first.equals(HTTP2_PREFACE)) http2.emit('connection', socket);
      else serveHttp1!.call(server, socket);
    }
    undecided.add(socket);
    socket.on('readable', decide).on('error', drop).on('end', drop).once('close', forget);
    socket.setTimeout(FIRST_BYTES_TIMEOUT_MS, drop);
  });

  return {
    close() {
      for (const socket of undecided) socket.destroy();
      for (const session of sessions) session.close();
    },
    destroy() {
      for (const session of sessions) session.destroy();
    },
  };
}
