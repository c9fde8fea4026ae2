// PGlite has no autovacuum and no checkpointer. Either blocks every query, for longer the more has been
// written since the last time, so they come after a set amount of writing, and a table at a time.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Gateway } from './gateway.ts';

const CHECK_INTERVAL_MS = 250;
const MAX_WRITTEN_BYTES = 32 * 2 ** 20;
/** Out of phase with the monitors' steps. */
const MAX_INTERVAL_MS = 61_000;
const ANALYZE_INTERVAL_MS = 300_000;

/** Keeps vacuuming and checkpointing. A failure, such as a full disk, ends the thread. */
export function startUpkeep({ run }: Gateway): { close(): Promise<void> } {
  const stop = new AbortController();
  const walBytes = async (): Promise<number> =>
    Number((await run(`SELECT pg_current_wal_insert_lsn() - '0/0' AS value`))[0]);

  async function vacuum(analyze: boolean): Promise<void> {
    // With their schemas, since the session has the search_path of whichever client came last.
    const tables = await run(`
      SELECT format('%s.%I', relnamespace::regnamespace, relname) AS value
      FROM pg_class WHERE relkind = 'r' AND relpersistence = 'p'`);
    // Cutting off a file's empty end would first read all of that end.
    for (const table of tables)
      if (!stop.signal.aborted) await run(`VACUUM (TRUNCATE false, ANALYZE ${analyze}) ${table}`);
  }

  const rounds = (async () => {
    let last = { bytes: await walBytes(), ms: performance.now() };
    let analyzedMs = last.ms;
    while (await sleep(CHECK_INTERVAL_MS, true, { signal: stop.signal }).catch(() => false)) {
      const now = { bytes: await walBytes(), ms: performance.now() };
      if (now.bytes - last.bytes < MAX_WRITTEN_BYTES && now.ms - last.ms < MAX_INTERVAL_MS)
        continue;
      const analyze = now.ms - analyzedMs >= ANALYZE_INTERVAL_MS;
      if (analyze) analyzedMs = now.ms;
      await vacuum(analyze);
      await run('CHECKPOINT');
      last = { bytes: await walBytes(), ms: performance.now() };
    }
  })();
  return {
    close() {
      stop.abort();
      return rounds;
    },
  };
}
