import { gzipSync } from 'node:zlib';
import { InputError } from '@forewarn/contracts';
import { errorOfStatus, TransientError, withRetries } from '@forewarn/sources';
import { z } from 'zod';
import { encodeBatch, type OtlpBatch, type OtlpRequest } from './encode.ts';

const TIMEOUT_MS = 60_000;
/** About two minutes in all, which sits out a restart. A longer Retry-After is kept to. */
const RETRY_DELAYS_MS = [250, 500, 1000, 1000, 2000, 2000, 4000, 8000, 16_000, 30_000, 60_000];

const count = z.coerce.number().default(0);
const replySchema = z.object({
  partialSuccess: z
    .object({
      rejectedDataPoints: count,
      rejectedLogRecords: count,
      rejectedSpans: count,
      errorMessage: z.string().optional(),
    })
    .prefault({}),
  /** A refusal's cause, as OTLP and as RFC 9457 name it. */
  message: z.string().optional(),
  detail: z.string().optional(),
});

export interface OtlpEndpoint {
  /** What comes before `/v1/metrics`. */
  url: string;
  token: string;
}

/** Metric points, log lines and spans. */
export interface Delivery {
  accepted: number;
  rejected: number;
  /** The receiver's first reason for rejecting any. */
  reason?: string;
}

export interface OtlpSender {
  /** Resolves once the receiver has answered for all of it. */
  send(batch: Partial<OtlpBatch>): Promise<void>;
  /** Of all batches so far. */
  delivery: Delivery;
}

export function otlpSender({ url, token }: OtlpEndpoint): OtlpSender {
  const delivery: Delivery = { accepted: 0, rejected: 0 };
  const headers = {
    Authorization: `Bearer ${token}`,
    'Content-Type': 'application/json',
    'Content-Encoding': 'gzip',
  };
  let reached = false;

  async function post({ signal, body, records }: OtlpRequest): Promise<void> {
    const target = `${url}/v1/${signal}`;
    const init = { method: 'POST', headers, body: gzipSync(body, { level: 1 }) };
    let response: Response, text: string;
    try {
      response = await fetch(target, {
        ...init,
        redirect: 'error',
        signal: AbortSignal.timeout(TIMEOUT_MS),
      });
      text = await response.text();
    } catch (error) {
      const cause = ((error as Error).cause ?? error) as Error;
      // A receiver that has answered before may be restarting. One that never has is a wrong address.
      throw new (reached ? TransientError : InputError)(
        `cannot reach ${target} (${cause.message}).`,
      );
    }
    reached = true;
    const isJson = /json/.test(response.headers.get('Content-Type') ?? '');
    const reply = isJson ? replySchema.parse(JSON.parse(text)) : undefined;
    if (!response.ok || !reply)
      throw errorOfStatus(
        response.status,
        `${target} replied ${response.status}: ${reply?.message ?? reply?.detail ?? 'not as an OTLP receiver does.'}`,
        response.headers.get('Retry-After'),
      );
    const { rejectedDataPoints, rejectedLogRecords, rejectedSpans, errorMessage } =
      reply.partialSuccess;
    const rejected = rejectedDataPoints + rejectedLogRecords + rejectedSpans;
    delivery.accepted += records - rejected;
    delivery.rejected += rejected;
    if (rejected > 0) delivery.reason ??= errorMessage;
  }

  return {
    delivery,
    async send(batch) {
      for (const request of encodeBatch(batch))
        await withRetries(() => post(request), RETRY_DELAYS_MS);
    },
  };
}
