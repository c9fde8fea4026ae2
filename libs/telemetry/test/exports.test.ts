// What other tools write: each holds the same few records, and must give the same series.
import { gzipSync } from 'node:zlib';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { describe, expect, test } from 'vitest';
import { csv, jsonLines, nanoseconds, otlp, read, T } from './reading.ts';

const iso = (t) => new Date((T + t) * 1000).toISOString();
const POD = 'web-5f55b6cf68-qmx8k';

describe('logs', () => {
  const lines = [
    [1, 'INFO served'],
    [2, 'WARN slow'],
    [10, 'ERROR threw'],
  ];
  const text = (line) => `${lines.map(([t, message]) => line(t, message)).join('\n')}\n`;
  const nano = (t) => iso(t).replace('Z', '000000Z');
  const values = lines.map(([t, message]) => [nanoseconds(t), message]).toReversed();
  const loki = (...result) =>
    JSON.stringify({
      status: 'success',
      data: { resultType: 'streams', result, stats: { summary: { execTime: 1 } } },
    });
  const trace = ['\tat Main.run(Main.java:1)', 'Caused by: java.io.IOException', ''];

  test.each(
    Object.entries({
      "Loki's reply": { 'logs.json': loki({ stream: { app: 'web' }, values }) },
      "Loki's reply under any name, with levels as labels": {
        'query.json': loki(
          ...lines.map(([t, message]) => ({
            stream: { service_name: 'web' },
            values: [
              [
                nanoseconds(t),
                'x',
                { structuredMetadata: { detected_level: message.split(' ')[0] } },
              ],
            ],
          })),
        ),
      },
      "Loki's push": {
        'logs.json': JSON.stringify({ streams: [{ stream: { pod: POD }, values }] }),
      },
      "logcli's JSON": {
        'logs.jsonl': text((t, line) =>
          JSON.stringify({ labels: { app: 'web' }, line, timestamp: nano(t) }),
        ),
      },
      "logcli's JSON without the common labels": {
        'logs/web.jsonl': text((t, line) =>
          JSON.stringify({ labels: {}, line, timestamp: nano(t) }),
        ),
      },
      "logcli's text": { 'logs.txt': text((t, line) => `${iso(t)} {app="web", zone="a"} ${line}`) },
      "Grafana's JSON": {
        'Explore-logs-2023-08-26 18_00_00.json': JSON.stringify(
          values.map(([timestamp, line]) => ({ line, timestamp, fields: { app: 'web' } })),
        ),
      },
      "Grafana's text": {
        'Explore-logs-2023-08-26 18_00_00.txt': `Common labels: {"app":"web","zone":"a"}\nLine limit: 1000\n\n${text((t, line) => `${(T + t) * 1000}\t${iso(t)}\t${line}`)}`,
      },
      "Grafana's CSV": {
        'Logs-A-data-2023-08-26 18_00_00.csv': `"Time","Line","tsNs","app"\n${text((t, line) => `2023-08-26 18:45:00,${line},${nanoseconds(t)},web`)}`,
      },
      'kubectl with prefixes, and a stack trace': {
        'logs.txt':
          text((t, line) => `[pod/${POD}/app] ${nano(t)} ${line}`) +
          trace.map((line) => `[pod/${POD}/app] ${nano(10)} ${line}\n`).join(''),
      },
      'kubectl with prefixes, under any name, from PowerShell': {
        'dump.txt': Buffer.from(
          `\uFEFF${text((t, line) => `[pod/web-0/app] ${nano(t)} ${line}\r`)}`,
          'utf16le',
        ),
      },
      'kubectl without prefixes': { [`logs/${POD}.log`]: text((t, line) => `${nano(t)} ${line}`) },
      "kubectl with only the program's own times": {
        'logs.log': text(
          (t, line) => `[pod/${POD}/app] {"time":${(T + t) * 1000},"msg":"${line}"}`,
        ),
      },
      "a program's own file": {
        'logs/web.txt': `${text((t, line) => `[${iso(t).replace('T', ' ').slice(0, -1)}] ${line}`)}ValueError: x\n${trace.join('\n')}`,
      },
      "a node's file, with a split line": {
        [`logs/${POD}_shop_app-${'a'.repeat(64)}.log`]: text(
          (t, line) => `${nano(t)} stdout P ${line}\n${nano(t)} stdout F ERROR is in its payload`,
        ),
      },
      "Docker's file": {
        'logs/web.log': text((t, log) => JSON.stringify({ log, stream: 'stdout', time: nano(t) })),
      },
      'rotated files': {
        'logs.log.1.gz': gzipSync(`[pod/${POD}/app] ${nano(1)} INFO served\n`),
        'logs.log': `[pod/${POD}/app] ${nano(2)} WARN slow\n[pod/${POD}/app] ${nano(10)} ERROR x`,
      },
    }),
  )('%s', async (_, files) => {
    expect((await read(files)).series).toEqual({
      'web/log-lines': [0.4, 0.2],
      'web/log-warnings': [0.2, 0],
      'web/log-errors': [0, 0.2],
    });
  });

  test.each([
    [`[pod/${POD}/app] served\n`, /logs.txt skipped: its lines have no times.*--timestamps/],
    [`${iso(1)} served\n`, /logs.txt name no service.*--prefix/],
  ])('%j is told what it lacks, and only that', async (content, lack) => {
    const { message } = await read({ 'logs.txt': content }).catch((error) => error);
    expect(message).toMatch(lack);
    expect(message).not.toMatch(/metrics.csv/);
  });
});

describe('traces', () => {
  /** web serves for 3 s, of which it waits 2 s for db, which itself works for 0.5 s of 1 s. */
  const spans = [
    { id: '01', service: 'web', kind: 'SERVER', start: 1, end: 4 },
    { id: '02', parent: '01', service: 'web', kind: 'CLIENT', start: 1.5, end: 3.5 },
    { id: '03', parent: '02', service: 'db', kind: 'SERVER', start: 2, end: 3, failed: true },
    { id: '04', parent: '03', service: 'db', kind: 'INTERNAL', start: 2, end: 2.5 },
  ];
  const resourceSpans = spans.flatMap(
    (s) =>
      otlp('Spans', s.service, [
        {
          traceId: 'ab'.repeat(16),
          spanId: s.id.repeat(8),
          parentSpanId: s.parent?.repeat(8),
          kind: `SPAN_KIND_${s.kind}`,
          startTimeUnixNano: nanoseconds(s.start),
          endTimeUnixNano: nanoseconds(s.end),
          status: s.failed ? { code: 'STATUS_CODE_ERROR' } : {},
        },
      ]).resourceSpans,
  );
  const zipkin = spans.map((s) => ({
    traceId: 'ab'.repeat(s.service === 'db' ? 8 : 16),
    id: s.id,
    parentId: s.parent,
    kind: s.kind === 'INTERNAL' ? undefined : s.kind,
    timestamp: (T + s.start) * 1e6,
    duration: (s.end - s.start) * 1e6,
    localEndpoint: { serviceName: s.service },
    tags: s.failed ? { error: '' } : {},
  }));
  const [root, client, server, step] = zipkin;
  const shared = [
    { ...step, parentId: '02' },
    { ...server, id: '02', parentId: '01', shared: true },
    client,
    root,
  ];

  test.each(
    Object.entries({
      Tempo: { batches: resourceSpans },
      "Tempo's v2 API": { trace: { resourceSpans }, metrics: { inspected: { bytes: 1 } } },
      "Jaeger's v3 API": { result: { resourceSpans } },
      "Zipkin's spans": zipkin,
      "Zipkin's traces": [zipkin],
      "Zipkin's shared spans": [shared],
    }),
  )('%s', async (_, document) => {
    const { series, recording, notes } = await read({
      'download.json': JSON.stringify(document, null, 1),
    });
    expect(series).toEqual({
      'web/spans': [0.4],
      'web/span-errors': [0],
      'web/duration-50': [3],
      'web/duration-90': [3],
      'web/self-time': [1],
      'db/spans': [0.4],
      'db/span-errors': [0.2],
      'db/duration-50': [1],
      'db/duration-90': [1],
      'db/self-time': [0.5],
    });
    expect(recording.calls).toMatchObject([{ caller: 'web', callee: 'db' }]);
    expect(notes).toEqual([]);
  });

  test.each([
    ['MICROS', 1n],
    ['NANOS', 1000n],
  ])('Parquet times in %s keep their microseconds', async (unit, perMicrosecond) => {
    const times = { start: 100n, end: 350n };
    const bytes = parquetWriteBuffer({
      columnData: [
        { name: 'service', data: ['web'] },
        ...Object.entries(times).map(([name, micros]) => ({
          name,
          data: [(BigInt(T) * 1_000_000n + micros) * perMicrosecond],
        })),
      ],
      schema: [
        { name: 'root', num_children: 3 },
        {
          name: 'service',
          type: 'BYTE_ARRAY',
          converted_type: 'UTF8',
          repetition_type: 'REQUIRED',
        },
        ...Object.keys(times).map((name) => ({
          name,
          type: 'INT64',
          repetition_type: 'REQUIRED',
          logical_type: { type: 'TIMESTAMP', isAdjustedToUTC: true, unit },
        })),
      ],
    });
    const { series } = await read({ 'traces.parquet': new Uint8Array(bytes) });
    expect(series['web/duration-50']).toEqual([0.00025]);
  });
});

describe("a Collector's file", () => {
  const cpu = (t) =>
    otlp('Metrics', 'web', [
      { name: 'cpu', gauge: { dataPoints: [{ timeUnixNano: nanoseconds(t), asDouble: t }] } },
    ]);
  const log = (t, stringValue = 'served') =>
    otlp('Logs', 'web', [{ timeUnixNano: nanoseconds(t), body: { stringValue } }]);
  const span = otlp('Spans', 'web', [
    { spanId: '01', startTimeUnixNano: nanoseconds(8), endTimeUnixNano: nanoseconds(9) },
  ]);
  const records = [log(1, 'long '.repeat(300_000)), cpu(5), cpu(10), span];

  test.each(
    Object.entries({
      'named for one signal': { 'logs.jsonl': jsonLines(...records) },
      'under any name': { 'otel.out': jsonLines(...records) },
      'in the folder of one signal': { 'traces/all.json': jsonLines(...records) },
      rotated: {
        'data-2023-08-26T16-45-06.000.json.gz': gzipSync(jsonLines(log(1), cpu(5))),
        'data.json': jsonLines(cpu(10), span),
      },
      'beside other metrics': {
        'metrics.csv': csv('time,db_cpu', [T + 5, 1], [T + 10, 1]),
        'data.json': jsonLines(log(1), cpu(5), cpu(10), span),
      },
    }),
  )('%s gives every signal, wherever it first appears', async (_, files) => {
    const { series, notes } = await read(files);
    expect(series).toMatchObject({
      'web/cpu': [5, 10],
      'web/log-lines': [0.2, 0],
      'web/spans': [NaN, 0.2],
    });
    expect(notes).toEqual([]);
  });

  test('that is cut at both ends gives its whole lines', async () => {
    const whole = jsonLines(...[0, 5, 10, 15, 20].map(cpu));
    const { series, notes } = await read({ 'otel.out': whole.slice(30, -60) });
    expect(series).toEqual({ 'web/cpu': [5, 10, 15] });
    expect(notes).toEqual([expect.stringMatching(/^otel.out, line 1: 2 records .*cut short/)]);
  });
});
