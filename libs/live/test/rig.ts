// A monitor's parts on a real database, driven by hand and by a clock that the test sets.
import { randomUUID } from 'node:crypto';
import { promote, registerImport, storeGraph } from '@forewarn/registry';
import { parseModelFile } from '@forewarn/scoring';
import { writeCase } from '@forewarn/simulator';
import { encodeBatch, readPlayback } from '@forewarn/replay';
import { openFolderArtifacts } from '@forewarn/store';
import { testDatabase } from '@forewarn/test/database.ts';
import { folderWith } from '@forewarn/test/folders.ts';
import { onTestFinished } from 'vitest';
import {
  createMonitor,
  flushMonitor,
  getMonitor,
  listAlerts,
  listIncidents,
  listScores,
  Receiver,
} from '../src/index.ts';
import { takeLease } from '../src/scoring/lease.ts';
import { Session } from '../src/scoring/session.ts';

export const { db, url: databaseUrl } = await testDatabase();
export const scratchDir = folderWith();
export const artifactsLocation = folderWith();
export const artifacts = await openFolderArtifacts(artifactsLocation);
const receiver = new Receiver(db, scratchDir);
export const ALL = { limit: 500 };

export const small = { modalities: ['metrics'], stepSeconds: 5, services: 5 } as any;

export async function register(name, bytes) {
  const { config, graph } = parseModelFile(bytes);
  const file = {
    artifact: await artifacts.put([bytes], bytes.length),
    graphArtifact: await storeGraph(artifacts, graph),
    config,
  };
  return (await db.$transaction((tx) => registerImport(tx, name, file, 'test'))).version;
}

export const force = (name, version) =>
  db.$transaction((tx) =>
    promote(tx, name, { version, force: true, reason: 'test' }, { actor: 'test', codeVersion: '' }),
  );

/** A harmful fault in the middle of a case. */
export const caseDir = folderWith();
export const truth = await writeCase(caseDir, {
  seed: 5,
  ...small,
  fault: { service: 'account-core', kind: 'cpu-hog', harmful: true },
});
export const tape = await readPlayback(caseDir, { batchSeconds: 5 });
export const LENGTH = tape.endsSeconds.length;

/** A new monitor, on a new model with `bytes` in production if those are given. */
export async function rig(bytes?, settings = {}) {
  const name = randomUUID();
  if (bytes) await force(name, await register(name, bytes));
  await createMonitor(db, name, { model: bytes ? name : null, ...settings });
  const clock = { aheadSeconds: 0 };
  const context = {
    db,
    artifacts,
    publicUrl: 'http://forewarn.test',
    now: () => Date.now() / 1000 + clock.aheadSeconds,
  };
  let session: Session | undefined;
  onTestFinished(async () => {
    session?.dispose();
    await db.monitor.deleteMany({ where: { name } });
  });

  async function takeOver() {
    await db.monitor.update({ where: { name }, data: { leaseUntil: null } });
    return (session = await Session.open(context, (await takeLease(db, 'test'))!));
  }
  async function settle() {
    session ??= await takeOver();
    while (await session.round());
    return getMonitor(db, name);
  }
  const send = async (batch) => {
    for (const { signal, body } of encodeBatch(batch))
      await receiver.receive(name, { modality: signal, encoding: 'json', gzipped: false }, [
        Buffer.from(body),
      ]);
  };
  /** Sends the case's batches from one index up to another, in one request. */
  const store = (from, to, change = (sample) => sample) =>
    send({
      samples: tape.endsSeconds
        .slice(from, to)
        .flatMap((end) => tape.batchAt(end, 0).samples.flatMap(change)),
    });
  return {
    name,
    clock,
    context,
    takeOver,
    settle,
    send,
    store,
    async play(from, to?, change?) {
      await store(from, to, change);
      if (to === undefined) await flushMonitor(db, name);
      return settle();
    },
    scores: async (query = {}) =>
      (await listScores(db, name, { ...ALL, ...query })).items.toReversed(),
  };
}

export const kinds = (monitor) => monitor.health.map((problem) => problem.kind);
export const alertsOf = async (monitor, status?) =>
  (await listAlerts(db, { ...ALL, monitor, status })).items.toReversed();
export const incidentsOf = async (monitor) =>
  (await listIncidents(db, { ...ALL, monitor })).items.toReversed();

/** The case's first `count` batches again, as if they followed its end. */
export const sendRecovery = (monitor, count) =>
  monitor.play(0, count, (sample) => ({ ...sample, timeSeconds: sample.timeSeconds + 5 * LENGTH }));
