// The OpenTelemetry SDK, set up as in any service. It knows nothing of Forewarn: the exporters take
// their address and token from OTEL_EXPORTER_OTLP_ENDPOINT and OTEL_EXPORTER_OTLP_HEADERS.
import { randomUUID } from 'node:crypto';
import { createRequire } from 'node:module';
import { diag, DiagConsoleLogger, DiagLogLevel } from '@opentelemetry/api';
import type { Logger } from '@opentelemetry/api-logs';
import { HttpInstrumentation } from '@opentelemetry/instrumentation-http';
import { resourceFromAttributes } from '@opentelemetry/resources';
import { LoggerProvider } from '@opentelemetry/sdk-logs';
import { MeterProvider } from '@opentelemetry/sdk-metrics';
import { NodeTracerProvider } from '@opentelemetry/sdk-trace-node';
import { startExporters } from './exporters.ts';
import type { Pool } from './pool.ts';
import { MEMORY_LIMIT_BYTES } from './shop.ts';

/** Traces and times this process's HTTP, reports its resources, and returns its logger. */
export async function instrument(service: string, pool: Pool): Promise<Logger> {
  diag.setLogger(new DiagConsoleLogger(), DiagLogLevel.WARN);
  const resource = resourceFromAttributes({
    'service.name': service,
    'service.instance.id': randomUUID(),
  });
  const destinations = await startExporters(service);

  const spanProcessors = destinations.map(({ spans }) => spans);
  new NodeTracerProvider({ resource, spanProcessors }).register();

  const readers = destinations.map(({ metrics }) => metrics);
  const meters = new MeterProvider({ resource, readers });
  const meter = meters.getMeter('testbed');
  meter.createObservableCounter('process.cpu.time', { unit: 's' }).addCallback((result) => {
    const { user, system } = process.cpuUsage();
    result.observe((user + system) / 1e6);
  });
  meter
    .createObservableUpDownCounter('process.memory.usage', { unit: 'By' })
    .addCallback((result) => result.observe(process.memoryUsage.rss()));
  meter
    .createObservableUpDownCounter('mem.limit', { unit: 'By' })
    .addCallback((result) => result.observe(MEMORY_LIMIT_BYTES));
  meter
    .createObservableUpDownCounter('db.client.connection.count', { unit: '{connection}' })
    .addCallback((result) => result.observe(pool.used, { 'db.client.connection.state': 'used' }));

  new HttpInstrumentation({
    ignoreIncomingRequestHook: ({ url }) => url === '/metrics',
  }).setMeterProvider(meters);
  // The instrumentation patches the module when it is required, which an import does not do.
  createRequire(import.meta.url)('node:http');

  const processors = destinations.map(({ logs }) => logs);
  return new LoggerProvider({ resource, processors }).getLogger('testbed');
}
