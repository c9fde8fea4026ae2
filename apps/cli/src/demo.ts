import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { createClient, type Client } from '@forewarn/client';
import { isAlarm, type ModelVersion } from '@forewarn/contracts';
import { loadScorer, parseModelFile } from '@forewarn/scoring';
import { writeCase, writeDataset } from '@forewarn/simulator';
import { formatTime } from '@forewarn/telemetry';
import { FAULT_EVERY_MINUTES, feedSimulation, untilCaughtUp } from './demo-feed.ts';
import { formatMetrics } from './figures-table.ts';
import { followExperiment, requireSuccess } from './server/follow.ts';
import { greeting } from './server/greeting.ts';
import { startPlatform, type ServeOptions } from '@forewarn/server';
import { stopSignal } from './server/stop-signal.ts';
import { uploadFolder } from './server/upload-folder.ts';

/** Of both the dataset and the model, so that neither is taken for a real one. */
const NAME = 'simulated-shop';
/** Simulated faults are learnt quickly, and a first run should be short. */
const CONFIG = { training: { epochs: 6 } };
const LONGEST_CATCH_UP_MS = 60_000;
const UNSEEN_FAULT = { service: 'payment', kind: 'memory-leak', harmful: true } as const;

export async function demo(options: ServeOptions & { exit?: boolean }): Promise<void> {
  const stopped = stopSignal();
  const platform = await startPlatform(options);
  const scratch = await mkdtemp(join(tmpdir(), 'forewarn-demo-'));
  try {
    const client = createClient(platform);
    const tour = productionVersion(client, join(scratch, 'dataset')).then((version) =>
      replayUnseenIncident(client, version, join(scratch, 'unseen')),
    );
    if ((await Promise.race([tour, stopped.then(() => 'stopped')])) === 'stopped')
      process.exitCode = 130;
    else if (!options.exit) {
      const stop = new AbortController();
      const feeding = feedSimulation(platform, client, NAME, stop.signal).catch((error: Error) => {
        if (!stop.signal.aborted) console.error(`The simulated shop has stopped: ${error.message}`);
      });
      console.log(
        `\nThe monitor ${NAME} is catching up with the simulated shop, which has a fault every ${FAULT_EVERY_MINUTES} minutes.\n`,
      );
      // So that the console opens on the fault that is under way. A slow machine gets its link all the same.
      const caughtUp = untilCaughtUp(client, NAME).catch(() => {});
      await Promise.race([caughtUp, feeding, stopped, setTimeout(LONGEST_CATCH_UP_MS)]);
      console.log(greeting(platform, options.dataDir));
      console.log(
        `"forewarn serve" starts it again with the same data, and no demo. Its monitor then alerts that it is silent, until "forewarn monitor delete ${NAME}".`,
      );
      await stopped;
      stop.abort();
    }
  } finally {
    await rm(scratch, { recursive: true, force: true });
    await platform.close();
  }
  // An interrupted tour would otherwise go on waiting for the server to come back.
  process.exit();
}

/** A later run on the same data folder leaves alone what is in production by then. */
async function productionVersion(client: Client, dir: string): Promise<ModelVersion> {
  const known = (await client.listModels()).find((model) => model.name === NAME)?.productionVersion;
  const version = known ? await client.getVersion(NAME, known) : await trainAndPromote(client, dir);
  console.log(`${NAME} version ${version.version} is in production.`);
  return version;
}

async function trainAndPromote(client: Client, dir: string): Promise<ModelVersion> {
  const cases = await writeDataset(dir, { seed: 1 });
  const faults = cases.filter((c) => c.fault).length;
  console.log(
    `Simulated a shop's metrics, logs and traces: ${faults} incidents and ${cases.length - faults} healthy cases. None of this data is real.`,
  );
  await uploadFolder(client, NAME, dir);
  const { id } = await client.submitExperiment({
    name: 'Demo on simulated data',
    dataset: NAME,
    config: CONFIG,
  });
  const experiment = await followExperiment(client, id);
  requireSuccess(experiment);
  console.log(`\n${formatMetrics(experiment.metrics!)}\n`);

  const version = await client.registerVersion(NAME, { experiment: id });
  await client.promote(NAME, { version: version.version, reason: 'demo' });
  return version;
}

async function replayUnseenIncident(
  client: Client,
  version: ModelVersion,
  dir: string,
): Promise<void> {
  const truth = await writeCase(dir, { seed: 2, fault: UNSEEN_FAULT });
  const [startSeconds, failureSeconds] = [truth.startSeconds!, truth.failureSeconds!];
  const model = parseModelFile(await client.downloadArtifact(version.artifact));
  const scorer = await loadScorer(model);
  const { recording } = await scorer.read(dir);
  const alarms = [...scorer.score(NAME, recording)]
    .filter(({ state }) => isAlarm(state))
    .map((prediction) => ({ ...prediction, seconds: Date.parse(prediction.time) / 1000 }));
  const first = alarms.find(({ seconds }) => seconds >= startSeconds && seconds < failureSeconds);
  if (!first)
    throw new Error(
      `${NAME} version ${version.version} did not warn of the simulated incident. Use "forewarn serve" to start without the demo.`,
    );

  const suspect = first.ranking[0]!;
  console.log(`\nReplaying a simulated incident that the model has not seen:`);
  if (alarms[0] !== first) console.log(`  ${alarms[0]!.time}  a false alarm`);
  console.log(`  ${formatTime(startSeconds)}  a ${truth.fault} begins in ${truth.service}`);
  console.log(
    `  ${first.time}  ${first.state.toUpperCase()}: suspect ${suspect.service} (score ${suspect.score.toFixed(2)}), lead time ${failureSeconds - first.seconds} s`,
  );
  console.log(`  ${formatTime(failureSeconds)}  users are hit`);
}
