// Serves the database in the folder `workerData`. Posts its URL, and stops on any message.
import { once } from 'node:events';
import { parentPort, workerData } from 'node:worker_threads';
import { startGateway } from './gateway.ts';
import { openPglite } from './pglite.ts';

/**
 * PGlite has no autovacuum and no checkpointer. Upkeep blocks every query, for longer the more live
 * telemetry has passed through, so it comes often, and out of phase with the monitors' steps.
 */
const UPKEEP_INTERVAL_MS = 61_000;
const UPKEEPS_PER_ANALYZE = 5;

const db = await openPglite(workerData as string);
const gateway = await startGateway(db);
let upkeeps = 0;
const upkeep = setInterval(async () => {
  await gateway.run(++upkeeps % UPKEEPS_PER_ANALYZE ? 'VACUUM' : 'VACUUM (ANALYZE)');
  await gateway.run('CHECKPOINT');
}, UPKEEP_INTERVAL_MS);

parentPort!.postMessage(gateway.url);
await once(parentPort!, 'message');
clearInterval(upkeep);
await gateway.close();
await db.close();
process.exit(0);
