// The OTLP/gRPC receiver. Its three calls are unary, so each request is one message after five bytes
// of framing. That is read here as it comes, and not by a gRPC library, so that the token is checked
// before any of it is held, and the receiver's limits on memory and unpacking apply as over HTTP.
import type { IncomingHttpHeaders, ServerHttp2Stream } from 'node:http2';
import {
  DEFAULT_MONITOR,
  InputError,
  nameSchema,
  parseInput,
  type Modality,
} from '@forewarn/contracts';
import type { Receiver } from '@forewarn/live';
import { encodeOtlpReply } from '@forewarn/telemetry';
import { authoriseBearer } from './auth.ts';
import { refusalOf } from './otlp.ts';
import { HttpError } from './problems.ts';
import type { RateLimit } from './rate-limit.ts';
import type { Services } from './route.ts';

export type GrpcHandler = (stream: ServerHttp2Stream, headers: IncomingHttpHeaders) => void;

/** Whether the message is packed, in one byte, and its length, in four. */
const PREFIX_BYTES = 5;
const MAX_MESSAGE_CHARACTERS = 500;
const MODALITY_BY_PATH = new Map<string | undefined, Modality>([
  ['/opentelemetry.proto.collector.metrics.v1.MetricsService/Export', 'metrics'],
  ['/opentelemetry.proto.collector.logs.v1.LogsService/Export', 'logs'],
  ['/opentelemetry.proto.collector.trace.v1.TraceService/Export', 'traces'],
]);
/** Exporters try again after UNAVAILABLE, and drop their data after any of the others. */
const UNAVAILABLE = 14;
const CODE_BY_STATUS: Record<number, number> = {
  400: 3, // INVALID_ARGUMENT
  401: 16, // UNAUTHENTICATED
  403: 7, // PERMISSION_DENIED
  404: 5, // NOT_FOUND
  409: 9, // FAILED_PRECONDITION
  413: 8, // RESOURCE_EXHAUSTED
  415: 12, // UNIMPLEMENTED
};
const REPLY_HEADERS = {
  ':status': 200,
  'content-type': 'application/grpc',
  'grpc-accept-encoding': 'gzip',
};

/** Ends a call with the gRPC status that stands for one of HTTP's. */
export function refuseGrpc(stream: ServerHttp2Stream, status: number, message: string): void {
  if (stream.destroyed || stream.closed) return;
  // Through UTF-8, since half of a character cannot be percent-encoded.
  const text = Buffer.from(message.slice(0, MAX_MESSAGE_CHARACTERS)).toString();
  const outcome = {
    'grpc-status': CODE_BY_STATUS[status] ?? UNAVAILABLE,
    'grpc-message': encodeURI(text).replaceAll('%20', ' '),
  };
  stream.respond({ ...REPLY_HEADERS, ...outcome }, { endStream: true });
  stream.resume();
}

async function readMessage(
  stream: ServerHttp2Stream,
): Promise<{ isPacked: boolean; chunks: AsyncIterable<Uint8Array> }> {
  // The stream must outlive a refusal, which is sent on it.
  const source: AsyncIterableIterator<Buffer> = stream.iterator({ destroyOnReturn: false });
  const malformed = new InputError('the request should be one whole gRPC message.');
  let head = Buffer.alloc(0);
  while (head.length < PREFIX_BYTES) {
    const { done, value } = await source.next();
    if (done) throw malformed;
    head = Buffer.concat([head, value]);
  }
  async function* chunks(): AsyncGenerator<Uint8Array> {
    let left = head.readUInt32BE(1) - (head.length - PREFIX_BYTES);
    yield head.subarray(PREFIX_BYTES);
    for await (const chunk of source) {
      left -= chunk.length;
      yield chunk;
    }
    if (left !== 0) throw malformed;
  }
  return { isPacked: head[0] === 1, chunks: chunks() };
}

export function otlpGrpc({ db, log }: Services, receiver: Receiver, limit: RateLimit): GrpcHandler {
  async function receive(stream: ServerHttp2Stream, headers: IncomingHttpHeaders): Promise<void> {
    const modality = MODALITY_BY_PATH.get(headers[':path']);
    if (!modality || !headers['content-type']?.startsWith('application/grpc'))
      throw new HttpError(415, "only OTLP's three Export calls are served over HTTP/2.");
    await limit((await authoriseBearer(db, headers.authorization, 'ingest')).name);
    const named = headers['forewarn-monitor'] ?? DEFAULT_MONITOR;
    const monitor = parseInput(nameSchema, named, 'the header forewarn-monitor');
    const { isPacked, chunks } = await readMessage(stream);
    if (isPacked && headers['grpc-encoding'] !== 'gzip')
      throw new HttpError(415, 'the compression should be gzip, or none.');
    const request = { modality, encoding: 'protobuf', gzipped: isPacked } as const;
    const { rejected, message } = await receiver.receive(monitor, request, chunks);

    if (stream.destroyed) return;
    const reply = encodeOtlpReply(modality, 'protobuf', rejected, message);
    const prefix = Buffer.alloc(PREFIX_BYTES);
    prefix.writeUInt32BE(reply.length, 1);
    stream.respond(REPLY_HEADERS, { waitForTrailers: true });
    stream.once('wantTrailers', () => stream.sendTrailers({ 'grpc-status': 0 }));
    stream.end(Buffer.concat([prefix, reply]));
  }

  return (stream, headers) =>
    void receive(stream, headers).catch((error: Error) => {
      if (stream.destroyed) return;
      const { status, message } = refusalOf(error);
      if (status === 503) log.error(error, `${headers[':path']} failed`);
      // A reader that stopped early would keep the rest of the request from being discarded.
      stream.removeAllListeners('readable');
      refuseGrpc(stream, status, message);
    });
}
