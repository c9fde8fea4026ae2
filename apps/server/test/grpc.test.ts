// OTLP over gRPC, from the OpenTelemetry SDK's own exporters, on the port that also serves the API.
import { once } from 'node:events';
import { connect } from 'node:http2';
import { connect as connectTcp } from 'node:net';
import { gzipSync } from 'node:zlib';
import { createApi } from '@forewarn/api';
import { createMonitor, ensureDefaultMonitor } from '@forewarn/live';
import { saveToken } from '@forewarn/store';
import { testDatabase } from '@forewarn/test/database.ts';
import { folderWith } from '@forewarn/test/folders.ts';
import { OTLPLogExporter } from '@opentelemetry/exporter-logs-otlp-grpc';
import { OTLPMetricExporter } from '@opentelemetry/exporter-metrics-otlp-grpc';
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-grpc';
import { resourceFromAttributes } from '@opentelemetry/resources';
import { BatchLogRecordProcessor, LoggerProvider } from '@opentelemetry/sdk-logs';
import { MeterProvider, PeriodicExportingMetricReader } from '@opentelemetry/sdk-metrics';
import { BatchSpanProcessor, NodeTracerProvider } from '@opentelemetry/sdk-trace-node';
import { pino } from 'pino';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { listen } from '../src/listen.ts';

const EXPORT = '/opentelemetry.proto.collector.trace.v1.TraceService/Export';
const { db } = await testDatabase();
let listener, services;

beforeAll(async () => {
  await saveToken(db, { name: 'sender', scopes: ['ingest'] }, 'ingest-secret');
  await saveToken(db, { name: 'reader', scopes: ['read'] }, 'read-secret');
  await ensureDefaultMonitor(db);
  await createMonitor(db, 'shop', {});
  services = { db, pipeline: {}, scratchDir: folderWith(), log: pino({ level: 'silent' }) };
  listener = await listen('127.0.0.1', 0);
  listener.serve(createApi(services));
});
afterAll(() => listener.close());

function framed(message, { isPacked = false, length = message.length } = {}) {
  const prefix = Buffer.from([Number(isPacked), 0, 0, 0, 0]);
  prefix.writeUInt32BE(length, 1);
  return Buffer.concat([prefix, message]);
}

/** Gives the call's status and message, as `CODE message`. */
async function call(body, headers = {}, url = listener.url) {
  const session = connect(url);
  const stream = session.request({
    ':method': 'POST',
    ':path': EXPORT,
    'content-type': 'application/grpc',
    authorization: 'Bearer ingest-secret',
    ...headers,
  });
  const trailers = new Promise((resolve) => stream.once('trailers', resolve));
  const [first] = await once(stream.end(body).resume(), 'response');
  const outcome = 'grpc-status' in first ? first : await trailers;
  session.destroy();
  return `${outcome['grpc-status']} ${decodeURI(outcome['grpc-message'] ?? '')}`;
}

test.each([
  ['none', 'default', ''],
  ['gzip', 'shop', ',forewarn-monitor=shop'],
])(
  "the SDK's three signals are stored when it is told so (compression %s)",
  async (compression, monitorName, more) => {
    vi.stubEnv('OTEL_EXPORTER_OTLP_ENDPOINT', listener.url);
    vi.stubEnv('OTEL_EXPORTER_OTLP_HEADERS', `Authorization=Bearer%20ingest-secret${more}`);
    vi.stubEnv('OTEL_EXPORTER_OTLP_COMPRESSION', compression);
    onTestFinished(() => void vi.unstubAllEnvs());
    const resource = resourceFromAttributes({ 'service.name': 'cart' });
    const spanProcessors = [new BatchSpanProcessor(new OTLPTraceExporter())];
    const readers = [new PeriodicExportingMetricReader({ exporter: new OTLPMetricExporter() })];
    const processors = [new BatchLogRecordProcessor({ exporter: new OTLPLogExporter() })];
    const traces = new NodeTracerProvider({ resource, spanProcessors });
    const metrics = new MeterProvider({ resource, readers });
    const logs = new LoggerProvider({ resource, processors });
    // More than HTTP/2 sends before it waits to be asked.
    traces.getTracer('test').startSpan('x'.repeat(200_000)).end();
    metrics.getMeter('test').createGauge('depth').record(3);
    logs.getLogger('test').emit({ body: 'hello' });
    await Promise.all([traces.shutdown(), metrics.shutdown(), logs.shutdown()]);
    expect(await db.telemetryBatch.count({ where: { monitorName } })).toBe(3);
  },
);

const EMPTY = framed(Buffer.alloc(0));
const HUGE = Buffer.alloc(17 * 2 ** 20);

test.each([
  [/^0 $/, EMPTY, {}],
  [/^16 no token was sent/, EMPTY, { authorization: undefined }],
  [/^7 token "reader" lacks the scope "ingest"/, EMPTY, { authorization: 'Bearer read-secret' }],
  [/^5 there is no monitor "nobody"/, EMPTY, { 'forewarn-monitor': 'nobody' }],
  [/^12 only OTLP's three/, EMPTY, { ':path': '/grpc.health.v1.Health/Check' }],
  [
    /^12 the compression should be gzip/,
    framed(EMPTY, { isPacked: true }),
    { 'grpc-encoding': 'zstd' },
  ],
  [/^3 the body is not OTLP traces/, framed(Buffer.from([10, 99])), {}],
  [/^3 the request should be one whole/, framed(Buffer.alloc(0), { length: 9 }), {}],
  [/^3 the request should be one whole/, Buffer.alloc(2), {}],
  [/^8 .*16 MiB/, framed(HUGE), {}],
  [/^8 .*16 MiB/, framed(gzipSync(HUGE), { isPacked: true }), { 'grpc-encoding': 'gzip' }],
])('a call is answered %s', async (expected, body, headers) => {
  expect(await call(body, headers)).toMatch(expected);
});

test('a long body over HTTP/1.1 arrives whole on the same port', async () => {
  const { status } = await fetch(`${listener.url}/v1/traces`, {
    method: 'POST',
    headers: { Authorization: 'Bearer ingest-secret', 'Content-Type': 'application/json' },
    body: JSON.stringify({ resourceSpans: [], unknown: Array(500_000).fill([1]) }),
  });
  expect(status).toBe(200);
});

test('a server that is starting or over its rate asks for the data again, and stops with connections open', async () => {
  const other = await listen('127.0.0.1', 0);
  expect(await call(EMPTY, {}, other.url)).toMatch(/^14 the server is starting/);
  other.serve(createApi({ ...services, requestsPerSecond: 0 }));
  expect(await call(EMPTY, {}, other.url)).toMatch(/^14 token "sender" is over the limit/);
  expect((await fetch(`${other.url}/healthz`)).status).toBe(200);

  const idle = [
    connect(other.url),
    connectTcp(Number(new URL(other.url).port), '127.0.0.1').resume(),
  ];
  await Promise.all(idle.map((each) => once(each, 'connect')));
  const closed = idle.map(
    (each) => new Promise((resolve) => each.on('error', () => {}).once('close', resolve)),
  );
  await other.close();
  await Promise.all(closed);
});
