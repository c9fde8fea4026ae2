import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { readCase } from '@forewarn/telemetry';
import { max, mean, range } from 'd3-array';
import { expect, it, onTestFinished } from 'vitest';
import { HISTORY_FAULT_KINDS, simulateHistory, writeHistory } from '../src/index.ts';

const HOUR = 3600;
const ROUTINE = {
  releasesPerDay: 30,
  restartsPerDay: 10,
  scalingsPerDay: 10,
  surgesPerDay: 10,
  trafficStepsPerDay: 5,
  turnoverPerDay: 3,
  jobShare: 0.5,
};

/** A series' values in the rows after `from`, up to and including `to`. */
function valuesOf({ recording }, service, kind, from = 0, to = Infinity) {
  const { values } = recording.series.find((s) => s.service === service && s.kind === kind);
  return [...values].filter((_, row) => recording.times[row] > from && recording.times[row] <= to);
}

function withFault(kind, options = {}, request = {}) {
  const history = simulateHistory({
    seed: 1,
    durationSeconds: 3 * HOUR,
    faults: [{ atSeconds: HOUR, kinds: [kind], holdSeconds: 900, buildUpSeconds: 1, ...request }],
    ...options,
  });
  return { history, fault: history.faults[0] };
}

it('gives the same history for the same seeds, and the same system for the same system seed', () => {
  const options = { seed: 1, systemSeed: 5, durationSeconds: 2 * HOUR, ...ROUTINE };
  const history = simulateHistory(options);
  expect(simulateHistory(options)).toEqual(history);
  const all = simulateHistory({ ...options, modalities: ['metrics', 'logs', 'traces'] });
  expect(all.recording.series.filter((s) => s.modality === 'metrics')).toEqual(
    history.recording.series,
  );
  const other = simulateHistory({ ...options, seed: 2 });
  expect([other.calls, other.slo]).toEqual([history.calls, history.slo]);
  expect(other.releases).not.toEqual(history.releases);
  expect(simulateHistory({ ...options, systemSeed: 6 }).calls).not.toEqual(history.calls);
});

it('keeps routine harmless, and every value possible, in systems of any size', () => {
  for (const seed of range(24)) {
    const history = simulateHistory({
      seed,
      services: 1 + seed,
      stepSeconds: 300,
      durationSeconds: 24 * HOUR,
      modalities: ['metrics', 'logs', 'traces'],
      ...ROUTINE,
    });
    for (const { service, kind, values } of history.recording.series) {
      expect(values.some((value) => value < 0 || value === Infinity)).toBe(false);
      if (kind !== 'mem') continue;
      const limits = valuesOf(history, service, 'mem-limit');
      expect(max(values, (value, row) => value / limits[row])).toBeLessThan(1);
    }
    const workload = valuesOf(history, 'gateway', 'workload');
    const latency = valuesOf(history, 'gateway', 'latency-90');
    expect(latency.map(Number.isNaN)).toEqual(workload.map((rate) => rate === 0));
    if (mean(workload) > 3) expect(max(latency)).toBeLessThan(history.slo.latencyP90Seconds);
  }
});

it.each(HISTORY_FAULT_KINDS)('makes %s fail on time, along the calls, and recover', (kind) => {
  const faults = range(10).map((seed) => {
    const { history, fault } = withFault(kind, { seed, stepSeconds: 300 }, { buildUpSeconds: 600 });
    expect(fault.endSeconds).toBe(fault.startSeconds + 1500);
    expect(fault.path[0].service).toBe(fault.service);
    const onPath = new Set(fault.path.map(({ service }) => service));
    if (fault.failureSeconds) expect(onPath).toContain('gateway');
    for (const { service } of fault.path.slice(1))
      expect(history.calls.some(({ caller }) => caller === service)).toBe(true);
    expect(mean(valuesOf(history, 'gateway', 'latency-90', fault.endSeconds + 300))).toBeLessThan(
      history.slo.latencyP90Seconds,
    );
    return fault;
  });
  const dueSeconds = kind === 'crash' ? 60 : 645;
  const onTime = faults.filter(
    (fault) => Math.abs(fault.failureSeconds - fault.startSeconds - dueSeconds) < 150,
  );
  expect(onTime.length).toBeGreaterThanOrEqual(8);
});

it.each(['cpu-hog', 'growing-delay', 'exceptions', 'network-loss'])(
  'keeps a harmless %s within the SLO, though it moves something',
  (kind) => {
    const faults = range(10).map((seed) => withFault(kind, { seed }, { harmful: false }).fault);
    expect(faults.filter((fault) => fault.failureSeconds)).toEqual([]);
    expect(faults.filter((fault) => fault.path.length > 0).length).toBeGreaterThanOrEqual(8);
  },
);

it('crashes a service when its memory reaches the limit, and its callers fail', () => {
  const request = { service: 'account-api', buildUpSeconds: HOUR };
  const { history, fault } = withFault(
    'out-of-memory',
    { modalities: ['metrics', 'logs'] },
    request,
  );
  const { service, startSeconds, crashSeconds, endSeconds } = fault;
  expect(crashSeconds).toBe(startSeconds + HOUR);
  const last = (kind) => valuesOf(history, service, kind, 0, crashSeconds - 60).at(-1);
  expect(last('mem') / last('mem-limit')).toBeCloseTo(0.99, 1);
  const down = [crashSeconds, endSeconds];
  expect(valuesOf(history, service, 'cpu', ...down)).toEqual(Array(15).fill(NaN));
  expect(valuesOf(history, service, 'log-lines', ...down)).toEqual(Array(15).fill(0));
  expect(valuesOf(history, service, 'cpu', endSeconds)).not.toContain(NaN);
  expect(mean(valuesOf(history, 'gateway', 'error', ...down))).toBeGreaterThan(
    0.2 * mean(valuesOf(history, 'gateway', 'workload', ...down)),
  );
});

it('marks a bad release and its rollback, and may show its errors only in the callers', () => {
  const { history, fault } = withFault('release-breaks-callers', {}, { atSeconds: HOUR + 10 });
  const { service, startSeconds, endSeconds } = fault;
  expect(history.releases).toEqual(
    [startSeconds, endSeconds].map((timeSeconds) => ({ service, timeSeconds })),
  );
  const marks = valuesOf(history, service, 'release');
  expect([...history.recording.times].filter((_, row) => marks[row] > 0)).toEqual([
    startSeconds + 50,
    endSeconds + 49,
  ]);
  const errorRatio = (name) =>
    mean(valuesOf(history, name, 'error', startSeconds + 60, endSeconds)) /
    mean(valuesOf(history, name, 'workload', startSeconds + 60, endSeconds));
  expect(errorRatio('gateway')).toBeGreaterThan(0.05);
  expect(errorRatio(service)).toBeLessThan(0.03);
});

it('ends a fault when the next one starts, and leaves the last one open', () => {
  const faults = [600, 900].map((atSeconds) => ({ atSeconds, holdSeconds: HOUR }));
  const [first, second] = simulateHistory({ seed: 1, durationSeconds: HOUR, faults }).faults;
  expect([first.endSeconds, second.endSeconds]).toEqual([second.startSeconds, null]);
});

it.each([
  [{ services: 1, faults: [{ atSeconds: 9, kinds: ['network-loss'] }] }, /No service can have/],
  [{ faults: [{ atSeconds: 9, service: 'nobody' }] }, /"nobody" cannot have.*gateway/],
  [{ faults: [{ atSeconds: 9 }, { atSeconds: 8 }] }, /in order of atSeconds/],
  [{ services: 2000, stepSeconds: 1, durationSeconds: 86_400 }, /too many/],
])('refuses %j', (options, message) =>
  expect(() => simulateHistory({ seed: 1, durationSeconds: 60, ...options })).toThrow(message),
);

it('writes a case that reads back as it was simulated', async () => {
  const dir = mkdtempSync(join(tmpdir(), 'forewarn-history-'));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  const { history, fault } = withFault('release-errors');
  await writeHistory(dir, history);
  const read = await readCase(dir);
  expect(read.recording.times).toEqual(history.recording.times);
  for (const kind of ['mem', 'mem-limit', 'workload'])
    expect(
      mean(valuesOf(read, 'gateway', kind)) / mean(valuesOf(history, 'gateway', kind)),
    ).toBeCloseTo(1, 5);
  const start = new Date(1000 * fault.startSeconds).toISOString().replace('.000', '');
  expect(readFileSync(join(dir, 'releases.csv'), 'utf8')).toContain(
    `time,service\n${start},${fault.service}\n`,
  );
});
