import { setTimeout as sleep } from 'node:timers/promises';
import { InputError } from '@forewarn/contracts';

const RETRIED_STATUSES = [429, 502, 503, 504];
const MAX_ASKED_WAIT_MS = 120_000;

/** The wait before each further attempt. */
export const RETRY_DELAYS_MS = [1000, 2000, 4000, 8000, 16_000];

/** The server is busy or the connection broke, so asking again may work. */
export class TransientError extends InputError {
  /** The reply's Retry-After header: seconds, or a date. */
  retryAfter?: string | null;
}

export function errorOfStatus(
  status: number,
  message: string,
  retryAfter: string | null | undefined,
): InputError {
  return RETRIED_STATUSES.includes(status)
    ? Object.assign(new TransientError(message), { retryAfter })
    : new InputError(message);
}

/** The wait that a Retry-After header asks for, in seconds or as a date. Zero if it asks for none. */
export function askedWaitMs(
  retryAfter: string | null | undefined,
  mostMs: number = MAX_ASKED_WAIT_MS,
): number {
  if (!retryAfter) return 0;
  const ms = /^\d+(\.\d+)?$/.test(retryAfter)
    ? 1000 * Number(retryAfter)
    : Date.parse(retryAfter) - Date.now();
  return Math.min(Math.max(0, ms || 0), mostMs);
}

export async function withRetries<T>(
  attempt: () => Promise<T>,
  delaysMs: number[],
  onRetry?: (error: TransientError) => void,
): Promise<T> {
  for (const delayMs of delaysMs) {
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof TransientError)) throw error;
      onRetry?.(error);
      await sleep(Math.max(delayMs, askedWaitMs(error.retryAfter)));
    }
  }
  return attempt();
}
