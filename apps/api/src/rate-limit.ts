import { MemoryStore, type Options } from 'express-rate-limit';
import { HttpError } from './problems.ts';

const DEFAULT_REQUESTS_PER_SECOND = 1000;

/** Counts one request of a token, by its name, and throws if that is one too many. */
export type RateLimit = (actor: string) => Promise<void>;

/** Counts in this process, over HTTP and gRPC together. */
export function limitRate(perSecond: number = DEFAULT_REQUESTS_PER_SECOND): RateLimit {
  const counts = new MemoryStore();
  counts.init({ windowMs: 1000 } as Options);
  return async (actor) => {
    if ((await counts.increment(actor)).totalHits > perSecond)
      throw new HttpError(
        429,
        `token "${actor}" is over the limit of ${perSecond} requests a second. ` +
          "Slow down, or raise the server's FOREWARN_RATE_LIMIT.",
      );
  };
}
