import {
  CSRF_HEADER,
  InputError,
  pageSchema,
  problemSchema,
  type Problem,
} from '@forewarn/contracts';
import type { z } from 'zod';

export interface Connection {
  url: string;
  token: string;
}

/** The console's page, whose browser adds the session's cookie. */
export interface PageConnection {
  url: string;
  csrfToken: string;
  /** Ends the calls that are under way. */
  signal?: AbortSignal;
  /** Sends each request, in place of the browser's `fetch`. */
  fetch?(url: string, init: RequestInit): Promise<Response>;
}

/** The server refused a call. `problem` is its reply, which also names the part of the request at fault. */
export class RefusedError extends InputError {
  constructor(readonly problem: Problem) {
    super(problem.detail.replace(/^(body|query|path): /, ''));
  }
}

/** The server is down, starting or out of reach, so asking again may work. */
export class UnreachableError extends InputError {}

export type Query = Record<string, string | number | undefined>;

/** Keeps a list to its newest `limit` items. */
export type Newest = { limit?: number };

/** A file to upload. */
export type Upload = Blob | Uint8Array | AsyncIterable<Uint8Array>;

/** Paths start after `/api/v1`. Each call throws unless the server accepts it. */
export interface Transport {
  send(path: string, init?: RequestInit): Promise<Response>;
  call<T>(reply: z.ZodType<T>, path: string, init?: RequestInit): Promise<T>;
  post<T>(reply: z.ZodType<T>, path: string, body: object): Promise<T>;
  upload<T>(reply: z.ZodType<T>, path: string, body: Upload): Promise<T>;
  remove(path: string): Promise<void>;
  /** Every page of a list, or as many as `query.limit` items take. */
  list<T>(item: z.ZodType<T>, path: string, query?: Query): Promise<T[]>;
}

const RATE_LIMIT_RETRIES = 5;
const PAGE_ITEMS = 500;

export const pause = (ms: number): Promise<void> =>
  new Promise((resolve) => setTimeout(resolve, ms));

export function withQuery(path: string, query: Query): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined);
  return `${path}?${new URLSearchParams(given.map(([key, value]) => [key, String(value)]))}`;
}

async function refusal(url: string, response: Response): Promise<InputError> {
  const problem = problemSchema.safeParse(await response.json().catch(() => null)).data;
  const foreign = `${url} replied ${response.status}, and not as Forewarn does. Check FOREWARN_URL.`;
  if ([502, 503, 504].includes(response.status))
    return new UnreachableError(problem?.detail ?? foreign);
  return problem ? new RefusedError(problem) : new InputError(foreign);
}

export function createTransport(connection: Connection | PageConnection): Transport {
  const { url } = connection;
  const { signal, fetch: request = fetch }: Partial<PageConnection> = connection;
  const credentials: Record<string, string> =
    'token' in connection
      ? { Authorization: `Bearer ${connection.token}` }
      : { [CSRF_HEADER]: connection.csrfToken };

  function fetchOnce(path: string, init: RequestInit): Promise<Response> {
    const headers = { ...credentials, ...init.headers };
    // To be able to follow a redirect, fetch would keep a whole upload in memory.
    return request(`${url}/api/v1${path}`, { signal, ...init, headers, redirect: 'error' }).catch(
      (error: Error) => {
        const cause = (error.cause ?? error) as Error & { code?: string };
        if (cause instanceof InputError) throw cause;
        throw new UnreachableError(
          `cannot reach the server at ${url} (${cause.code ?? cause.message}). ` +
            'Start it with "forewarn serve", or check FOREWARN_URL.',
        );
      },
    );
  }

  async function send(path: string, init: RequestInit = {}): Promise<Response> {
    const isStream = Symbol.asyncIterator in Object(init.body);
    for (let retries = isStream ? 0 : RATE_LIMIT_RETRIES; ; retries--) {
      const response = await fetchOnce(path, init);
      if (response.ok) return response;
      const error = await refusal(url, response);
      if (response.status !== 429 || retries === 0) throw error;
      await pause(1000 * (Number(response.headers.get('Retry-After')) || 1));
    }
  }

  async function call<T>(reply: z.ZodType<T>, path: string, init?: RequestInit): Promise<T> {
    const response = await send(path, init);
    const parsed = reply.safeParse(await response.json().catch(() => null));
    if (parsed.success) return parsed.data;
    if (signal?.aborted) throw new UnreachableError(`the reply from ${url} did not end.`);
    throw new InputError(
      `the reply from ${url} is not what this release expects. ` +
        'Check FOREWARN_URL, and use the same release of Forewarn as the server.',
    );
  }

  return {
    send,
    call,
    post(reply, path, body) {
      const headers = { 'Content-Type': 'application/json' };
      return call(reply, path, { method: 'POST', headers, body: JSON.stringify(body) });
    },
    // Node's fetch takes an async iterable as a body, which the DOM's types do not know.
    upload: (reply, path, body) =>
      call(reply, path, { method: 'POST', body, duplex: 'half' } as unknown as RequestInit),
    async remove(path) {
      await send(path, { method: 'DELETE' });
    },
    async list<T>(item: z.ZodType<T>, path: string, query: Query = {}) {
      const items: T[] = [];
      const wanted = Number(query.limit ?? Infinity);
      let cursor: string | undefined;
      do {
        const limit = Math.min(PAGE_ITEMS, wanted - items.length);
        const page = await call(pageSchema(item), withQuery(path, { ...query, limit, cursor }));
        items.push(...page.items);
        cursor = page.next ?? undefined;
      } while (cursor && items.length < wanted);
      return items;
    },
  };
}
