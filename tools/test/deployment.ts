import { startScratchDatabase } from '@forewarn/store';
import { afterAll } from 'vitest';
import { Deployment } from '@forewarn/servers/deployment.ts';

export { until } from '@forewarn/servers/deployment.ts';

/**
 * A real `forewarn serve` that lasts for the test file. With DATABASE_URL it has a database on that
 * server, and its workers stand alone. Call it at the top of the file.
 */
export async function testDeployment(workers: number = 1): Promise<Deployment> {
  const { DATABASE_URL, REDIS_URL } = process.env;
  const postgres = DATABASE_URL ? await startScratchDatabase(DATABASE_URL) : undefined;
  const site = new Deployment(postgres && { DATABASE_URL: postgres.url, REDIS_URL });
  afterAll(async () => {
    await site.close();
    await postgres?.close();
  });
  await site.start(workers);
  return site;
}
