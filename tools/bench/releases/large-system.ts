// `train` and `dataset inspect` on a week of 1,000 services.
import { join } from 'node:path';
import type { TimedRun } from '../timed-cli.ts';
import { rounded } from '../timing.ts';
import { run, showMemory, showTime } from './command.ts';
import { atMost, onBoth, shown, type Bench, type Build, type Group } from './row.ts';
import { FOUR_KINDS, twoEpochs } from './simulated.ts';
import { widenedRecording, type Widened } from './widened.ts';

/** Growth is measured against a system with this many times fewer services. */
const FEWER = 4;
const TRAINING_MEGABYTES = 2000;

function weekOf({ small }: Bench, fewer = 1): Widened {
  const { services, hours, partServices } = small
    ? { services: 16, hours: 12, partServices: 4 }
    : { services: 1000, hours: 168, partServices: 50 };
  const common = { stepSeconds: 15, faults: 14, kinds: FOUR_KINDS };
  return { services: services / fewer, hours, ...common, partServices };
}

function titleOf(bench: Bench): string {
  const { services, hours } = weekOf(bench);
  return `${hours} h of ${services} services with 4 metrics at 15 s (simulated)`;
}

async function train(bench: Bench, build: Build, week: Widened): Promise<TimedRun> {
  const output = ['--out', join(bench.dir, 'large-system.json')];
  const args = ['train', await widenedRecording(bench, week), ...output, ...twoEpochs(bench)];
  // Once the release has missed the target, waiting out the time limit would show nothing more.
  return run(bench, build, args, build.name === 'release' ? TRAINING_MEGABYTES : undefined);
}

const peakOf = ({ finished, peakMegabytes }: TimedRun): number =>
  finished ? peakMegabytes : Infinity;

export const trainLarge: Group = {
  async prepare(bench) {
    for (const fewer of [1, FEWER]) await widenedRecording(bench, weekOf(bench, fewer));
  },
  async measure(bench) {
    const runs = await onBoth(bench, (build) => train(bench, build, weekOf(bench)));
    const smaller = await train(bench, bench.today, weekOf(bench, FEWER));
    const time = runs.today.seconds / smaller.seconds;
    const memory = peakOf(runs.today) / peakOf(smaller);
    return [
      {
        work: `train for 2 epochs, ${titleOf(bench)}`,
        ...shown(runs, showTime),
        target: atMost(runs.today.seconds, 300, 's'),
      },
      {
        work: '  peak memory',
        ...shown(runs, showMemory),
        target: atMost(peakOf(runs.today), TRAINING_MEGABYTES, 'MB'),
      },
      {
        work: `  time and memory over those of ${FEWER} times fewer services`,
        release: '-',
        today: `${rounded(time)} and ${rounded(memory)} times`,
        target: atMost(Math.max(time, memory), FEWER, 'times'),
      },
    ];
  },
};

export const inspectLarge: Group = {
  prepare: (bench) => widenedRecording(bench, weekOf(bench)),
  async measure(bench) {
    const week = await widenedRecording(bench, weekOf(bench));
    const runs = await onBoth(bench, (build) => run(bench, build, ['dataset', 'inspect', week]));
    return [
      {
        work: `dataset inspect, ${titleOf(bench)}`,
        ...shown(runs, showTime),
      },
      {
        work: '  peak memory',
        ...shown(runs, showMemory),
        target: atMost(peakOf(runs.today), 1000, 'MB'),
      },
    ];
  },
};
