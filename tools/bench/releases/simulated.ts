// Simulated recordings for both builds to read, and the models that each trains on them.
import { join } from 'node:path';
import { everydayRoutine, simulateHistory, writeHistory } from '@forewarn/simulator';
import { range } from 'd3-array';
import { once } from '../saved.ts';
import { timeCli } from '../timed-cli.ts';
import type { Bench, Build } from './row.ts';

export interface Simulated {
  services: number;
  hours: number;
  stepSeconds: number;
  faults: number;
  /** The metrics to keep, if not all. */
  kinds?: string[];
}

export const FOUR_KINDS = ['cpu', 'mem', 'latency-90', 'workload'];

export const nameOf = (simulated: Simulated): string => Object.values(simulated).flat().join('-');

/** A dataset of one case. Those with as many services are of one system, at other times. */
export function recording({ dir }: Bench, simulated: Simulated): Promise<string> {
  const { services, hours, stepSeconds, faults, kinds } = simulated;
  return once(join(dir, `recording-${nameOf(simulated)}`), (draft) => {
    const durationSeconds = 3600 * hours;
    const history = simulateHistory({
      seed: hours,
      systemSeed: services,
      services,
      durationSeconds,
      stepSeconds,
      faults: range(1, faults + 1).map((n) => ({
        atSeconds: Math.round((n * durationSeconds) / (faults + 1)),
        buildUpSeconds: 900,
        holdSeconds: 600,
      })),
      ...everydayRoutine(services),
    });
    const series = history.recording.series.filter(({ kind }) => kinds?.includes(kind) ?? true);
    return writeHistory(draft, { ...history, recording: { ...history.recording, series } });
  });
}

/** The file of a model that `build` has trained on that recording, for two epochs. */
export async function modelOf(bench: Bench, build: Build, simulated: Simulated): Promise<string> {
  const dataset = await recording(bench, simulated);
  return once(join(bench.dir, `model-${nameOf(simulated)}-${build.name}.json`), (draft) =>
    timeCli(['train', dataset, '--out', draft, ...twoEpochs(bench)], { cli: build.cli }),
  );
}

export const twoEpochs = ({ small }: Bench): string[] => [
  '--set=training.epochs=2',
  ...(small ? ['--set=training.windowsPerEpoch=32', '--set=split.folds=2'] : []),
];
