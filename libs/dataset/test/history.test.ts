import { join } from 'node:path';
import { resolveConfig } from '@forewarn/contracts';
import { warmUpSeconds } from '@forewarn/features';
import { readCase } from '@forewarn/telemetry';
import { folderWith } from '@forewarn/test/folders.ts';
import { range } from 'd3-array';
import { describe, expect, test } from 'vitest';
import { healthyPart, inspectDataset, ownPart, readDatasetFiles, sliceCase } from '../src/index.ts';

const T = 1_700_000_040;
const config = resolveConfig({ labels: { failureFrom: 'labels' } });
/** Faults of four minutes, eight minutes apart. */
const STARTS = range(8).map((i) => T + 1830 + 480 * i);
const isFaulty = (time) => STARTS.some((start) => time >= start && time <= start + 240);

/** `db_clock` says when each row was really recorded. */
const recorded = (offset, incidents = STARTS.map((start) => `${start},,db`)) =>
  folderWith({
    'day/metrics.csv': [
      'time,db_cpu,db_clock',
      ...range(T + offset, T + 5500, 60).map((time) => [time, isFaulty(time) ? 9 : 1, time - T]),
    ].join('\n'),
    'day/releases.csv': `time,service\n${T + 1700},db`,
    'incidents.csv': ['start,failure,service', ...incidents].join('\n'),
  });
const valuesOf = ({ series }, kind) => [...series.find((s) => s.kind === kind).values];

describe.each([0, 17])('with rows %d s after each minute', (offset) => {
  test('every incident is used, with a warm-up of earlier healthy rows', async () => {
    const { cases, skipped } = await readDatasetFiles(recorded(offset), config);
    expect(skipped).toEqual([]);
    expect(cases.map((c) => Boolean(c.history))).toEqual(STARTS.map((_, i) => i > 0));
    const rows = warmUpSeconds(config, 60) / 60 - 1;
    for (const c of cases.slice(1)) {
      const { times } = c.recording;
      expect([...times]).toEqual(range(times.length).map((i) => times[0]! + 60 * i));
      expect(times[rows]).toBe(c.history!.untilSeconds);
      expect(valuesOf(c.recording, 'cpu').slice(0, rows)).toEqual(Array(rows).fill(1));
      const clock = valuesOf(c.recording, 'clock');
      expect(clock).toEqual([...new Set(clock)].toSorted((a, b) => a - b));
      expect(valuesOf(c.recording, 'release').some(Boolean)).toBe(false);
    }
    // What is fitted on comes from one case alone.
    for (const part of [ownPart, healthyPart]) {
      const own = cases.flatMap((c) => valuesOf(part(c), 'clock'));
      expect(new Set(own).size).toBe(own.length);
    }
  });

  test("a case's summary gives it again", async () => {
    const dir = recorded(offset);
    const { cases } = await readDatasetFiles(dir, config);
    const report = await inspectDataset(dir, config);
    const again = sliceCase((await readCase(join(dir, 'day'))).recording, report.cases[5]!);
    expect(again.times).toEqual(cases[5]!.recording.times);
    expect(valuesOf(again, 'clock')).toEqual(valuesOf(cases[5]!.recording, 'clock'));
  });
});

test('time before a failure whose start is unknown is not borrowed', async () => {
  const dir = recorded(0, [`,${STARTS[0]},db`, `${STARTS[1]},,db`]);
  const { skipped } = await readDatasetFiles(dir, config);
  expect(skipped.map(({ text }) => text)).toEqual([expect.stringContaining('before its incident')]);
});
