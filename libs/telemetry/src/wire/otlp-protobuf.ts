// The fields of OTLP 1.x that Forewarn reads or answers with. A decoder skips the rest, such as a
// span's attributes and events, which are most of a request.
import type { Modality } from '@forewarn/contracts';
import protobuf, { type Root, type Type } from 'protobufjs';

const SCHEMA = `
edition = "2023";
// A byte that is not UTF-8 becomes U+FFFD, where it would otherwise cost the whole request.
option features.utf8_validation = NONE;

message AnyValue {
  oneof value {
    string string_value = 1; bool bool_value = 2; int64 int_value = 3; double double_value = 4;
    ArrayValue array_value = 5; KeyValueList kvlist_value = 6;
  }
}
message ArrayValue { repeated AnyValue values = 1; }
message KeyValueList { repeated KeyValue values = 1; }
message KeyValue { string key = 1; AnyValue value = 2; }
message Resource { repeated KeyValue attributes = 1; }

message metricsRequest { repeated ResourceMetrics resource_metrics = 1; }
message ResourceMetrics { Resource resource = 1; repeated ScopeMetrics scope_metrics = 2; }
message Scope { string name = 1; string version = 2; repeated KeyValue attributes = 3; }
message ScopeMetrics { Scope scope = 1; repeated Metric metrics = 2; }
message Metric {
  string name = 1; string unit = 3; Sum gauge = 5; Sum sum = 7; Histogram histogram = 9;
  ExponentialHistogram exponential_histogram = 10; Summary summary = 11;
}
message Sum {
  repeated NumberPoint data_points = 1; int32 aggregation_temporality = 2; bool is_monotonic = 3;
}
message Histogram { repeated HistogramPoint data_points = 1; int32 aggregation_temporality = 2; }
message ExponentialHistogram {
  repeated ExponentialPoint data_points = 1; int32 aggregation_temporality = 2;
}
message Summary { repeated SummaryPoint data_points = 1; }
message NumberPoint {
  fixed64 start_time_unix_nano = 2; fixed64 time_unix_nano = 3;
  oneof value { double as_double = 4; sfixed64 as_int = 6; }
  repeated KeyValue attributes = 7; uint32 flags = 8;
}
message HistogramPoint {
  fixed64 start_time_unix_nano = 2; fixed64 time_unix_nano = 3; fixed64 count = 4; double sum = 5;
  repeated fixed64 bucket_counts = 6; repeated double explicit_bounds = 7;
  repeated KeyValue attributes = 9; uint32 flags = 10;
}
message ExponentialPoint {
  repeated KeyValue attributes = 1; fixed64 start_time_unix_nano = 2; fixed64 time_unix_nano = 3;
  fixed64 count = 4; sint32 scale = 6; fixed64 zero_count = 7; Buckets positive = 8;
  uint32 flags = 10;
}
message Buckets { sint32 offset = 1; repeated uint64 bucket_counts = 2; }
message SummaryPoint {
  fixed64 start_time_unix_nano = 2; fixed64 time_unix_nano = 3; fixed64 count = 4; double sum = 5;
  repeated Quantile quantile_values = 6; repeated KeyValue attributes = 7; uint32 flags = 8;
}
message Quantile { double quantile = 1; double value = 2; }

message logsRequest { repeated ResourceLogs resource_logs = 1; }
message ResourceLogs { Resource resource = 1; repeated ScopeLogs scope_logs = 2; }
message ScopeLogs { repeated LogRecord log_records = 2; }
message LogRecord {
  fixed64 time_unix_nano = 1; int32 severity_number = 2; string severity_text = 3;
  AnyValue body = 5; fixed64 observed_time_unix_nano = 11; string event_name = 12;
}

message tracesRequest { repeated ResourceSpans resource_spans = 1; }
message ResourceSpans { Resource resource = 1; repeated ScopeSpans scope_spans = 2; }
message ScopeSpans { repeated Span spans = 2; }
message Span {
  bytes trace_id = 1; bytes span_id = 2; bytes parent_span_id = 4; int32 kind = 6;
  fixed64 start_time_unix_nano = 7; fixed64 end_time_unix_nano = 8; SpanStatus status = 15;
}
message SpanStatus { int32 code = 3; }

message metricsResponse {
  message Partial { int64 rejected_data_points = 1; string error_message = 2; }
  Partial partial_success = 1;
}
message logsResponse {
  message Partial { int64 rejected_log_records = 1; string error_message = 2; }
  Partial partial_success = 1;
}
message tracesResponse {
  message Partial { int64 rejected_spans = 1; string error_message = 2; }
  Partial partial_success = 1;
}
message Status { string message = 2; }
`;

let root: Root | undefined;
const lookUpType = (name: string): Type => (root ??= protobuf.parse(SCHEMA).root).lookupType(name);

export const otlpMessage = (modality: Modality, part: 'Request' | 'Response'): Type =>
  lookUpType(modality + part);

/** google.rpc.Status, the body of a refusal. */
export const statusMessage = (): Type => lookUpType('Status');
