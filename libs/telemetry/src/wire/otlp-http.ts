// The bodies of OTLP/HTTP's requests and replies, in either encoding.
import { InputError, parseInput, TooLargeError, type Modality } from '@forewarn/contracts';
import type { Type } from 'protobufjs';
import type { Sink } from '../records.ts';
import { otlpMessage, statusMessage } from './otlp-protobuf.ts';
import { decodeOtlpResource, resourceSchema } from './otlp.ts';

export type OtlpEncoding = 'json' | 'protobuf';

/** Empty ones take two bytes each, so a body's size alone does not bound the work of reading it. */
const MAX_OBJECTS = 1_000_000;
const MAX_NESTING = 64;

const FIELDS = {
  metrics: { resources: 'resourceMetrics', rejected: 'rejectedDataPoints' },
  logs: { resources: 'resourceLogs', rejected: 'rejectedLogRecords' },
  traces: { resources: 'resourceSpans', rejected: 'rejectedSpans' },
} as const;

function requireModest(request: object): void {
  let objects = 0;
  function visit(value: object, depth: number): void {
    if (++objects > MAX_OBJECTS)
      throw new TooLargeError(`the body holds over ${MAX_OBJECTS} objects. Send smaller batches.`);
    if (depth > MAX_NESTING) throw new InputError(`the body is nested over ${MAX_NESTING} deep.`);
    for (const inner of Array.isArray(value) ? value : Object.values(value))
      if (typeof inner === 'object' && inner !== null && !Buffer.isBuffer(inner))
        visit(inner, depth + 1);
  }
  visit(request, 0);
}

function parse(body: Buffer, modality: Modality, encoding: OtlpEncoding): unknown {
  try {
    if (encoding === 'json') return JSON.parse(body.toString());
    const type = otlpMessage(modality, 'Request');
    return type.toObject(type.decode(body), { longs: Number });
  } catch (error) {
    throw new InputError(
      `the body is not OTLP ${modality} in ${encoding} (${(error as Error).message.slice(0, 100)}). Check its Content-Type and Content-Encoding.`,
    );
  }
}

export function decodeOtlpRequest(
  body: Buffer,
  modality: Modality,
  encoding: OtlpEncoding,
  sink: Sink,
): void {
  const request = parse(body, modality, encoding) as Record<string, unknown> | null;
  const field = FIELDS[modality].resources;
  const resources = request?.[field] ?? [];
  if (
    typeof request !== 'object' ||
    !request ||
    Array.isArray(request) ||
    !Array.isArray(resources)
  )
    throw new InputError(`the body should be an object with the list "${field}".`);
  for (const [other, { resources: name }] of Object.entries(FIELDS))
    if (other !== modality && request[name])
      throw new InputError(`the body holds ${other}. Send those to /v1/${other}.`);
  requireModest(resources);
  // A bad resource among good ones costs only itself. With no good one, the body is malformed.
  if (resources.length > 0 && !resources.some((item) => resourceSchema.safeParse(item).success))
    parseInput(resourceSchema, resources[0], `${field}[0]`);
  for (const item of resources) decodeOtlpResource(item, sink);
}

const encode = (type: Type, message: object, encoding: OtlpEncoding): Buffer =>
  encoding === 'json'
    ? Buffer.from(JSON.stringify(message))
    : Buffer.from(type.encode(type.fromObject(message)).finish());

export function encodeOtlpReply(
  modality: Modality,
  encoding: OtlpEncoding,
  rejected: number,
  errorMessage: string,
): Buffer {
  const partialSuccess = { [FIELDS[modality].rejected]: String(rejected), errorMessage };
  return encode(otlpMessage(modality, 'Response'), rejected ? { partialSuccess } : {}, encoding);
}

export const encodeOtlpRefusal = (encoding: OtlpEncoding, message: string): Buffer =>
  encode(statusMessage(), { message }, encoding);
