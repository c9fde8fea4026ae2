// What the collectors of a large system would send: made-up spans and gauges, in the OpenTelemetry
// SDK's own protobuf, with the attributes that real ones carry.
import { SpanKind, ValueType, type HrTime } from '@opentelemetry/api';
import {
  ProtobufMetricsSerializer,
  ProtobufTraceSerializer,
} from '@opentelemetry/otlp-transformer';
import { resourceFromAttributes, type Resource } from '@opentelemetry/resources';
import { AggregationTemporality, DataPointType } from '@opentelemetry/sdk-metrics';
import type { ReadableSpan } from '@opentelemetry/sdk-trace-node';
import { range } from 'd3-array';

export const COLLECTORS = 10;
const SCOPE = { name: 'fleet' };
const SPAN_ATTRIBUTES = {
  'http.request.method': 'GET',
  'http.route': '/orders/:id',
  'http.response.status_code': 200,
  'url.scheme': 'http',
  'network.protocol.version': '1.1',
};

export interface Export {
  signal: 'metrics' | 'traces';
  body: Uint8Array;
  records: number;
}

export interface FleetPlan {
  services: string[];
  calls: { caller: string; callee: string }[];
  kinds: string[];
  /** Spans and points a second, about half of each. */
  rate: number;
}

export interface Fleet {
  pointsPerSecond: number;
  spansPerSecond: number;
  /** One collector's export of the second that ends at a Unix time. */
  metrics(collector: number, second: number): Export;
  traces(collector: number, second: number): Export;
}

const hrTime = (second: number, offsetSeconds: number): HrTime => [
  second,
  Math.round(offsetSeconds * 1e9),
];
const hex = (...numbers: number[]): string =>
  numbers.map((n) => n.toString(16).padStart(8, '0')).join('');

/** Requests for several resources join end to end, as protobuf's repeated fields do. */
export function gauges(
  resource: Resource,
  names: string[],
  pods: number,
  second: number,
): Uint8Array {
  const time = hrTime(second, 0);
  const metrics = names.map((name) => ({
    descriptor: { name, description: '', unit: '', valueType: ValueType.DOUBLE },
    aggregationTemporality: AggregationTemporality.CUMULATIVE,
    dataPointType: DataPointType.GAUGE as const,
    dataPoints: range(pods).map((pod) => ({
      attributes: { 'service.instance.id': `pod-${pod}` },
      startTime: time,
      endTime: time,
      value: name === 'error' ? 0 : 1 + Math.random() / 10,
    })),
  }));
  return ProtobufMetricsSerializer.serializeRequest({
    resource,
    scopeMetrics: [{ scope: SCOPE, metrics }],
  })!;
}

export function createFleet({ services, calls, kinds, rate }: FleetPlan): Fleet {
  const pods = Math.max(1, Math.round(rate / 2 / services.length / kinds.length));
  const pointsPerSecond = services.length * kinds.length * pods;
  const spansEach = Math.max(1, Math.ceil((rate - pointsPerSecond) / services.length));
  const callerOf = new Map(calls.map(({ caller, callee }) => [callee, caller]));
  const depthOf = (name: string): number =>
    callerOf.has(name) ? 1 + depthOf(callerOf.get(name)!) : 0;
  const members = services.map((name, index) => ({
    index,
    depth: depthOf(name),
    caller: services.indexOf(callerOf.get(name)!),
    resource: resourceFromAttributes({ 'service.name': name, 'k8s.namespace.name': 'shop' }),
  }));
  // A span's parent is usually with another collector, and so comes in another request.
  const shares = range(COLLECTORS).map((c) =>
    members.filter(({ index }) => index % COLLECTORS === c),
  );

  function span(
    { index, depth, caller, resource }: (typeof members)[number],
    second: number,
    n: number,
  ): ReadableSpan {
    const context = (service: number): object => ({
      traceId: hex(second, n, 0, 1),
      spanId: hex(service + 1, n),
      traceFlags: 1,
    });
    const startSeconds = (0.8 * n) / spansEach + 0.01 * depth;
    return {
      name: 'GET /orders/:id',
      kind: SpanKind.SERVER,
      spanContext: () => context(index),
      parentSpanContext: caller < 0 ? undefined : context(caller),
      startTime: hrTime(second - 1, startSeconds),
      endTime: hrTime(second - 1, startSeconds + 0.15 - 0.02 * depth + 0.005 * Math.random()),
      status: { code: 0 },
      attributes: SPAN_ATTRIBUTES,
      events: [],
      links: [],
      resource,
      instrumentationScope: SCOPE,
    } as unknown as ReadableSpan;
  }

  return {
    pointsPerSecond,
    spansPerSecond: services.length * spansEach,
    metrics: (collector, second) => ({
      signal: 'metrics',
      body: Buffer.concat(
        shares[collector]!.map(({ resource }) => gauges(resource, kinds, pods, second)),
      ),
      records: shares[collector]!.length * kinds.length * pods,
    }),
    traces(collector, second) {
      const spans = shares[collector]!.flatMap((member) =>
        range(spansEach).map((n) => span(member, second, n)),
      );
      return {
        signal: 'traces',
        body: ProtobufTraceSerializer.serializeRequest(spans)!,
        records: spans.length,
      };
    },
  };
}
