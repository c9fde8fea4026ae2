// As much of Prometheus's remote write as it takes to store a native histogram with one bucket.
import protobuf from 'protobufjs';

const WriteRequest = protobuf
  .parse(
    `syntax = "proto2";
    message WriteRequest { repeated Series series = 1; }
    message Series { repeated Label labels = 1; repeated Histogram histograms = 4; }
    message Label { optional string name = 1; optional string value = 2; }
    message Span { optional sint32 offset = 1; optional uint32 length = 2; }
    message Histogram {
      optional uint64 count = 1; optional double sum = 3; optional uint64 zeroCount = 6;
      repeated Span spans = 11; repeated sint64 deltas = 12; optional int64 timestamp = 15;
    }`,
  )
  .root.lookupType('WriteRequest');

export interface NativeHistogram {
  labels: Record<string, string>;
  /** In schema 0, bucket `i` holds the values above 2^(i-1) and up to 2^i. */
  points: { seconds: number; bucket: number; count: number }[];
}

export function remoteWriteBody(all: NativeHistogram[]): Buffer {
  const series = all.map(({ labels, points }) => ({
    labels: Object.keys(labels)
      .toSorted()
      .map((name) => ({ name, value: labels[name] })),
    histograms: points.map(({ seconds, bucket, count }) => ({
      count,
      sum: count * 2 ** bucket,
      zeroCount: 0,
      spans: [{ offset: bucket, length: 1 }],
      deltas: [count],
      timestamp: 1000 * seconds,
    })),
  }));
  const bytes = WriteRequest.encode({ series }).finish();
  // Snappy with no compression: the length, then one literal whose own length takes four bytes.
  const literal = Buffer.from([63 << 2, 0, 0, 0, 0]);
  literal.writeUInt32LE(bytes.length - 1, 1);
  return Buffer.concat([protobuf.Writer.create().uint32(bytes.length).finish(), literal, bytes]);
}
