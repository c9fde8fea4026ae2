// A made-up system whose faults are plain, so that what its alerts should do is never in doubt.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Sample } from '@forewarn/replay';
import { range } from 'd3-array';

export const STEP_SECONDS = 5;
export const ENTRY = 'web';
export const BACKENDS = ['cart', 'db', 'mail', 'pay', 'search'];
const USUAL = { cpu: 0.2, 'latency-90': 0.1, workload: 50 };
const NOISE = 0.01;
/** What a harmful fault does to the entry service's latency. */
const HARM_FACTOR = 2;

const labels = { entryService: ENTRY, slo: { latency: 1.5 * USUAL['latency-90'] } };
/** Two that train at once, and differ in their rule and their step. */
export const MODEL_CONFIGS = [
  { model: 'deviation', labels },
  { model: 'ratio', labels, window: { stepSeconds: 10, strideSeconds: 10, minSamples: 6 } },
];

export interface Fault {
  /** By which its service's CPU and latency rise. */
  factor: number;
  isHarmful: boolean;
  /** The service whose telemetry was late when it began. */
  late?: { service: string; seconds: number };
}

export interface Condition {
  faults: Map<string, Fault>;
  silent: Set<string>;
}

export function samplesAt(timeSeconds: number, { faults, silent }: Condition): Sample[] {
  const isHarmed = [...faults.values()].some(({ isHarmful }) => isHarmful);
  return [ENTRY, ...BACKENDS].flatMap((service, s) =>
    silent.has(service)
      ? []
      : Object.entries(USUAL).map(([kind, usual], k) => {
          const harm = service === ENTRY && kind === 'latency-90' && isHarmed ? HARM_FACTOR : 1;
          const factor = kind === 'workload' ? 1 : (faults.get(service)?.factor ?? harm);
          const noise = 1 + NOISE * Math.sin(timeSeconds * (1 + s + k / 3));
          return { service, kind, timeSeconds, value: usual * factor * noise };
        }),
  );
}

export function writeHealthyDataset(dir: string): void {
  const healthy = { faults: new Map(), silent: new Set<string>() };
  for (const day of range(5)) {
    const rows = range(120).map((i) =>
      samplesAt(86_400 * (19_000 + day) + i * STEP_SECONDS, healthy),
    );
    const lines = [
      ['time', ...rows[0]!.map(({ service, kind }) => `${service}_${kind}`)],
      ...rows.map((row) => [row[0]!.timeSeconds, ...row.map(({ value }) => value)]),
    ];
    mkdirSync(join(dir, `day-${day}`));
    writeFileSync(join(dir, `day-${day}`, 'metrics.csv'), lines.join('\n'));
  }
  const calls = BACKENDS.map((callee) => `${ENTRY},${callee}`);
  writeFileSync(join(dir, 'dependencies.csv'), ['caller,callee', ...calls].join('\n'));
}
