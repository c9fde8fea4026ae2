import { randomBytes, randomUUID } from 'node:crypto';
import { testDatabase } from '@forewarn/test/database.ts';
import { folderWith } from '@forewarn/test/folders.ts';
import fc from 'fast-check';
import { beforeAll, expect, test } from 'vitest';
import {
  addDatasetVersion,
  deleteDataset,
  dumpDatabase,
  locateSharedArtifacts,
  openArtifacts,
  parseDump,
  readArtifact,
  removeUnusedArtifacts,
  restoreDatabase,
  storeDatasetFiles,
} from '../src/index.ts';
import { splitRows } from '../src/restore.ts';

const report: any = { cases: [], incidents: 0, services: [], trainable: { ok: true } };
const inAMinute = () => new Date(Date.now() + 60_000);
const { db, url } = await testDatabase();
let artifacts;

beforeAll(async () => {
  const location = await locateSharedArtifacts(db, process.env.FOREWARN_ARTIFACTS ?? folderWith());
  artifacts = await openArtifacts(location, folderWith());
  // A table that neither clean-up nor backup has heard of, whose rows refer to each other.
  await db.$executeRaw`CREATE TABLE "Later" (id serial PRIMARY KEY, next int REFERENCES "Later", blob text, n bigint, doc json)`;
});

const put = (content) => artifacts.put([Buffer.from(content)], content.length);

async function addDataset(name, files) {
  const listed = Object.keys(files).map((path) => ({ path, bytes: files[path].length }));
  const artifact = await storeDatasetFiles(artifacts, folderWith(files), listed);
  return addDatasetVersion(db, name, { artifact, bytes: 0, report }, 'test');
}

async function contents() {
  const all = [];
  for await (const { sha256 } of artifacts.list())
    all.push(String(await readArtifact(artifacts, sha256)).replace(/^\{.*/, 'manifest'));
  return all.toSorted();
}

test('clean-up removes only what is unused and past its grace period', async () => {
  await addDataset('shop', { a: 'shared', b: 'old' });
  await addDataset('shop', { a: 'shared', b: 'new' });
  await db.$executeRaw`INSERT INTO "Later" (blob) VALUES (${await put('in a later table')})`;
  await put('orphan');
  await deleteDataset(db, 'shop@1');

  const early = await removeUnusedArtifacts(db, artifacts, new Date(Date.now() - 3_600_000));
  expect(early).toEqual({ artifacts: 0, bytes: 0, spared: 3 });
  expect(await removeUnusedArtifacts(db, artifacts, inAMinute())).toMatchObject({ artifacts: 3 });
  expect(await contents()).toEqual(['in a later table', 'manifest', 'new', 'shared']);
});

test("clean-up removes nothing while a dataset's manifest is lost", async () => {
  const { artifact, version } = await addDataset('shop', { c: randomUUID() });
  await artifacts.remove(artifact, inAMinute());
  const before = await contents();
  await expect(removeUnusedArtifacts(db, artifacts, inAMinute())).rejects.toThrow(/missing/);
  expect(await contents()).toEqual(before);
  await deleteDataset(db, `shop@${version}`);
});

test("a dump is refused while a dataset's file is lost", async () => {
  const content = randomUUID();
  const { version } = await addDataset('lost', { c: content });
  const lost = await put(content);
  await artifacts.remove(lost, inAMinute());
  await expect(dumpDatabase(db, artifacts, async () => {})).rejects.toThrow(`${lost} of a dataset`);
  await deleteDataset(db, `lost@${version}`);
});

test('a dump restores every table exactly, or nothing', async () => {
  await db.$executeRaw`
    INSERT INTO "Later" (next, n, doc)
    SELECT 502 - i, 9007199254740993, '{"z": 1e400, "a": "\\u00e9"}' FROM generate_series(1, 500) i`;
  const later = () => db.$queryRaw`SELECT t::text FROM "Later" t ORDER BY id`;
  const original = await later();
  const lines = [];
  await dumpDatabase(db, artifacts, async (entry) => void lines.push(JSON.stringify(entry)));
  const restored = [];
  const restore = (some) =>
    restoreDatabase(
      url,
      parseDump(some.map((line) => Buffer.from(`${line}\n`))),
      async (sha256) => void restored.push(sha256),
    );

  await expect(restore(lines)).rejects.toThrow(/not empty/);
  await db.$executeRaw`TRUNCATE "Later", "Dataset" RESTART IDENTITY CASCADE`;
  await expect(restore(lines.slice(0, -1))).rejects.toThrow(/cut short/);
  const foreign = lines.with(0, lines[0].replace('"migrations":[', '$&"other",'));
  await expect(restore(foreign)).rejects.toThrow(/newer release/);
  expect(await later()).toEqual([]);

  restored.length = 0;
  await restore(lines);
  expect(await later()).toEqual(original);
  expect(restored).toHaveLength(4);
  expect(await db.$queryRaw`INSERT INTO "Later" DEFAULT VALUES RETURNING id`).toEqual([
    { id: 502 },
  ]);
  await expect(db.$executeRaw`UPDATE "Later" SET next = 0`).rejects.toThrow(/foreign key/);
  expect((await addDataset('shop', {})).version).toBe(4);
});

test('a restore suspends the alert targets, unless it is told to resume them', async () => {
  const settings = { kind: 'slack', url: 'http://chat.test' };
  await db.alertTarget.create({ data: { name: 'chat', settings } });
  async function move(options?) {
    const lines = [];
    await dumpDatabase(
      db,
      artifacts,
      async (entry) => void lines.push(Buffer.from(`${JSON.stringify(entry)}\n`)),
    );
    await db.$executeRaw`TRUNCATE "Later", "Dataset", "AlertTarget" CASCADE`;
    const names = await restoreDatabase(url, parseDump(lines), async () => {}, options);
    return [names, (await db.alertTarget.findFirstOrThrow()).settings];
  }
  expect(await move()).toEqual([['chat'], { ...settings, suspended: true }]);
  expect(await move({ resumeAlerts: true })).toEqual([[], settings]);
});

test('a dump is of one moment, while others write and vacuum between its pieces', async () => {
  await db.$executeRaw`CREATE TABLE "Busy" (id serial PRIMARY KEY, n int, blob bytea)`;
  await db.$executeRaw`
    INSERT INTO "Busy" (n, blob) SELECT 0, CASE WHEN i % 500 = 0 THEN large ELSE small END
    FROM generate_series(1, 4000) i, (SELECT ${randomBytes(300_000)}::bytea, ${randomBytes(200)}::bytea) AS blob (large, small)`;
  // Leaves empty places for new rows to take.
  await db.$executeRaw`DELETE FROM "Busy" WHERE id % 7 = 0`;
  await db.$executeRaw`VACUUM "Busy"`;
  const before = await db.$queryRaw<any[]>`SELECT row_to_json(t) AS row FROM "Busy" t ORDER BY id`;

  const dumped: any[] = [];
  let round = 0;
  await dumpDatabase(db, artifacts, async (entry) => {
    if ('table' in entry && entry.table === 'Busy') dumped.push(JSON.parse(entry.rows));
    else if (!('format' in entry)) return;
    await db.$executeRaw`UPDATE "Busy" SET n = n + 1 WHERE id % 5 = ${++round % 3}`;
    await db.$executeRaw`DELETE FROM "Busy" WHERE id % 31 = ${round}`;
    await db.$executeRaw`VACUUM "Busy"`;
    await db.$executeRaw`INSERT INTO "Busy" (n) SELECT -1 FROM generate_series(1, 100)`;
    await db
      .$transaction(async (tx) => {
        await tx.$executeRaw`DELETE FROM "Busy" WHERE id % 31 = 30`;
        throw new Error('rolled back');
      })
      .catch(() => {});
  });
  expect(dumped.length).toBeGreaterThan(7);
  expect(dumped.flat().toSorted((a, b) => a.id - b.id)).toEqual(before.map(({ row }) => row));
});

test('a dump that is broken off leaves nothing behind', async () => {
  await expect(
    dumpDatabase(db, artifacts, () => Promise.reject(new Error('gone'))),
  ).rejects.toThrow('gone');
  expect(
    await db.$queryRaw`SELECT tgname::text FROM pg_trigger WHERE tgname LIKE 'forewarn%'`,
  ).toEqual([]);
});

test('a dump is read no further ahead than it is used', async () => {
  let read = 0;
  async function* endless() {
    for (; ; read++) yield Buffer.from('{"table":"a","rows":"[]"}\n');
  }
  for await (const _ of parseDump(endless())) {
    await db.$executeRaw`SELECT`;
    break;
  }
  expect(read).toBe(0);
});

test('a long line of rows is split between rows, whatever they hold', () => {
  const text = fc.string({ unit: fc.constantFrom(...'{}[],"\\a') });
  const row = fc.record({ text, nested: fc.array(fc.record({ text })) });
  fc.assert(
    fc.property(fc.array(row, { minLength: 5 }), (rows) => {
      const parts = [...splitRows(JSON.stringify(rows), 1)].map((part) => JSON.parse(part));
      expect(parts).toEqual(rows.map((each) => [each]));
    }),
    { seed: 1 },
  );
});
