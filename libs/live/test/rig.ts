// A monitor's parts on a real database, driven by hand and by a clock that the test sets.
import { randomUUID } from 'node:crypto';
import { mergeConfig, resolveConfig } from '@forewarn/contracts';
import { parseModelFile, runPipeline } from '@forewarn/pipeline';
import { promote, registerImport, storeGraph } from '@forewarn/registry';
import { SLO, writeCase, writeDataset } from '@forewarn/simulator';
import { encodeBatch, readTape } from '@forewarn/sources';
import { openFolderArtifacts } from '@forewarn/store';
import { testDatabase } from '@forewarn/test/database.ts';
import { folderWith } from '@forewarn/test/folders.ts';
import { onTestFinished } from 'vitest';
import { createMonitor, flushMonitor, getMonitor, listScores, Receiver } from '../src/index.ts';
import { takeLease } from '../src/scoring/lease.ts';
import { Session } from '../src/scoring/session.ts';

export const { db, url: databaseUrl } = await testDatabase();
export const scratchDir = folderWith();
export const artifactsLocation = folderWith();
export const artifacts = await openFolderArtifacts(artifactsLocation);
const receiver = new Receiver(db, scratchDir);
export const ALL = { limit: 500 };

const small = { modalities: ['metrics'], stepSeconds: 5, services: 5 } as any;
const datasetDir = folderWith();
await writeDataset(datasetDir, { seed: 1, incidents: 8, healthy: 2, ...small });

export async function train(settings = {}) {
  const quick = {
    network: { hidden: 8 },
    training: { epochs: 3, windowsPerEpoch: 512, learningRate: 0.02 },
    split: { folds: 2 },
    // However little so short a training teaches, a breach of this raises an alarm.
    labels: { slo: { latency: SLO.latencyP90Seconds } },
  };
  const { modelFile } = await runPipeline(datasetDir, resolveConfig(mergeConfig(quick, settings)));
  return modelFile;
}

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
export const tape = await readTape(caseDir, { batchSeconds: 5 });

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
