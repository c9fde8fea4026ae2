import { InputError, TooLargeError } from '@forewarn/contracts';
import type { Period } from '@forewarn/dataset';
import { z } from 'zod';
import { errorOfStatus, RETRY_DELAYS_MS, TransientError, withRetries } from '../retry.ts';
import { resolveConnection, type Connection, type PrometheusAccess } from './connection.ts';
import { send, type Question, type Reply } from './request.ts';

/** Prometheus refuses a range of more steps. */
const MAX_POINTS = 11_000;
/** A range that is too heavy is halved, until it is this short. */
const MIN_POINTS = 20;
/** Above Prometheus's own limit of 2 minutes a query, so that its reason arrives first. */
const QUERY_TIMEOUT_SECONDS = 150;
/** Labels come from the index, and are the first thing asked, so a server that hangs is soon named. */
const LABELS_TIMEOUT_SECONDS = 20;
const LABELS_RETRIES = 1;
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
  /** The server's address, with nothing secret in it. */
  shown: string;
  /**
   * Evaluates PromQL over a grid of any length. A native histogram gives a series for each bucket,
   * labelled as VictoriaMetrics labels its own: `vmrange="LOWER...UPPER"`.
   */
  queryRange(query: string, grid: Grid): Promise<RangeSeries[]>;
  /** The labels that any of a selector's series has in the period. None if there is no such series. */
  labelNames(selector: string, period: Period): Promise<string[]>;
  /** A label's values in the period, among a selector's series or else among all. */
  labelValues(label: string, selector: string | undefined, period: Period): Promise<string[]>;
  /**
   * The latest time, up to `endSeconds`, for which queries at this step give what was measured.
   * VictoriaMetrics leaves out its newest 30 s, or fills them with the value before.
   */
  visibleUntil(endSeconds: number, stepSeconds: number): Promise<number>;
}

export interface ClientOptions {
  /** Gets the warnings of a whole reply, such as that a rate was taken of a gauge. */
  onWarning(message: string): void;
  /** Gets the reason for each request that is about to be tried again. */
  onRetry?(error: Error): void;
  retryDelaysMs?: number[];
}

const successSchema = z.object({
  status: z.literal('success'),
  warnings: z.array(z.string()).nullish(),
  /** VictoriaMetrics's cluster sets it. */
  isPartial: z.boolean().nullish(),
  data: z.unknown(),
});
/** A reply holds up to millions of points, which are too many to check one by one. */
const pointsSchema = <Value>(): z.ZodType<[time: number, value: Value][]> =>
  z.custom<[number, Value][]>(Array.isArray).default([]);
const rangeSchema = z.object({
  result: z.array(
    z.object({
      metric: z.record(z.string(), z.string()),
      values: pointsSchema<string>(),
      histograms: pointsSchema<{
        buckets?: [openEnds: number, lower: string, upper: string, count: string][];
      }>(),
    }),
  ),
});
const labelsSchema = z.array(z.string()).nullish();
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
        'and redirects are not followed. If that is your Prometheus, give its address. ' +
        'If it is a login page, give a bearer token, a user and password, or a header.',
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
      : `${said}, which is not a reply of Prometheus's API. Check the address and its path, and whether a login stands before it.`,
    reply.headers['retry-after'],
  );
}

export function createPrometheusClient(
  access: PrometheusAccess,
  { onWarning, onRetry, retryDelaysMs = RETRY_DELAYS_MS }: ClientOptions,
): PrometheusClient {
  const connection = resolveConnection(access);
  let isVictoriaMetrics = false;

  async function ask<Data>(question: Question, schema: z.ZodType<Data>): Promise<Data> {
    const { form, path } = question;
    // For the sake of its cache, VictoriaMetrics moves a range to other times. Only it is told not to,
    // since a server may refuse a parameter that it does not know.
    if (isVictoriaMetrics) form.set('nocache', '1');
    const reply = await send(connection, question);
    isVictoriaMetrics ||= 'x-server-hostname' in reply.headers;
    if (isVictoriaMetrics && path === 'query_range' && !form.has('nocache'))
      return ask(question, schema);

    const success = reply.status === 200 ? successSchema.safeParse(jsonOf(reply)).data : undefined;
    const data = schema.safeParse(success?.data);
    if (!success || !data.success) throw refusal(connection, reply);
    const { shown, redact } = connection;
    const warnings = success.warnings ?? [];
    const failure = warnings.find((warning) => !HARMLESS_WARNING.test(warning));
    if (failure || success.isPartial)
      throw new PartialResponseError(
        `${shown} gave a partial response (${redact(failure ?? 'isPartial').slice(0, MAX_DETAIL_LENGTH)}), ` +
          'whose sums would be too low. Check that all its stores are up.',
      );
    for (const warning of warnings) onWarning(`Prometheus warns: ${redact(warning)}`);
    return data.data;
  }

  async function labels(
    path: string,
    selector: string | undefined,
    { fromSeconds, toSeconds }: Period,
  ): Promise<string[]> {
    const form = new URLSearchParams({
      ...(selector && { 'match[]': selector }),
      start: String(Math.floor(fromSeconds)),
      end: String(Math.ceil(toSeconds)),
    });
    const question: Question = {
      path,
      method: 'GET',
      form,
      timeoutSeconds: LABELS_TIMEOUT_SECONDS,
    };
    const delaysMs = retryDelaysMs.slice(0, LABELS_RETRIES);
    return (await withRetries(() => ask(question, labelsSchema), delaysMs, onRetry)) ?? [];
  }

  async function queryRange(query: string, grid: Grid): Promise<RangeSeries[]> {
    const { startSeconds, stepSeconds, length } = grid;
    const found = new Map<string, RangeSeries>();

    function valuesOf(labels: RangeSeries['labels']): Float64Array {
      const key = JSON.stringify(labels, Object.keys(labels).toSorted());
      if (!found.has(key)) found.set(key, { labels, values: new Float64Array(length).fill(NaN) });
      return found.get(key)!.values;
    }

    function put(values: Float64Array, time: number, text: string): void {
      const value = Number(text);
      if (Number.isFinite(value)) values[Math.round((time - startSeconds) / stepSeconds)] = value;
    }

    async function readPoints(first: number, count: number): Promise<void> {
      const form = new URLSearchParams({
        query,
        // Both ends are included.
        start: String(startSeconds + first * stepSeconds),
        end: String(startSeconds + (first + count - 1) * stepSeconds),
        step: String(stepSeconds),
      });
      const question: Question = {
        path: 'query_range',
        method: 'POST',
        form,
        timeoutSeconds: QUERY_TIMEOUT_SECONDS,
      };
      const { result } = await withRetries(
        () => ask(question, rangeSchema),
        retryDelaysMs,
        onRetry,
      );
      for (const { metric, values: points, histograms } of result) {
        const values = histograms.length > 0 && points.length === 0 ? undefined : valuesOf(metric);
        for (const [time, text] of points) put(values!, time, text);
        const byRange = new Map<string, Float64Array>();
        for (const [time, { buckets = [] }] of histograms)
          for (const [, lower, upper, count] of buckets) {
            const vmrange = `${lower}...${upper}`;
            if (!byRange.has(vmrange)) byRange.set(vmrange, valuesOf({ ...metric, vmrange }));
            put(byRange.get(vmrange)!, time, count);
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

  return {
    shown: connection.shown,
    queryRange,
    labelNames: (selector, period) => labels('labels', selector, period),
    labelValues: (label, selector, period) => labels(`label/${label}/values`, selector, period),
    visibleUntil,
  };
}
