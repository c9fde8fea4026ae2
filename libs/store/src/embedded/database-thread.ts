import { expose } from '@forewarn/threads';
import { startGateway } from './gateway.ts';
import { openPglite } from './pglite.ts';

/**
 * PGlite has no autovacuum and no checkpointer. Upkeep blocks every query, for longer the more live
 * telemetry has passed through, so it comes often, and out of phase with the monitors' steps.
 */
const UPKEEP_INTERVAL_MS = 61_000;
const UPKEEPS_PER_ANALYZE = 5;

let close: () => Promise<void>;

/** Serves the database in `dir` until closed, and returns its URL. */
async function open(dir: string): Promise<string> {
  const db = await openPglite(dir);
  const gateway = await startGateway(db);
  let upkeeps = 0;
  const upkeep = setInterval(async () => {
    await gateway.run(++upkeeps % UPKEEPS_PER_ANALYZE ? 'VACUUM' : 'VACUUM (ANALYZE)');
    await gateway.run('CHECKPOINT');
  }, UPKEEP_INTERVAL_MS);
  close = async () => {
    clearInterval(upkeep);
    await gateway.close();
    await db.close();
  };
  return gateway.url;
}

export default expose({ open, close: () => close() });
