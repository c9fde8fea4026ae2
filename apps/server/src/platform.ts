import { availableParallelism } from 'node:os';
import { createApi } from '@forewarn/api';
import type { Connection } from '@forewarn/client';
import type { AlertTarget } from '@forewarn/contracts';
import {
  ensureDefaultMonitor,
  listTargets,
  releaseLeases,
  startClearing,
  startRetention,
} from '@forewarn/live';
import {
  endDeadAttempts,
  forgetWorkers,
  openQueue,
  startReconciler,
} from '@forewarn/orchestration';
import { SCIENCE_HASH, STAGES } from '@forewarn/pipeline';
import { startRegistrar } from '@forewarn/registry';
import { startRetraining } from '@forewarn/retraining';
import {
  connectDatabase,
  createSignInLink,
  explainFullDisk,
  locateSharedArtifacts,
  migrate,
  openArtifacts,
  saveToken,
  SERVER_TOKEN,
  startEmbeddedDatabase,
} from '@forewarn/store';
import { createLogger, superviseWorkers } from '@forewarn/worker';
import { isDataFolder, keepAdminToken, openDataFolder } from './data-folder.ts';
import { announceServer } from './discovery.ts';
import { serverEnvironment } from './environment.ts';
import { listen } from './listen.ts';
import { describeStorage, noteStorage, requireSameStorage } from './storage.ts';

export interface ServeOptions {
  dataDir: string;
  /** 0 takes any free port. */
  port: number;
  host: string;
  workers: number;
  /** For each worker. By default they share the cores equally. */
  threads?: number;
}

interface Part {
  close(): Promise<void>;
}

interface Started extends Connection {
  signInUrl: string;
  storage: string;
  listTargets(): Promise<AlertTarget[]>;
}
export type Platform = Started & Part;

/** `own` marks a part to be closed, before those that were marked earlier. */
async function startParts(
  options: ServeOptions,
  own: <T extends Part>(part: T) => T,
): Promise<Started> {
  const environment = serverEnvironment();
  const { DATABASE_URL, REDIS_URL: redisUrl, FOREWARN_LOG_LEVEL: logLevel = 'warn' } = environment;
  const log = createLogger('server', logLevel);
  const onError = (error: Error): void => log.error(error);

  // A folder in use is reported before a busy port, and a new one is made only once the port is ours.
  const { dataDir } = options;
  const existing = isDataFolder(dataDir) ? own(await openDataFolder(dataDir)) : undefined;
  const listener = own(await listen(options.host, options.port));
  const folder = existing ?? own(await openDataFolder(dataDir));
  const { scratchDir } = folder;
  await requireSameStorage(folder.dir, environment);

  const databaseUrl = DATABASE_URL ?? own(await startEmbeddedDatabase(folder.databaseDir)).url;
  await migrate(databaseUrl);
  const db = connectDatabase(databaseUrl);
  own({ close: () => db.$disconnect() });
  const token = await keepAdminToken(folder.dir, environment.FOREWARN_TOKEN);
  const admin = await saveToken(db, SERVER_TOKEN, token);
  await ensureDefaultMonitor(db);
  // No worker outlives the embedded database, so whatever it shows as running is not.
  if (!DATABASE_URL) {
    await endDeadAttempts(db, 'the server was killed while the job ran');
    await forgetWorkers(db);
    await releaseLeases(db);
  }

  const shared = environment.FOREWARN_ARTIFACTS;
  const artifactsLocation = shared ? await locateSharedArtifacts(db, shared) : folder.artifactsDir;
  const artifacts = await openArtifacts(artifactsLocation, scratchDir);
  await noteStorage(folder.dir, environment);
  const queue = own(await openQueue(db, { databaseUrl, redisUrl }, onError));
  const pipeline = { stages: STAGES, codeVersion: SCIENCE_HASH };
  own(startReconciler(db, queue, pipeline, onError));
  own(startRegistrar(db, artifacts, onError));
  own(startRetention(db, onError));
  own(startClearing(db, onError));
  own(startRetraining({ db, artifacts, scratchDir }, pipeline, queue, onError));
  const publicUrl = environment.FOREWARN_PUBLIC_URL ?? listener.url;
  const { workers, threads = Math.max(1, Math.floor(availableParallelism() / workers)) } = options;
  const settings = {
    databaseUrl,
    redisUrl,
    artifactsLocation,
    scratchDir,
    threads,
    logLevel,
    publicUrl,
  };
  own(
    superviseWorkers(workers, settings, async (worker, cause) => {
      log.warn(`${cause}; starting another`);
      await forgetWorkers(db, worker).catch(onError);
      await releaseLeases(db, worker).catch(onError);
      await endDeadAttempts(db, cause, worker).catch(onError);
    }),
  );

  const stop = new AbortController();
  listener.serve(
    createApi({
      db,
      artifacts,
      queue,
      pipeline,
      scratchDir,
      log,
      publicUrl: environment.FOREWARN_PUBLIC_URL,
      requestsPerSecond: environment.FOREWARN_RATE_LIMIT,
      stopping: stop.signal,
    }),
  );
  // Marked again, so that requests finish while what they use is still there.
  own(listener);
  own({ close: async () => stop.abort() });
  own(await announceServer(listener.url, folder.dir, (message) => log.warn(message)));
  const link = await createSignInLink(db, admin, publicUrl);
  return {
    url: listener.url,
    token,
    signInUrl: link.url,
    storage: describeStorage(environment),
    listTargets: async () => (await listTargets(db, { limit: 500 })).items,
  };
}

/** Starts the database, the queue, the workers and the API. Closing hands running jobs back. */
export async function startPlatform(options: ServeOptions): Promise<Platform> {
  const parts: Part[] = [];
  async function close(): Promise<void> {
    for (const part of new Set(parts.splice(0).toReversed())) await part.close();
  }
  try {
    const connection = await startParts(options, (part) => {
      parts.push(part);
      return part;
    });
    return { ...connection, close };
  } catch (error) {
    await close();
    return explainFullDisk(options.dataDir)(error);
  }
}
