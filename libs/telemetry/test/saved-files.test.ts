// Files as scripts, dashboards and interrupted copies leave them.
import { join } from 'node:path';
import { folderWith } from '@forewarn/test/folders.ts';
import { range, sum } from 'd3-array';
import { describe, expect, test } from 'vitest';
import { formatTime, openCsv } from '../src/index.ts';
import { csv, jsonLines, nanoseconds, read, T } from './reading.ts';

const recordsIn = ({ coverage }) => sum(coverage, (c) => c.records);
const rows = (header, make) => csv(header, ...range(8).map((i) => [T + 5 * i, ...make(i)]));

describe('a last cell with no line end', () => {
  test.each([
    ['734000', '734', true],
    ['199990', '200', true],
    ['250 ms', '250', true],
    ['0.73125', '0', true],
    ['734000', '734001', false],
    ['734000', '0', false],
    ['734000', '12', false],
    ['100', '99', false],
    ['0.25', '0', false],
    ['2.125', '2.1', false],
  ])('after %s, %s is cut: %s', async (usual, last, isCut) => {
    const text = rows('time,web_mem', (i) => [i < 7 ? usual : last]);
    const { times, notes } = await read({ 'metrics.csv': text.trimEnd() });
    expect([times.length, /cut short/.test(notes.join())]).toEqual([isCut ? 7 : 8, isCut]);
    expect((await read({ 'metrics.csv': text })).times).toHaveLength(8);
  });

  test('is compared with its own series', async () => {
    const long = (...last) =>
      csv(
        'time,service,metric,value',
        ...range(8).flatMap((i) => [`${T + i},web,cpu,7`, `${T + i},web,mem,734000`]),
      ) + [T + 8, 'web', ...last];
    expect((await read({ 'metrics.csv': long('mem', 7) })).notes.join()).toMatch(/cut short/);
    expect((await read({ 'metrics.csv': long('cpu', 7) })).notes).toEqual([]);
  });

  test.each([
    ['a,2023-08-26T16:45:10Z\nb', true],
    ['a,2023-08-26T16:45:10Z\nb,2023-08-26T16:45', true],
    ['a,2023-08-26T16:45:10+02:00\nb,2023-08-26T16:45:10', true],
    [`a,${T}\nb,16930`, true],
    ['a,2023-08-26T16:45', true],
    ['a,2023-08-26T16:45:10Z\nb,2023-08-26T16:45\n', false],
    ['a,2023-08-26 16:45\nb,2023-08-26 16:55', false],
    [`a,${T}.5\nb,${T}`, false],
    ['a\nb', false],
  ])('in labels, %j is refused: %s', async (text, isCut) => {
    const file = join(folderWith({ 'l.csv': `case,start\n${text}` }), 'l.csv');
    const reading = (await openCsv(file, { lacks: () => [] })).forEachRow(() => {});
    if (isCut) await expect(reading).rejects.toThrow(/cut short.*line break/);
    else await expect(reading).resolves.toBeUndefined();
  });
});

describe('the unit in a cell', () => {
  test.each([
    ['Requests total', '12 req/s', 'workload', 12],
    ['Requests total', '120 ops/min', 'workload', 2],
    ['Errors', '4%', 'error-ratio', 0.04],
    ['Error rate', '4%', 'error-ratio', 0.04],
    ['Errors', '4 req/s', 'error', 4],
    ['CPU', '125m', 'cpu', 0.125],
  ])('of a panel "%s" is read from %s', async (title, cell, kind, value) => {
    const panel = rows('Time,web', () => [cell]);
    const { series } = await read({ [`${title}-data-2023-08-26 17_00_00.csv`]: panel });
    expect(series).toEqual({ [`web/${kind}`]: Array(8).fill(value) });
  });

  test('is millicores for CPU alone, and a column that is passed over is named', async () => {
    const top = rows('time,pod,cpu,age', (i) => ['web-0', i ? '125m' : '2', '9m']);
    const { series, notes } = await read({ 'metrics.csv': top });
    expect(series).toEqual({ 'web/cpu': [2, ...Array(7).fill(0.125)] });
    expect(notes.join()).toMatch(/"age" is read as a label.*"9m"/);
    const long = rows('time,service,metric,value', () => ['web', 'cpu', '5000000n']);
    expect((await read({ 'metrics.csv': long })).series['web/cpu'][0]).toBe(0.005);
  });
});

describe('logs', () => {
  test('in overlapping pages of Loki count once', async () => {
    const page = (pod, values) =>
      JSON.stringify({ streams: [{ stream: { app: 'web', pod }, values }] });
    const entries = range(10).map((t) => [nanoseconds(t), 'ok']);
    const nanosecondLater = [nanoseconds(9).replace(/0$/, '1'), 'ok'];
    const result = await read({
      'logs/1.json': page('a', entries.slice(0, 7)),
      'logs/2.json': page('a', [...entries.slice(4), nanosecondLater, [nanoseconds(9), 'other']]),
      'logs/3.json': page('b', entries),
    });
    expect(recordsIn(result)).toBe(22);
  });

  const stamped = (make) => range(1, 11).map((t) => make(formatTime(T + t), t));
  test.each([
    ['Serilog', 'web.log', jsonLines(...stamped((t) => ({ '@t': t, '@mt': 'x', '@l': 'Error' })))],
    ['MongoDB', 'web.log', jsonLines(...stamped(($date) => ({ t: { $date }, s: 'E', msg: 'x' })))],
    [
      'JSON that turns to text',
      'web.log',
      stamped((ts, t) =>
        t < 3 ? jsonLines({ ts, level: 'error', msg: 'x' }) : `[${ts}] ERROR x`,
      ).join('\n'),
    ],
    [
      "a node's pods",
      'shop_web-0_11111111-2222-3333-4444-555555555555/app/0.log',
      stamped((t) => `${t} stderr F ERROR x`).join('\n'),
    ],
  ])('of %s are read', async (_, name, text) => {
    const { series } = await read({ [`logs/${name}`]: text });
    expect(5 * sum(series['web/log-errors'])).toBeCloseTo(10);
  });
});

describe('a file with no records', () => {
  const spans = rows('start,service,duration_ms', () => ['web', 5]);
  const jaeger = (code, msg) => JSON.stringify({ data: null, total: 0, errors: [{ code, msg }] });
  test.each([
    ['b.json', '{}', /b.json skipped: it is empty/],
    ['b.csv', '', /b.csv skipped: it is empty/],
    ['b.json', 'trace not found\n', /b.json skipped.*trace not found/],
    ['b.json', jaeger(404, 'trace not found'), /b.json skipped.*trace not found/],
    ['old/b.csv', spans, /old skipped: it is a subfolder/],
  ])('costs only itself: %s, %j', async (name, text, note) => {
    const result = await read({ 'traces/a.csv': spans, [`traces/${name}`]: text });
    expect([recordsIn(result), result.notes.join()]).toEqual([8, expect.stringMatching(note)]);
  });

  test.each([
    [jaeger(500, 'storage is down'), /error from Jaeger: storage is down/],
    ['{"traces":[{"traceID":"1","rootServiceName":"web"}]}', /Tempo's search/],
  ])('is refused with its cause: %s', (text, cause) =>
    expect(read({ 'traces.json': text })).rejects.toThrow(cause),
  );
});
