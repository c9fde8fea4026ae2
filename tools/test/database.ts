import { randomUUID } from 'node:crypto';
import type { DatasetReport } from '@forewarn/contracts';
import {
  addDatasetVersion,
  connectDatabase,
  migrate,
  startScratchDatabase,
  type Database,
} from '@forewarn/store';
import { afterAll } from 'vitest';

/**
 * A migrated database that lasts for the test file: embedded, or on the server at DATABASE_URL.
 * Await it at the top of the file, so that it closes after everything that uses it.
 */
export async function testDatabase(): Promise<{ db: Database; url: string }> {
  const { url, close } = await startScratchDatabase(process.env.DATABASE_URL);
  await migrate(url);
  const db = connectDatabase(url);
  afterAll(async () => {
    await db.$disconnect();
    await close();
  });
  return { db, url };
}

/** Adds a dataset version that has no files, for tests that run no stage. Returns its name. */
export async function addEmptyDataset(db: Database, name: string = randomUUID()): Promise<string> {
  const report = {
    cases: [],
    incidents: 0,
    services: [],
    trainable: { ok: true },
  } as unknown as DatasetReport;
  await addDatasetVersion(db, name, { artifact: randomUUID(), bytes: 0, report }, 'test');
  return name;
}
