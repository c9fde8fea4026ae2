// Lets many Postgres clients share PGlite's one session, a transaction at a time, as PgBouncer
// does. Each client keeps its own search_path and gets the notifications it listens for.
// It is our own because pglite-socket mixes up the replies of concurrent clients, and sends a
// NOTIFY to the wrong one. A real embedded Postgres will not run as root, and outlives a kill.
import { randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type AddressInfo, type Socket } from 'node:net';
import type { PGlite } from '@electric-sql/pglite';
import { SharedSession } from './session.ts';
import { int32, message, MessageReader, stringAt, typeOf } from './wire.ts';

const MAX_LOGIN_BYTES = 10_000;
const MAX_MESSAGE_BYTES = 256 * 2 ** 20;
const LOGIN_TIMEOUT_MS = 30_000;
/** A client that is paused inside a transaction would otherwise block every other for ever. */
const IDLE_IN_TRANSACTION_MS = 10_000;
const TLS_REQUEST_BYTES = 8;
/** Query, Sync and Flush: the messages after which a client waits for a reply. */
const AWAITS_REPLY = ['Q', 'S', 'H'];

export interface Gateway {
  url: string;
  /** Runs one statement between clients' transactions, and returns its column `value`. */
  run(sql: string): Promise<string[]>;
  close(): Promise<void>;
}

/** Checks the password, and returns the search_path the client asked for. */
async function logIn(socket: Socket, reader: MessageReader, password: string): Promise<string> {
  let startup = await reader.startup(MAX_LOGIN_BYTES);
  if (startup.length === TLS_REQUEST_BYTES) {
    socket.write('N');
    startup = await reader.startup(MAX_LOGIN_BYTES);
  }
  socket.write(message('R', int32(3)));
  const [given, expected] = [await reader.next(MAX_LOGIN_BYTES), message('p', `${password}\0`)];
  if (given.length !== expected.length || !timingSafeEqual(given, expected)) {
    socket.write(message('E', 'SFATAL\0C28P01\0Mpassword authentication failed\0\0'));
    throw new Error('wrong password');
  }
  socket.write(
    Buffer.concat([
      message('R', int32(0)),
      message('S', 'client_encoding\0UTF8\0'),
      message('S', 'standard_conforming_strings\0on\0'),
      message('Z', 'I'),
    ]),
  );
  return /search_path=([\w",]+)/.exec(String(startup))?.[1] ?? 'public';
}

/** Listens on a free loopback port, behind a password that lives only in the returned URL. */
export async function startGateway(db: PGlite): Promise<Gateway> {
  const password = randomBytes(24).toString('hex');
  const session = new SharedSession(db);
  const channelsOf = new Map<Socket, Set<string>>();
  let sessionSearchPath = 'public';

  function deliver(replies: Buffer[], asker: Socket): void {
    asker.write(Buffer.concat(replies.filter((reply) => typeOf(reply) !== 'A')));
    for (const notification of replies.filter((reply) => typeOf(reply) === 'A'))
      for (const [socket, channels] of channelsOf)
        if (channels.has(stringAt(notification, 9))) socket.write(notification);
  }

  async function readRequest(reader: MessageReader, channels: Set<string>): Promise<Buffer[]> {
    const request: Buffer[] = [];
    for (;;) {
      const next = await reader.next(MAX_MESSAGE_BYTES);
      const type = typeOf(next);
      if (type === 'X') throw new Error('the client ended its session');
      const channel = type === 'Q' && /^\s*listen\s+"?(\w+)/im.exec(stringAt(next, 5))?.[1];
      if (channel) channels.add(channel);
      request.push(next);
      if (AWAITS_REPLY.includes(type)) return request;
    }
  }

  /** Ends only by throwing, when the client leaves or breaks the protocol. */
  async function serve(socket: Socket, channels: Set<string>): Promise<never> {
    const reader = new MessageReader(socket);
    socket.setTimeout(LOGIN_TIMEOUT_MS);
    const searchPath = await logIn(socket, reader, password);
    for (;;) {
      socket.setTimeout(0);
      let request = await readRequest(reader, channels);
      const giveBack = await session.borrow();
      try {
        if (sessionSearchPath !== searchPath)
          await session.query(`SET search_path TO ${searchPath}`);
        sessionSearchPath = searchPath;
        for (;;) {
          const replies = await session.exchange(request);
          deliver(replies, socket);
          const ready = replies.findLast((reply) => typeOf(reply) === 'Z');
          if (ready?.toString('latin1', 5) === 'I') break;
          socket.setTimeout(IDLE_IN_TRANSACTION_MS);
          request = await readRequest(reader, channels);
        }
      } catch (error) {
        // Sync first: after an error the server skips everything else until it gets one.
        await session.exchange([message('S')]);
        await session.query('ROLLBACK');
        throw error;
      } finally {
        giveBack();
      }
    }
  }

  const server = createServer({ noDelay: true }, (socket) => {
    const channels = new Set<string>();
    const drop = (): void => {
      channelsOf.delete(socket);
      socket.destroy();
    };
    channelsOf.set(socket, channels);
    serve(socket.on('error', drop).on('timeout', drop), channels).catch(drop);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;

  return {
    // Empty options keep out a PGOPTIONS that is meant for another server.
    url: `postgresql://postgres:${password}@127.0.0.1:${port}/postgres?sslmode=disable&options=`,
    async run(sql) {
      const giveBack = await session.borrow();
      const [result] = await db.exec(sql).finally(giveBack);
      return result!.rows.map((row) => row.value);
    },
    async close() {
      server.close();
      for (const socket of channelsOf.keys()) socket.destroy();
      await session.borrow();
    },
  };
}
