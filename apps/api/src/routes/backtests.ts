// These calls make the server ask a URL that the caller names, so they are an admin's, as making a monitor is.
import {
  backtestRequestSchema,
  ConflictError,
  discoveryRequestSchema,
  discoveryResultSchema,
  type BacktestLine,
  type Progress,
} from '@forewarn/contracts';
import { Thread } from '@forewarn/threads';
import type { Response } from 'express';
import type backtestThread from '../backtest-thread.ts';
import { callerLeft } from '../body-file.ts';
import { HttpError, problemOf } from '../problems.ts';
import { post, type Route, type Services } from '../route.ts';

const JSON_LINES = 'application/x-ndjson';
/** Proxies close a connection that stays silent. */
const KEEP_ALIVE_MS = 15_000;
const HEAP_MEBIBYTES = 1024;

export function backtestRoutes({ log, stopping }: Services): Route[] {
  const newThread = (): Thread<typeof backtestThread> =>
    new Thread('backtest-thread', { heapMebibytes: HEAP_MEBIBYTES });
  const [discovering, backtesting] = [newThread(), newThread()];
  /** Of the latest backtest. */
  let running: AbortSignal | undefined;

  /** Aborts when the caller leaves or has its reply, and when the server stops. */
  function signalFor(response: Response): AbortSignal {
    const over = new AbortController();
    const abort = (): void => over.abort(new HttpError(503, 'the server is stopping. Try again.'));
    const left = callerLeft(response);
    if (left.aborted || stopping?.aborted) abort();
    left.addEventListener('abort', abort);
    stopping?.addEventListener('abort', abort, { signal: over.signal });
    return over.signal;
  }

  return [
    post(
      '/discoveries',
      {
        summary: 'Find what a monitor would read of a Prometheus',
        scope: 'admin',
        body: discoveryRequestSchema,
        reply: discoveryResultSchema,
      },
      ({ body, response }) =>
        discovering.call('discover', body.source, { signal: signalFor(response) }),
    ),
    post(
      '/backtests',
      {
        summary:
          "Replay a Prometheus's history through the starter: lines of progress, then the result",
        scope: 'admin',
        body: backtestRequestSchema,
        reply: JSON_LINES,
      },
      async ({ body, response }) => {
        if (running?.aborted === false)
          throw new ConflictError('another backtest is running. Try again when it has ended.');
        const signal = (running = signalFor(response));
        const write = (line: BacktestLine): void =>
          void response.write(`${JSON.stringify(line)}\n`);
        response.writeHead(200, { 'Content-Type': JSON_LINES, 'X-Accel-Buffering': 'no' });
        response.flushHeaders();
        const keepAlive = setInterval(() => response.write('\n'), KEEP_ALIVE_MS);
        try {
          const onEvent = (progress: Progress): void => write({ progress });
          write({ result: await backtesting.call('backtest', body, { signal, onEvent }) });
        } catch (error) {
          const problem = problemOf(error as Error);
          if (problem.status === 500) log.error(error, 'a backtest failed');
          write({ problem });
        } finally {
          clearInterval(keepAlive);
          if (running === signal) running = undefined;
          response.end();
        }
      },
    ),
  ];
}
