import { InputError, TooLargeError } from '@forewarn/contracts';
import { z } from 'zod';
import { errorOfStatus, RETRY_DELAYS_MS, TransientError, withRetries } from '../retry.ts';
import { resolveConnection, type Connection, type PrometheusAccess } from './connection.ts';
import { postForm, type Reply } from './request.ts';

/** Prometheus refuses a range of more steps. */
const MAX_POINTS = 11_000;
/** A range that is too heavy is halved, until it is this short. */
const MIN_POINTS = 20;
const MAX_DETAIL_LENGTH = 400;
/** A server is asked how much of this last stretch it hides. */
const MAX_HIDDEN_SECONDS = 600;

/** How Prometheus, Thanos, Mimir and VictoriaMetrics say that a shorter range may work. */
const TOO_HEAVY =
  /too many samples|query timed out|exceeded maximum resolution|err-mimir-max-(chunk|total-query-length)|-search\.max(SamplesPer|PointsPer|QueryDuration)|not enough memory/;
/**
 * Remarks on the query, and Thanos's note that no store holds such labels or times. Any other warning
 * is a store's own error, in whatever words, so its series are missing from the sums.
 */
const HARMLESS_WARNING =
  /PromQL (info|warning)|^\d+ more .*annotations omitted|^No StoreAPIs matched/;

/** The server replied with the data of only some of its stores. */
export class PartialResponseError extends TransientError {}

/** `length` times, in whole Unix seconds. */
export interface Grid {
  startSeconds: number;
  stepSeconds: number;
  length: number;
}

export interface RangeSeries {
  labels: Record<string, string>;
  /** One for each time of the grid. NaN where there is no finite value. */
  values: Float64Array;
}

export interface PrometheusClient {
  /** Evaluates PromQL over a grid of any length. */
  queryRange(query: string, grid: Grid): Promise<RangeSeries[]>;
  /**
   * The latest time, up to `endSeconds`, for which queries at this step give what was measured.
   * VictoriaMetrics leaves out its newest 30 s, or fills them with the value before.
   */
  visibleUntil(endSeconds: number, stepSeconds: number): Promise<number>;
}

export interface ClientOptions {
  /** Gets the warnings of a whole reply, such as that a rate was taken of a gauge. */
  onWarning(message: string): void;
  retryDelaysMs?: number[];
}

const successSchema = z.object({
  status: z.literal('success'),
  warnings: z.array(z.string()).nullish(),
  /** VictoriaMetrics's cluster sets it. */
  isPartial: z.boolean().nullish(),
  data: z.object({
    result: z.array(
      z.object({
        metric: z.record(z.string(), z.string()),
        // A series of native histograms has no `values`.
        values: z.array(z.tuple([z.number(), z.string()])).default([]),
      }),
    ),
  }),
});
const failureSchema = z.object({ error: z.string() });

function jsonOf({ text }: Reply): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function refusal({ shown, redact, headers }: Connection, reply: Reply): InputError {
  const { status } = reply;
  const reason = failureSchema.safeParse(jsonOf(reply)).data?.error;
  const isPlain = reply.headers['content-type']?.startsWith('text/plain') ?? true;
  const whole = reason ?? (isPlain ? reply.text.trim() : '');
  const detail = redact(whole).slice(0, MAX_DETAIL_LENGTH);
  const said = `${shown} replied ${status}${detail && ` (${detail})`}`;

  if (/no org id/.test(whole))
    return new InputError(
      `${shown} needs a tenant (${status}). Give it as the header X-Scope-OrgID, with --header.`,
    );
  if (status === 401 || status === 403)
    return new InputError(
      Object.keys(headers).length > 0
        ? `${shown} refused the credentials (${status}). Check the token, the user and password, or the headers.`
        : `${shown} needs credentials (${status}). Give a bearer token, a user and password, or a header.`,
    );
  if (status >= 300 && status < 400) {
    const target = URL.parse(reply.headers.location ?? '', shown);
    return new InputError(
      `${shown} redirects to ${target ? redact(target.origin + target.pathname) : 'elsewhere'}, ` +
        'and redirects are not followed. If that is your Prometheus, give its address.',
    );
  }
  if (TOO_HEAVY.test(whole))
    return new TooLargeError(`${said}. Narrow the query, or shorten the rate window.`);
  if (reason && (status === 400 || status === 422))
    return new InputError(`${said}. Correct the query.`);
  return errorOfStatus(
    status,
    status === 429 || status >= 500
      ? `${said}. Try again when it is less busy, or narrow the query.`
      : `${said}, which is not a reply of Prometheus's API. Check the address and its path.`,
    reply.headers['retry-after'],
  );
}

export function createPrometheusClient(
  access: PrometheusAccess,
  { onWarning, retryDelaysMs = RETRY_DELAYS_MS }: ClientOptions,
): PrometheusClient {
  const connection = resolveConnection(access);
  let isVictoriaMetrics = false;

  async function ask(form: URLSearchParams): Promise<z.output<typeof successSchema>['data']> {
    // For the sake of its cache, VictoriaMetrics moves a range to other times. Only it is told not to,
    // since a server may refuse a parameter that it does not know.
    if (isVictoriaMetrics) form.set('nocache', '1');
    const reply = await postForm(connection, form);
    isVictoriaMetrics ||= 'x-server-hostname' in reply.headers;
    if (isVictoriaMetrics && !form.has('nocache')) return ask(form);

    const success = reply.status === 200 ? successSchema.safeParse(jsonOf(reply)).data : undefined;
    if (!success) throw refusal(connection, reply);
    const { shown, redact } = connection;
    const warnings = success.warnings ?? [];
    const failure = warnings.find((warning) => !HARMLESS_WARNING.test(warning));
    if (failure || success.isPartial)
      throw new PartialResponseError(
        `${shown} gave a partial response (${redact(failure ?? 'isPartial').slice(0, MAX_DETAIL_LENGTH)}), ` +
          'whose sums would be too low. Check that all its stores are up.',
      );
    for (const warning of warnings) onWarning(`Prometheus warns: ${redact(warning)}`);
    return success.data;
  }

  async function queryRange(query: string, grid: Grid): Promise<RangeSeries[]> {
    const { startSeconds, stepSeconds, length } = grid;
    const found = new Map<string, RangeSeries>();

    async function readPoints(first: number, count: number): Promise<void> {
      const form = new URLSearchParams({
        query,
        // Both ends are included.
        start: String(startSeconds + first * stepSeconds),
        end: String(startSeconds + (first + count - 1) * stepSeconds),
        step: String(stepSeconds),
      });
      const { result } = await withRetries(() => ask(form), retryDelaysMs);
      for (const { metric: labels, values: points } of result) {
        const key = JSON.stringify(labels, Object.keys(labels).toSorted());
        if (!found.has(key)) found.set(key, { labels, values: new Float64Array(length).fill(NaN) });
        const { values } = found.get(key)!;
        for (const [time, text] of points) {
          const value = Number(text);
          if (Number.isFinite(value))
            values[Math.round((time - startSeconds) / stepSeconds)] = value;
        }
      }
    }

    for (let first = 0, most = MAX_POINTS; first < length;) {
      const count = Math.min(most, length - first);
      try {
        await readPoints(first, count);
        first += count;
      } catch (error) {
        if (!(error instanceof TooLargeError) || count <= MIN_POINTS) throw error;
        most = Math.ceil(count / 2);
      }
    }
    return [...found.values()];
  }

  /** Asks for the time itself, so a value that was left out or filled in shows. */
  async function visibleUntil(endSeconds: number, stepSeconds: number): Promise<number> {
    const length = Math.ceil(MAX_HIDDEN_SECONDS / stepSeconds) + 1;
    const startSeconds = (Math.floor(endSeconds / stepSeconds) - length + 1) * stepSeconds;
    const [clock] = await queryRange('vector(time())', { startSeconds, stepSeconds, length });
    const hidden = clock?.values.findIndex((time, i) => time !== startSeconds + i * stepSeconds);
    // A server that gets even the first one wrong has said nothing about the newest.
    return hidden && hidden > 0 ? startSeconds + (hidden - 1) * stepSeconds : endSeconds;
  }

  return { queryRange, visibleUntil };
}
