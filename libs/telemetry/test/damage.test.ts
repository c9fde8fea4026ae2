// One bad record costs one record.
import { range, sum } from 'd3-array';
import { describe, expect, test } from 'vitest';
import { csv, jsonLines, nanoseconds, otlp, read, T } from './reading.ts';

const times = range(1, 21);
const recordsIn = ({ coverage }) => sum(coverage, (c) => c.records);
/** Twenty records, of which the fifth is `bad`. */
const twenty = (make, bad) => times.map((t) => (t === 5 ? bad : make(t)));
const logLine = (t) => JSON.stringify({ time: T + t, service: 'web', msg: 'ok', tags: [{ a: 1 }] });
const logLines = (bad) => twenty(logLine, bad).join('\n');
const jaeger = (t) => ({
  traceID: 't',
  spanID: `${t}`,
  startTime: (T + t) * 1e6,
  duration: 5,
  process: { serviceName: 'web' },
});
const zipkin = (t) => ({
  traceId: 't',
  id: `${t}`,
  timestamp: (T + t) * 1e6,
  duration: 5,
  localEndpoint: { serviceName: 'web' },
});
const gauge = (t) =>
  otlp('Metrics', 'web', [
    { name: 'cpu', gauge: { dataPoints: [{ timeUnixNano: nanoseconds(t), asDouble: 1 }] } },
  ]);
const loki = (values) => JSON.stringify({ streams: [{ stream: { app: 'web' }, values }] });
const logTable = (bad) => csv('time,service,message', ...twenty((t) => [T + t, 'web,ok'], bad));
const wide = (bad) => csv('time,a_cpu,a_mem', ...twenty((t) => [T + t, 1, 2000], bad));

test.each([
  ['a line cut in a string', 'logs.jsonl', logLines(logLine(5).slice(0, 32))],
  ['a line cut in a list', 'logs.jsonl', logLines(logLine(5).slice(0, -9))],
  ['a line that is not JSON', 'logs.jsonl', logLines('panic: "oh {no')],
  ['a line with a stray mark', 'logs.jsonl', logLines(logLine(5).replace(':', '::'))],
  ['a line nested too deep', 'logs.jsonl', logLines('{"a":'.repeat(99))],
  ['a record of a list', 'logs.json', `[${twenty(logLine, '{"time":x}').join(',\n')}]`],
  ['a time that is none', 'logs.csv', logTable('soon,web,ok')],
  ['a time in 1970', 'logs.csv', logTable('0,web,ok')],
  ['a time that has no date', 'logs.csv', logTable('9e19,web,ok')],
  ['a row with too many values', 'logs.csv', logTable([T + 5, 'web,a,b'])],
  [
    'a date that is none',
    'logs/web.log',
    twenty((t) => `2023-08-26T16:45:${t + 10}Z ok`, '2023-13-45T16:45:00Z ok').join('\n'),
  ],
  ["Loki's entry", 'logs.json', loki(twenty((t) => [nanoseconds(t), 'ok'], ['x']))],
  [
    "Jaeger's span",
    'traces.json',
    JSON.stringify({ data: [{ spans: twenty(jaeger, { spanID: 5 }) }] }),
  ],
  ["Zipkin's span", 'traces.json', JSON.stringify(twenty(zipkin, { id: 5 }))],
  ['a span a year late', 'traces.json', JSON.stringify(twenty(zipkin, zipkin(3e7)))],
  ['a point a year late', 'metrics.jsonl', jsonLines(...twenty(gauge, gauge(3e7)))],
  [
    "Prometheus' sample",
    'metrics.json',
    JSON.stringify({
      data: {
        resultType: 'matrix',
        result: [{ metric: { app: 'web' }, values: twenty((t) => [T + t, '1'], [null]) }],
        stats: { timings: {} },
      },
    }),
  ],
  ['a wide row', 'metrics.csv', wide([T + 5, 'high,1'])],
  [
    'a long row',
    'metrics.csv',
    csv('time,pod,cpu', ...twenty((t) => [T + t, 'a,1'], [T + 5, 'a,#REF!'])),
  ],
])('%s is skipped, with a note', async (_, file, content) => {
  const result = await read({ [file]: content });
  expect(recordsIn(result)).toBe(19);
  expect(result.notes).toContainEqual(
    expect.stringMatching(`^${file.split('/').at(-1)}, (line|row) \\d.*: 1 record skipped: `),
  );
});

test('a record that is skipped is not shown, and the others are shown once', async () => {
  const shown = [];
  await read({ 'logs.csv': logTable('0,web,ok') }, { onRecord: (line) => shown.push(line) });
  expect(shown).toHaveLength(19);
});

describe('a CSV that is cut', () => {
  const whole = csv('time,a_mem,a_cpu', ...times.map((t) => [T + t, 2000, '"1"']));
  test.each([
    ['in a number', whole.slice(0, -7)],
    ['in a number, and then saved', `${whole.slice(0, -7)}\n`],
    ['in its time', whole.slice(0, -15)],
    ['in a quote', whole.slice(0, -2)],
  ])('%s loses its last row, which is named', async (_, content) => {
    const { series, notes } = await read({ 'metrics.csv': content });
    expect(series['a/mem']).toEqual(Array(19).fill(2000));
    expect(notes).toEqual([expect.stringMatching(/^metrics.csv, row 21: .* cut short/)]);
  });

  test('is not one that leaves out its empty last cells', async () => {
    const { series, notes } = await read({ 'metrics.csv': 'time,a_mem,a_cpu\n1,1\n2,2,2\n3,3\n' });
    expect(series).toEqual({ 'a/mem': [1, 2, 3], 'a/cpu': [NaN, 2, NaN] });
    expect(notes).toEqual([expect.stringMatching(/row 2 has fewer values/)]);
  });
});

test.each([
  [
    'logs.jsonl',
    times.map((t) => (t < 4 ? logLine(t) : 'text')).join('\n'),
    /line 4: .*not valid JSON\. 16 more/,
  ],
  [
    'traces.json',
    JSON.stringify(times.map((t) => ({ ...jaeger(t), duration: 'x' }))),
    /no valid duration/,
  ],
  [
    'metrics.csv',
    csv('time,a_cpu', ...times.map((t) => [T + t, t > 15 ? 'high' : 1])),
    /row 17.*"high".* 4 more/,
  ],
  [
    'metrics.csv',
    csv('time;a_cpu', ...times.map((t) => `${T + t};${t === 5 ? '1,234' : 1}`)),
    /"1,234"/,
  ],
])('%s with more than a few bad records is refused with the cause', (file, content, message) =>
  expect(read({ [file]: content })).rejects.toThrow(message),
);

test('every broken file of a case is named at once', () =>
  expect(
    read({ 'metrics/a.csv': 'x', 'metrics/b.csv': 'y', 'traces.csv': 'service,start' }),
  ).rejects.toThrow(
    /a.csv has no time.*\n.*b.csv has no time.*\n.*traces.csv has no duration_ms \(or end_time\) column/,
  ));
