// The part of receiving a request that takes time, which a thread runs.
import { createHash } from 'node:crypto';
import { gunzipSync } from 'node:zlib';
import { InputError, TooLargeError, type Modality } from '@forewarn/contracts';
import {
  batchWriter,
  decodeOtlpRequest,
  formatTime,
  type OtlpEncoding,
  type Refusal,
} from '@forewarn/telemetry';
import { packContent } from './content.ts';
import { NAME_LIMITS, type NameLimits } from './name-limits.ts';

export const MAX_BODY_BYTES = 16 * 2 ** 20;
export const MAX_FUTURE_SECONDS = 300;

export interface OtlpRequest {
  modality: Modality;
  encoding: OtlpEncoding;
  gzipped: boolean;
}

export interface Order extends OtlpRequest {
  monitor: string;
  body: Uint8Array;
  settledSeconds: number | null;
}

export interface Reduced {
  key: string;
  content: Uint8Array;
  rejected: number;
  /** Why they were. */
  message: string;
}

export const tooLarge = (): TooLargeError =>
  new TooLargeError(
    `the body is over ${MAX_BODY_BYTES / 2 ** 20} MiB, packed or unpacked. Send smaller batches.`,
  );

function unpack({ body, gzipped }: Order): Buffer {
  if (!gzipped) return Buffer.from(body.buffer, body.byteOffset, body.byteLength);
  try {
    return gunzipSync(body, { maxOutputLength: MAX_BODY_BYTES });
  } catch (error) {
    if (error instanceof RangeError) throw tooLarge();
    throw new InputError(`the body is not whole gzip (${(error as Error).message}).`);
  }
}

function explain(refused: Record<Refusal, number>, settledSeconds: number | null): string {
  const { services, metrics, series } = NAME_LIMITS;
  const reasons: Record<Refusal, string> = {
    late: `are late: the monitor's steps up to ${formatTime(settledSeconds ?? 0)} are final`,
    future: `are over ${MAX_FUTURE_SECONDS} s in the future: check the sender's clock`,
    invalid: 'are malformed, or have no service.name or no valid time',
    overLimit: `have a name that is too long, or new beyond the limit of ${services} services, ${metrics} metrics and ${series} series`,
  };
  return (Object.keys(reasons) as Refusal[])
    .flatMap((why) => (refused[why] ? `${refused[why]} ${reasons[why]}` : []))
    .join('; ');
}

export function reduceRequest(order: Order, limits: NameLimits, nowSeconds: number): Reduced {
  const { modality, encoding, settledSeconds } = order;
  const body = unpack(order);
  const { sink, finish } = batchWriter(modality, {
    afterSeconds: settledSeconds ?? 0,
    untilSeconds: nowSeconds + MAX_FUTURE_SECONDS,
    admits: limits.admits,
  });
  limits.allOrNone(() => decodeOtlpRequest(body, modality, encoding, sink));
  const content = finish();
  return {
    key: createHash('sha256').update(modality).update(body).digest('base64url'),
    content: packContent(content),
    rejected: Object.values(content.refused).reduce((a, b) => a + b),
    message: explain(content.refused, settledSeconds),
  };
}
