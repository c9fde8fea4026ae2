// The embedded database has one session, so only a server at DATABASE_URL can show these.
import { connectDatabase, migrate, startScratchDatabase } from '@forewarn/store';
import { expect, onTestFinished, test, vi } from 'vitest';
import { openQueue } from '../src/queue.ts';

const OPTIONS =
  '-c timezone=America/New_York -c datestyle=SQL,DMY -c work_mem=7MB -c search_path=Ours,public';

test.runIf(process.env.DATABASE_URL).each(['the URL', 'PGOPTIONS'])(
  'options in %s are joined with ours, for the tables and for the queue',
  async (place) => {
    const scratch = await startScratchDatabase(process.env.DATABASE_URL);
    onTestFinished(scratch.close);
    const url = new URL(scratch.url);
    url.searchParams.delete('options');
    if (place === 'PGOPTIONS') vi.stubEnv('PGOPTIONS', OPTIONS);
    else url.searchParams.set('options', OPTIONS);
    onTestFinished(() => void vi.unstubAllEnvs());
    const db = connectDatabase(url.href);
    onTestFinished(() => db.$disconnect());

    await expect(migrate(url.href)).rejects.toThrow(/schema "ours", which is missing/);
    await db.$executeRaw`CREATE SCHEMA ours`;
    await migrate(url.href);
    const deliveredAt = new Date('2024-03-01T12:00:00Z');
    const data = { name: 'a', settings: {}, deliveredAt };
    expect(await db.alertTarget.create({ data })).toMatchObject({ deliveredAt });
    expect(
      await db.$queryRaw`
        SELECT extract(epoch FROM "deliveredAt")::float8 AS seconds, current_setting('work_mem') AS memory
        FROM ours."AlertTarget"`,
    ).toEqual([{ seconds: deliveredAt.getTime() / 1000, memory: '7MB' }]);

    const queue = await openQueue(
      db,
      { databaseUrl: url.href, redisUrl: undefined },
      expect.unreachable,
    );
    await queue.ping().finally(() => queue.close());
  },
);
