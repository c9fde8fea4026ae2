import { parseInput } from '@forewarn/contracts';
import {
  everydayRoutine,
  HISTORY_FAULT_KINDS,
  simulateHistory,
  writeHistory,
} from '@forewarn/simulator';
import { formatTime } from '@forewarn/telemetry';
import { range } from 'd3-array';
import { z } from 'zod';
import { duration, listed } from './option-values.ts';
import { formatTable, printable } from './table.ts';

interface SimulateOptions {
  seed: string;
  systemSeed?: string;
  services: string;
  duration: string;
  step: string;
  faults: string;
  kinds?: string;
  routine: boolean;
}

const count = (flag: string, text: string, least: number, most: number = 2 ** 32): number =>
  parseInput(z.coerce.number().int().min(least).max(most), text, flag);
const kindsSchema = z.array(z.enum(HISTORY_FAULT_KINDS)).optional();
const timeCell = (seconds: number | null): string => (seconds === null ? '-' : formatTime(seconds));

export async function simulate(dir: string, options: SimulateOptions): Promise<void> {
  const services = count('--services', options.services, 1, 2000);
  const durationSeconds = duration('--duration', options.duration, 60, 365 * 86_400);
  const faults = count('--faults', options.faults, 0, Math.min(10_000, durationSeconds / 60));
  const kinds = parseInput(kindsSchema, options.kinds && listed([options.kinds]), '--kinds');
  const history = simulateHistory({
    seed: count('--seed', options.seed, 0),
    systemSeed: count('--system-seed', options.systemSeed ?? options.seed, 0),
    services,
    durationSeconds,
    stepSeconds: duration('--step', options.step, 1, 3600),
    faults: range(1, faults + 1).map((n) => ({
      atSeconds: Math.round((n * durationSeconds) / (faults + 1)),
      kinds,
    })),
    ...(options.routine && everydayRoutine(services)),
  });
  await writeHistory(dir, history);
  console.error(printable(`Wrote ${dir}. None of this data is real.`));
  const rows = history.faults.map(({ service, kind, startSeconds, failureSeconds, endSeconds }) => [
    ...[startSeconds, failureSeconds, endSeconds].map(timeCell),
    service,
    kind,
  ]);
  if (rows.length > 0)
    console.log(formatTable(['start', 'failure', 'end', 'service', 'fault'], rows));
}
