// Takes the testbed through a rolling restart, a kill and a leak, and saves what it sent.
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { RECORDED_FILE, type RecordedStep } from '@forewarn/telemetry';
import { nowSeconds } from '@forewarn/testbed/load.ts';
import { startRecorder } from '@forewarn/testbed/recorder.ts';
import { CALLS, SERVICES, type Fault } from '@forewarn/testbed/shop.ts';
import { labelOf, startTestbed, type Episode } from '@forewarn/testbed/testbed.ts';
import Papa from 'papaparse';

/** Times are Unix seconds. */
export interface Truth {
  restart: { startSeconds: number; endSeconds: number };
  episodes: Episode[];
  /** When users saw the SLO breached. */
  breachTimes: number[];
}

export const TRUTH_FILE = 'truth.json';
export const WHOLE_RUN = 'whole';

const STEP_SECONDS = 5;
/** New processes are slow, and their memory still grows. */
const WARM_UP_SECONDS = 20;
const OPENING_SECONDS = 90;
/** Before each fault, and the part of that which opens its case. */
const REST_SECONDS = 135;
const LEAD_IN_SECONDS = 120;
const CLOSING_SECONDS = 10;

const say = (text: string): void => console.error(`${process.uptime().toFixed(0)} s: ${text}`);

async function writeSteps(dir: string, steps: RecordedStep[]): Promise<void> {
  await mkdir(dir, { recursive: true });
  const lines = steps.map((step) => `${JSON.stringify(step)}\n`);
  await writeFile(join(dir, RECORDED_FILE), gzipSync(lines.join('')));
}

/** `whole` is the run as one case. `cases` is a dataset: the healthy opening, then each fault. */
async function save(dir: string, steps: RecordedStep[], truth: Truth): Promise<void> {
  const { episodes } = truth;
  const names = ['rolling-restart', ...episodes.map((e) => `${e.service}-${e.kind}`)];
  const cuts = [0, ...episodes.map((e) => e.startSeconds - LEAD_IN_SECONDS), Infinity];
  await writeSteps(join(dir, WHOLE_RUN), steps);
  for (const [n, name] of names.entries())
    await writeSteps(
      join(dir, 'cases', name),
      steps.filter(({ timeSeconds }) => timeSeconds > cuts[n]! && timeSeconds <= cuts[n + 1]!),
    );
  const calls = SERVICES.flatMap((caller) => CALLS[caller].map((callee) => ({ caller, callee })));
  const labels = episodes.map((episode, n) => ({ case: names[n + 1], ...labelOf(episode) }));
  await writeFile(join(dir, 'cases', 'incidents.csv'), `${Papa.unparse(labels)}\r\n`);
  await writeFile(join(dir, 'cases', 'dependencies.csv'), `${Papa.unparse(calls)}\r\n`);
  await writeFile(join(dir, TRUTH_FILE), JSON.stringify(truth));
}

export async function record(dir: string, faults: Fault[]): Promise<void> {
  const recorder = await startRecorder(STEP_SECONDS);
  const testbed = await startTestbed({ OTEL_EXPORTER_OTLP_ENDPOINT: recorder.url });
  try {
    await sleep(1000 * WARM_UP_SECONDS);
    const fromSeconds = nowSeconds();
    await sleep(1000 * OPENING_SECONDS);
    say('restarting each service in turn');
    const startSeconds = nowSeconds();
    for (const service of SERVICES) await testbed.restart(service);
    const restart = { startSeconds, endSeconds: nowSeconds() };

    const episodes: Episode[] = [];
    for (const fault of faults) {
      await sleep(1000 * REST_SECONDS);
      say(`injecting ${fault.kind} into ${fault.service}`);
      episodes.push(await testbed.inject(fault));
    }
    await sleep(1000 * CLOSING_SECONDS);
    await testbed.close();
    const steps = recorder.finish(fromSeconds, nowSeconds() - STEP_SECONDS);
    const breachTimes = testbed.load.breachTimes.filter((seconds) => seconds > fromSeconds);
    await save(dir, steps, { restart, episodes, breachTimes });
  } finally {
    await testbed.close();
  }
}
