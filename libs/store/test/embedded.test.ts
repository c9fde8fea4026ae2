import { once } from 'node:events';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { startUpkeep } from '../src/embedded/upkeep.ts';
import { connectionConfig } from '../src/connection.ts';
import { startGateway } from '../src/embedded/gateway.ts';
import { openPglite } from '../src/embedded/pglite.ts';
import { createDatabase, migrate } from '../src/index.ts';

const dir = fs.mkdtempSync(join(tmpdir(), 'forewarn-test-'));
let pglite, gateway;

beforeAll(async () => {
  await createDatabase(dir);
  pglite = await openPglite(dir);
  gateway = await startGateway(pglite);
  await gateway.run('CREATE TABLE counter AS SELECT 0 AS n');
});
afterAll(async () => {
  await gateway.close();
  await pglite.close();
  fs.rmSync(dir, { recursive: true });
});

async function connect(options = {}) {
  const client = new pg.Client({ ...connectionConfig(gateway.url), ...options }).on(
    'error',
    () => {},
  );
  await client.connect();
  onTestFinished(() => client.end());
  return client;
}

/** The paths in the data folder that reach the operating system's fsync during `work`. */
async function syncedDuring(work) {
  const inodes = new Set();
  const fsync = fs.fsyncSync;
  const spy = vi.spyOn(fs, 'fsyncSync').mockImplementation((fd) => {
    inodes.add(fs.fstatSync(fd).ino);
    fsync(fd);
  });
  await work().finally(() => spy.mockRestore());
  const paths = fs.readdirSync(dir, { recursive: true, encoding: 'utf8' });
  return paths.filter((path) => inodes.has(fs.statSync(join(dir, path)).ino));
}

test('a commit syncs the log, and a checkpoint syncs files and folders', async () => {
  const client = await connect();
  expect(await syncedDuring(() => client.query('UPDATE counter SET n = 0'))).toContainEqual(
    expect.stringMatching(/^pg_wal.\w{24}$/),
  );
  expect(await syncedDuring(() => gateway.run('CHECKPOINT'))).toEqual(
    expect.arrayContaining([join('global', 'pg_control'), 'pg_xact']),
  );
  await gateway.run('VACUUM (ANALYZE)');
});

test('the gateway refuses a wrong password', async () => {
  const connectionString = Object.assign(new URL(gateway.url), { password: 'wrong' }).href;
  await expect(new pg.Client({ connectionString }).connect()).rejects.toThrow(/password/);
});

test("clients' transactions do not interleave, and an error affects only its own", async () => {
  const clients = await Promise.all([0, 1, 2, 3].map(() => connect()));
  await clients[0].query('UPDATE counter SET n = 0');
  await Promise.all(
    clients.map(async (client) => {
      for (let round = 0; round < 20; round++) {
        await client.query('BEGIN');
        const { rows } = await client.query('SELECT n FROM counter');
        await client.query('UPDATE counter SET n = $1', [rows[0].n + 1]);
        await client.query('COMMIT');
        await expect(client.query('SELECT 1 / $1::int', [0])).rejects.toThrow(/division by zero/);
      }
    }),
  );
  expect((await clients[0].query('SELECT n FROM counter')).rows).toEqual([{ n: 80 }]);
});

test('a client that vanishes mid-transaction is rolled back', async () => {
  const [leaver, stayer] = [await connect(), await connect()];
  await leaver.query('BEGIN');
  await leaver.query('UPDATE counter SET n = -1');
  (leaver as any).connection.stream.destroy();
  expect((await stayer.query('SELECT n FROM counter WHERE n = -1')).rows).toEqual([]);
});

test('each client has its own notifications and search_path', async () => {
  const [listener, sender] = [await connect({ options: '-c search_path=other' }), await connect()];
  const misrouted = vi.fn();
  sender.on('notification', misrouted);
  await listener.query('LISTEN news');
  const heard = once(listener, 'notification');
  await sender.query("NOTIFY news, 'hello'");
  expect((await heard)[0].payload).toBe('hello');
  expect(misrouted).not.toHaveBeenCalled();
  expect((await listener.query('SHOW search_path')).rows).toEqual([{ search_path: 'other' }]);
  expect((await sender.query('SHOW search_path')).rows).toEqual([{ search_path: 'public' }]);
});

test('upkeep follows heavy writing, whatever the clients in between have as their search_path', async () => {
  const clients = [await connect(), await connect({ options: '-c search_path=other' })];
  await clients[0]!.query('CREATE TABLE busy AS SELECT 1 AS n');
  const statements: string[] = [];
  const upkeep = startUpkeep({
    ...gateway,
    async run(sql) {
      // Each switch moves the log on by 16 MiB.
      if (statements.push(sql) === 2)
        for (let i = 0; i < 3; i++)
          await clients[0]!.query('UPDATE busy SET n = n + 1; SELECT pg_switch_wal()');
      await clients[Number(sql.startsWith('VACUUM'))]!.query('SELECT');
      return gateway.run(sql);
    },
  });
  await expect.poll(() => statements).toContain('CHECKPOINT');
  await upkeep.close();
  const { rows } = await clients[0]!.query(`SELECT reltuples FROM pg_class WHERE relname = 'busy'`);
  expect(rows).toEqual([{ reltuples: 1 }]);
});

test('migrations apply once, and a database from a newer release is refused', async () => {
  await Promise.all([migrate(gateway.url), migrate(gateway.url)]);
  await gateway.run(`INSERT INTO _prisma_migrations (id, checksum, migration_name, finished_at)
    VALUES ('x', 'x', '99990101000000_later', now())`);
  await expect(migrate(gateway.url)).rejects.toThrow(/newer release.*Upgrade/);
});
