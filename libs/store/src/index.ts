export * from './artifacts/folder.ts';
export * from './artifacts/open.ts';
export {
  DamagedArtifactError,
  readArtifact,
  verifyArtifact,
  type ArtifactStore,
} from './artifacts/store.ts';
export * from './backup-folder.ts';
export { listColumns } from './catalogue.ts';
export * from './clean-up.ts';
export { connectionConfig } from './connection.ts';
export * from './database.ts';
export * from './dataset-files.ts';
export * from './datasets.ts';
export * from './disk.ts';
export * from './dump.ts';
export * from './embedded/database.ts';
export * from './folder-lock.ts';
export * from './fsync.ts';
export * from './idempotency.ts';
export * from './migrate.ts';
export * from './package-file.ts';
export * from './paging.ts';
export * from './pieces.ts';
export { restoreDatabase, type RestoreOptions } from './restore.ts';
export * from './scratch-database.ts';
export * from './sessions.ts';
export * from './small-heap.ts';
export * from './tokens.ts';
