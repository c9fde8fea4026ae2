import { expect, test } from 'vitest';
import { quantityReader } from '../src/numbers.ts';
import { csv, read, T } from './reading.ts';

test.each(
  Object.entries({
    '950 req/s': 950,
    '1.02K req/s': 1020,
    '3.5M ops/s': 3.5e6,
    '1.2B rd/s': 1.2e9,
    '1.2K req/m': 20,
    '120 ops/min': 2,
    '2 evts/m': 2 / 60,
    '1.5 K': 1500,
    '2.5 Mil': 2.5e6,
    '1 Tri': 1e12,
    '4.2 k': 4200,
    '250 m': 0.25,
    '12 B': 12,
    '1.5 kB': 1500,
    '2 PiB': 2 * 1024 ** 5,
    '512Mi': 512 * 1024 ** 2,
    '500 mB/s': 0.5,
    '3 MiB/s': 3 * 1024 ** 2,
    '1.5 Mb/s': 1.5e6,
    '2 Kib': 2048,
    '7 p/s': 7,
    '7 kp/s': 7000,
    '2.4 GHz': 2.4e9,
    '80 ns': 8e-8,
    '12 µs': 12e-6,
    '250ms': 0.25,
    '-1.5 s': -1.5,
    '1.5 mins': 90,
    '2 hours': 7200,
    '1 day': 86_400,
    '2 weeks': 1_209_600,
    '1 minute, 30 seconds': 90,
    '5 milliseconds': 0.005,
    '01m:30s:250ms': 90.25,
    '1m30s': 90,
    '01:00:05': 3605,
    '1 d 00:00:05': 86_405,
    '99.9%': 0.999,
    '1.20e+3': 1200,
    '0x1F': 31,
    '１．２５': 1.25,
    '$1.5K': 1500,
    '-€2B': -2e9,
  }),
)('%s is %d', (cell, value) => expect(quantityReader([cell])(cell) / value).toBeCloseTo(1, 12));

test.each(['undefined', '∞', '-∞', 'NA'])('%s is missing', (cell) =>
  expect(quantityReader([])(cell)).toBeNaN(),
);

test.each(['250m', '1b', '5 pods', 'true', '1.2.3 ms', 'v2', '5 ms later'])(
  '%s alone is no number',
  (cell) => expect(quantityReader([cell])(cell)).toBeUndefined(),
);

test('a custom unit is read where it is the only one', () => {
  const cells = ['5 pods', '1.2K pods', '7 pods'];
  expect(cells.map(quantityReader(cells))).toEqual([5, 1200, 7]);
  expect(quantityReader([...cells, '1 kilopods'])('5 pods')).toBeUndefined();
  expect(['On', 'Off'].map(quantityReader(['On', 'Off']))).toEqual([1, 0]);
});

test.each([
  ['little-endian', (bytes) => bytes],
  ['big-endian', (bytes) => bytes.swap16()],
])("Grafana's export for Excel is read, %s", async (_, order) => {
  const text = csv('"Time"\t"wéb"', `${T}000\t950 req/s`, `${T + 5}000\t1.02K req/s`);
  const bytes = order(Buffer.from(`\uFEFF${text}`, 'utf16le'));
  const { series } = await read({ 'Requests-data-2023-08-26 18_00_00.csv': bytes });
  expect(series).toEqual({ 'wéb/workload': [950, 1020] });
});
