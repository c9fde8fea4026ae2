// How the whole pipeline's time and memory grow, on simulated datasets.
import { execFileSync } from 'node:child_process';
import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { STAGE_NAMES } from '@forewarn/contracts';
import { ENTRY_SERVICE, writeDataset } from '@forewarn/simulator';
import { range, sum } from 'd3-array';
import Papa from 'papaparse';
import type { ProbeRequest, ProbeResult } from './probe.ts';
import { measureReplay } from './replay.ts';
import { rounded, type Timing } from '../timing.ts';
import { DEFAULT_WINDOW, measureNetwork } from './workload.ts';

const FEW_CASES = { incidents: 10, healthy: 0, harmfulShare: 1 };
const labels = { entryService: ENTRY_SERVICE };
const split = { folds: 2 };
const SHORT_TRAINING = { labels, split, training: { epochs: 1, windowsPerEpoch: 256 } };
/** Three times the epochs that one set of cropped cases serves. */
const MANY_EPOCHS = { labels, split, training: { epochs: 12, windowsPerEpoch: 64 } };

const growth = (small: number, large: number): Record<string, number> => ({
  small: rounded(small),
  large: rounded(large),
  ratio: rounded(large / small),
});

function probe(request: ProbeRequest): ProbeResult {
  const script = ['--expose-gc', '--import', 'tsx', 'tools/bench/speed/probe.ts'];
  return JSON.parse(
    execFileSync(process.execPath, [...script, JSON.stringify(request)], { encoding: 'utf8' }),
  );
}

/** Ten renamed copies of each service, so that the cases, labels and split stay the same. */
function tenfold(dataset: string): string {
  const dir = `${dataset}-tenfold`;
  cpSync(dataset, dir, { recursive: true });
  const prefixes = range(10).map((copy) => (copy ? `copy${copy}-` : ''));
  const rewrite = (file: string, change: (rows: string[][]) => string[][]): void => {
    const { data } = Papa.parse<string[]>(readFileSync(file, 'utf8'), { skipEmptyLines: true });
    writeFileSync(file, Papa.unparse(change(data)));
  };
  rewrite(join(dir, 'dependencies.csv'), ([header, ...calls]) => [
    header!,
    ...prefixes.flatMap((prefix) => calls.map((call) => call.map((name) => prefix + name))),
  ]);
  for (const name of readdirSync(dir).filter((entry) => entry.startsWith('case-')))
    rewrite(join(dir, name, 'metrics.csv'), (rows) =>
      rows.map(([time, ...cells], row) => [
        time!,
        ...prefixes.flatMap((prefix) => (row ? cells : cells.map((column) => prefix + column))),
      ]),
    );
  return dir;
}

async function millisecondsPerWindow(
  services: number,
  timing: Timing,
): Promise<Record<'train' | 'replay', number>> {
  const workload = { services, ...DEFAULT_WINDOW };
  const { replay } = await measureReplay(workload, 'wasm', timing);
  return { train: 1000 / measureNetwork(workload, timing).train, replay: 1000 / replay };
}

export async function reportScaling(scratch: string, timing: Timing): Promise<void> {
  async function simulate(name: string, options: object): Promise<string> {
    const dir = join(scratch, name);
    await writeDataset(dir, {
      seed: 1,
      modalities: ['metrics'],
      stepSeconds: 5,
      ...FEW_CASES,
      ...options,
    });
    return dir;
  }
  const warmUp = await simulate('warm-up', {});
  const cost = (
    dataset: string,
    lastStage: ProbeRequest['lastStage'],
    config: object,
  ): ProbeResult => probe({ dataset, warmUp, lastStage, config });

  const services64 = await simulate('services-64', { services: 64 });
  const few = cost(services64, 'evaluate', SHORT_TRAINING);
  const many = cost(tenfold(services64), 'evaluate', SHORT_TRAINING);
  const total = ({ cpuSeconds }: ProbeResult): number => sum(Object.values(cpuSeconds));
  const narrow = await millisecondsPerWindow(64, timing);
  const wide = await millisecondsPerWindow(640, timing);
  console.log('\n64 services (small) against 640 (large)');
  console.table({
    'training a window, ms': growth(narrow.train, wide.train),
    'replaying a window, ms': growth(narrow.replay, wide.replay),
    ...Object.fromEntries(
      STAGE_NAMES.map((name) => [
        `${name}, CPU s`,
        growth(few.cpuSeconds[name]!, many.cpuSeconds[name]!),
      ]),
    ),
    'all stages, CPU s': growth(total(few), total(many)),
    'peak memory over idle, MiB': growth(few.addedMiB, many.addedMiB),
  });

  const short = cost(await simulate('cases-50', { incidents: 50 }), 'preprocess', {});
  const long = cost(await simulate('cases-500', { incidents: 500 }), 'preprocess', {});
  console.log('\n50 cases (small) against 500 (large)');
  console.table({ 'preprocess, CPU s': growth(total(short), total(long)) });

  const { epochMiB } = cost(services64, 'train', MANY_EPOCHS);
  console.log(`\nMiB in use after each epoch, at 64 services: ${epochMiB.map(rounded).join(' ')}`);
}
