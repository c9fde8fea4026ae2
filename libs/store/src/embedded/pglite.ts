import fs from 'node:fs';
import { setFlagsFromString } from 'node:v8';
import { PGlite } from '@electric-sql/pglite';

const SETTINGS = [
  'fsync=on',
  // Emscripten's fdatasync does nothing.
  'wal_sync_method=fsync',
  'timezone=UTC',
  'shared_buffers=32MB',
  // These two keep a vacuum short: no page is left to freeze later, and ANALYZE samples 3,000 pages.
  'vacuum_freeze_min_age=0',
  'default_statistics_target=10',
];

/**
 * Roughly how many bytes of a WebAssembly function V8 runs before it optimises it. At the usual
 * figure, optimising Postgres's huge functions doubles the cost of a start and gains little. An
 * instance takes the figure when it is made, so the models' kernels keep the usual one.
 */
const TIERING_BUDGET = { postgres: 2_000_000_000, usual: 1_800_000 };

interface EmscriptenStream {
  /** The operating system's descriptor. */
  nfd: number;
}

/** PGlite's file system drops fsync calls unless its streams are given this operation. */
function forwardFsync(db: PGlite, dataDirectory: string): void {
  const { node } = db.Module.FS.lookupPath(`${dataDirectory}/PG_VERSION`, {});
  const { stream_ops: operations } = node as unknown as { stream_ops: object };
  Object.assign(operations, {
    fsync({ nfd }: EmscriptenStream): number {
      // Files and folders share these operations, but Windows cannot sync a folder.
      if (process.platform !== 'win32' || fs.fstatSync(nfd).isFile()) fs.fsyncSync(nfd);
      return 0;
    },
  });
}

/** Opens the database in `dir` so that a commit is on disk before it is acknowledged. */
export async function openPglite(dir: string): Promise<PGlite> {
  setFlagsFromString(`--wasm-tiering-budget=${TIERING_BUDGET.postgres}`);
  const db = await PGlite.create(dir, {
    startParams: [
      ...PGlite.defaultStartParams.filter((parameter) => parameter !== '-F'),
      ...SETTINGS.flatMap((setting) => ['-c', setting]),
    ],
  }).finally(() => setFlagsFromString(`--wasm-tiering-budget=${TIERING_BUDGET.usual}`));
  const { rows } = await db.query<{ data_directory: string }>('SHOW data_directory');
  forwardFsync(db, rows[0]!.data_directory);
  return db;
}
