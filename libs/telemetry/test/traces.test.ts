import { expect, test } from 'vitest';
import { spanSummariser } from '../src/aggregate/span-stats.ts';
import { mappingSchema } from '../src/index.ts';
import { csv, nanoseconds, otlp, read, T } from './reading.ts';

/** Two calls to db overlap, and mail is not waited for. Times are seconds from T. */
const spans = [
  { id: 'a', parent: '', service: 'web', start: 1, end: 4 },
  { id: 'b', parent: 'a', service: 'db', start: 1.5, end: 2.5, failed: true },
  { id: 'c', parent: 'a', service: 'db', start: 2, end: 3.5 },
  { id: 'd', parent: 'a', service: 'mail', start: 3, end: 10 },
];
const micro = (seconds) => Math.round(seconds * 1e6);
const table = (header, row, some = spans) => csv(header, ...some.map(row));
const rcaEval = (some) =>
  table(
    'time,traceID,spanID,serviceName,methodName,operationName,startTimeMillis,startTime,duration,statusCode,parentSpanID',
    (s) => [
      '16:45',
      't',
      s.id,
      s.service,
      '',
      'Get',
      0,
      micro(T + s.start),
      micro(s.end - s.start),
      s.failed ? '14.0' : s.parent && '0.0',
      s.parent,
    ],
    some,
  );
const jaeger = {
  traceID: 't',
  spans: spans.map((s) => ({
    traceID: 't',
    spanID: s.id,
    processID: `p-${s.service}`,
    startTime: micro(T + s.start),
    duration: micro(s.end - s.start),
    references: s.parent ? [{ refType: 'CHILD_OF', spanID: s.parent }] : [],
    tags: [
      { key: 'error', value: Boolean(s.failed) },
      { key: 'note', value: 'a "}" \\' },
    ],
  })),
  processes: Object.fromEntries(spans.map((s) => [`p-${s.service}`, { serviceName: s.service }])),
};
const resourceSpans = spans.flatMap(
  (s) =>
    otlp('Spans', s.service, [
      {
        traceId: 't',
        spanId: s.id.toUpperCase(),
        parentSpanId: s.parent,
        kind: 2,
        startTimeUnixNano: nanoseconds(s.start),
        endTimeUnixNano: nanoseconds(s.end),
        status: { code: s.failed ? 2 : 1 },
      },
    ]).resourceSpans,
);

test.each(
  Object.entries({
    "in RCAEval's columns": ['traces.csv', rcaEval()],
    'children first, and twice': ['traces.csv', rcaEval([...spans, ...spans].toReversed())],
    'with end times': [
      'traces.csv',
      table(
        'TraceID,SpanID,ParentID,PodName,StartTimeUnixNano,EndTimeUnixNano,Duration,Status',
        (s) => [
          't',
          s.id,
          s.parent || 'root',
          `${s.service}-0`,
          nanoseconds(s.start),
          nanoseconds(s.end),
          0,
          s.failed ? 'ERROR' : 'OK',
        ],
      ),
    ],
    'with the unit in a name': [
      'spans.csv',
      table('span_id,parent_id,service,start_time,duration_ms,http_status', (s) => [
        s.id,
        s.parent,
        s.service,
        new Date((T + s.start) * 1000).toISOString(),
        1000 * (s.end - s.start),
        s.failed ? 503 : 404,
      ]),
    ],
    'in columns that dataset.yaml names': [
      'traces.csv',
      table('id,parent,who,start,took,error', (s) => [
        s.id,
        s.parent,
        s.service,
        T + s.start,
        s.end - s.start,
        Boolean(s.failed),
      ]),
    ],
    "as Jaeger's reply": ['traces.json', JSON.stringify({ data: [jaeger], errors: null }, null, 1)],
    'as one Jaeger trace': ['traces.json', JSON.stringify(jaeger)],
    'as OTLP': ['traces.json', JSON.stringify({ resourceSpans })],
  }),
)('spans %s give rates, errors, durations, self time and calls', async (name, [file, content]) => {
  const yaml = { durationUnit: 's', columns: { traces: { service: 'who', duration: 'took' } } };
  const mapping = mappingSchema.parse(name.includes('yaml') ? yaml : {});
  const { times, series, recording } = await read({ [file]: content }, { mapping }, file);
  expect(times).toEqual([5, 10]);
  expect(series).toMatchObject({
    'web/spans': [0.2, 0],
    'web/span-errors': [0, 0],
    'web/duration-90': [3, NaN],
    'web/self-time': [1, NaN],
    'db/spans': [0.4, 0],
    'db/span-errors': [0.2, 0],
    'db/duration-50': [1.25, NaN],
    'mail/spans': [NaN, 0.2],
  });
  expect(recording.calls.map((c) => `${c.caller}>${c.callee}`)).toEqual(['web>db', 'web>mail']);
});

test('a duration of unknown unit is refused, and a file with only a header is passed over', async () => {
  await expect(read({ 'traces.csv': csv('service,start,duration', `a,${T},5`) })).rejects.toThrow(
    /unit of column "duration" is not known/,
  );
  const { notes } = await read({
    'metrics.csv': 'time,a_cpu\n1,1\n2,1',
    'traces.csv': rcaEval([]),
  });
  expect(notes).toEqual(['traces files with no records skipped']);
});

test('spans find their parents throughout a stream that is longer than what is held', () => {
  const [traces, lag] = [400_000, 20_000];
  const summariser = spanSummariser(5, expect.unreachable);
  const add = (trace, service, spanId, parentId, durationSeconds) =>
    summariser.add({
      service,
      traceId: `${trace}`,
      spanId,
      parentId,
      endSeconds: T,
      durationSeconds,
    });
  for (let i = 0; i < traces + lag; i++) {
    if (i < traces) add(i, 'db', 'b', 'a', (1 + (i % 100)) / 1000);
    if (i >= lag) add(i - lag, 'web', 'a', '', 1);
  }
  const { values } = summariser.finish();
  const [web, db] = ['web', 'db'].map((service) => values.get(service).get(T / 5));
  expect([web[0], web[4]]).toEqual([traces / 5, 1 - 0.0505]);
  expect(db[3] / 0.09).toBeCloseTo(1, 1);
});

test('says when a long export is so ordered that parents are out of reach', () => {
  const notes: string[] = [];
  const summariser = spanSummariser(5, (text) => notes.push(text));
  const span = { service: 'db', spanId: 'b', parentId: 'a', endSeconds: T, durationSeconds: 1 };
  for (let trace = 0; trace < 610_000; trace++) summariser.add({ ...span, traceId: `${trace}` });
  summariser.finish();
  expect(notes).toEqual([
    expect.stringMatching(/^610000 of 610000 spans have no parent .* sort the export/),
  ]);
});

test('a time with thousands separators settles those of a duration', async () => {
  const { series } = await read({
    'traces.csv': 'service;start;duration_ms\na;1.693.068.300;1.500',
  });
  expect(series['a/duration-50']).toEqual([1.5]);
});
