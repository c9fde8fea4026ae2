import { mean, median } from 'd3-array';

/** The median step on the wall clock, or the mean in CPU time, which suffers less on a busy machine. */
export const CLOCKS = ['median', 'cpu'] as const;

export interface Timing {
  clock: (typeof CLOCKS)[number];
  seconds: number;
}

/** Scoring is measured for a third as long as training, as in the peer. */
export const forScoring = (timing: Timing): Timing => ({ ...timing, seconds: timing.seconds / 3 });

export const rounded = (value: number): number => Number(value.toPrecision(3));

/** Of every thread of this process. */
export function cpuSeconds(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1e6;
}

/** After warming up for a third of the time. */
export function windowsPerSecond(
  step: () => void,
  windows: number,
  { clock, seconds }: Timing,
): number {
  const now = clock === 'cpu' ? cpuSeconds : (): number => performance.now() / 1000;
  const stepSeconds = (duration: number): number[] => {
    const times = [];
    for (let start = now(), end = start + duration; times.length < 3 || start < end;) {
      step();
      const finish = now();
      times.push(finish - start);
      start = finish;
    }
    return times;
  };
  stepSeconds(seconds / 3);
  return windows / (clock === 'cpu' ? mean : median)(stepSeconds(seconds))!;
}
