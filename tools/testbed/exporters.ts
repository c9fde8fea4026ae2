// Where the shop's telemetry goes, and how often.
import { OTLPLogExporter } from '@opentelemetry/exporter-logs-otlp-proto';
import { OTLPMetricExporter } from '@opentelemetry/exporter-metrics-otlp-proto';
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-proto';
import { BatchLogRecordProcessor } from '@opentelemetry/sdk-logs';
import { PeriodicExportingMetricReader } from '@opentelemetry/sdk-metrics';
import { BatchSpanProcessor } from '@opentelemetry/sdk-trace-node';
import type { ServiceName } from './shop.ts';

const EXPORT_EVERY_MS = 1000;

/**
 * Given as JSON in TESTBED_DEFAULTS, it leaves the SDK at its default settings, and adds prom-client.
 * `grpc` and `http` are each the OTEL_EXPORTER_OTLP_ variables for one destination.
 */
export interface DefaultsSetUp {
  grpc: NodeJS.ProcessEnv;
  http: NodeJS.ProcessEnv;
  metricsPorts: Record<ServiceName, number>;
}

export interface Destination {
  spans: BatchSpanProcessor;
  metrics: PeriodicExportingMetricReader;
  logs: BatchLogRecordProcessor;
}

function overHttp(everyMs?: number): Destination {
  const batching = everyMs ? { scheduledDelayMillis: everyMs } : {};
  return {
    spans: new BatchSpanProcessor(new OTLPTraceExporter(), batching),
    metrics: new PeriodicExportingMetricReader({
      exporter: new OTLPMetricExporter(),
      ...(everyMs && { exportIntervalMillis: everyMs }),
    }),
    logs: new BatchLogRecordProcessor({ exporter: new OTLPLogExporter(), ...batching }),
  };
}

/** Loaded only here, since gRPC adds to every process's start and memory. */
async function overGrpc(): Promise<Destination> {
  const spans = await import('@opentelemetry/exporter-trace-otlp-grpc');
  const metrics = await import('@opentelemetry/exporter-metrics-otlp-grpc');
  const logs = await import('@opentelemetry/exporter-logs-otlp-grpc');
  return {
    spans: new BatchSpanProcessor(new spans.OTLPTraceExporter()),
    metrics: new PeriodicExportingMetricReader({ exporter: new metrics.OTLPMetricExporter() }),
    logs: new BatchLogRecordProcessor({ exporter: new logs.OTLPLogExporter() }),
  };
}

export async function startExporters(service: string): Promise<Destination[]> {
  if (!process.env.TESTBED_DEFAULTS) return [overHttp(EXPORT_EVERY_MS)];
  const { grpc, http, metricsPorts }: DefaultsSetUp = JSON.parse(process.env.TESTBED_DEFAULTS);
  (await import('./prom-client.ts')).serveMetrics(metricsPorts[service as ServiceName]);
  // An exporter reads its variables when it is made.
  Object.assign(process.env, http);
  const first = overHttp();
  Object.assign(process.env, grpc);
  return [first, await overGrpc()];
}
