// What an operator sees of the server: a log line and a timing for each request, and /metrics.
import { jobSchema, runStatusSchema, sweepSchema } from '@forewarn/contracts';
import { listMonitors, listTargets } from '@forewarn/live';
import { countWork, type WorkCounts } from '@forewarn/orchestration';
import { Router } from 'express';
import { collectDefaultMetrics, Gauge, Histogram, Registry } from 'prom-client';
import { authorise } from './auth.ts';
import { isOwnHost } from './hosts.ts';
import { monitorGauges } from './monitor-gauges.ts';
import type { Services } from './route.ts';

/** /metrics needs no token, so asking often must cost the database nothing more. */
const COUNTS_LIFETIME_MS = 1000;

const STATUSES = {
  experiments: runStatusSchema.options,
  sweeps: sweepSchema.shape.status.options,
  jobs: jobSchema.shape.status.extract(['waiting', 'queued', 'running']).options,
};

/** Returns a function that shows the counts, or with none that the database did not answer. */
function workGauges(registry: Registry): (work: WorkCounts | void) => void {
  const gauge = (name: string, help: string, labelNames: string[] = []): Gauge =>
    new Gauge({ name: `forewarn_${name}`, help, labelNames, registers: [registry] });
  const up = gauge('database_up', 'Whether the database answered. If not, counts are stale.');
  const workers = gauge('workers', 'Live workers.');
  const byStatus = (['experiments', 'sweeps', 'jobs'] as const).map(
    (kind) => [kind, gauge(kind, `How many ${kind} have each status.`, ['status'])] as const,
  );
  return (work) => {
    up.set(work ? 1 : 0);
    if (!work) return;
    workers.set(work.workers);
    for (const [kind, counts] of byStatus)
      for (const status of STATUSES[kind])
        counts.set({ status }, work[kind].find((group) => group.status === status)?.count ?? 0);
  };
}

export function monitoring({ db, log, publicUrl }: Services): Router {
  const registry = new Registry();
  collectDefaultMetrics({ register: registry });
  const showWork = workGauges(registry);
  const showMonitors = monitorGauges(registry);
  const durations = new Histogram({
    name: 'forewarn_http_request_duration_seconds',
    help: 'The time to answer a request.',
    labelNames: ['method', 'route', 'status'],
    registers: [registry],
  });
  async function show(): Promise<void> {
    const onError = (error: Error): void => log.error(error);
    const all = { limit: 500 };
    const live = Promise.all([listMonitors(db, all), listTargets(db, all)])
      .then(([monitors, targets]) => ({ monitors: monitors.items, targets: targets.items }))
      .catch(onError);
    showWork(await countWork(db).catch(onError));
    showMonitors(await live);
  }
  let latest = { at: -Infinity, shown: Promise.resolve() };

  return Router()
    .use((request, response, next) => {
      const { method, path } = request;
      const stopTimer = durations.startTimer();
      response.on('finish', () => {
        const status = response.statusCode;
        const seconds = stopTimer({ method, route: request.route?.path ?? 'other', status });
        log.info({ method, path, status, seconds: Number(seconds.toFixed(4)) }, 'request');
      });
      next();
    })
    .get('/metrics', async (request, response) => {
      // Scrapers elsewhere know the server by many names. On loopback, a strange one may be a web page's.
      const isLocal = /^(::1$|(::ffff:)?127\.)/.test(request.socket.localAddress ?? '');
      if (isLocal && !isOwnHost(request, publicUrl)) await authorise({ db }, request, 'read');
      if (performance.now() - latest.at > COUNTS_LIFETIME_MS) {
        latest = { at: performance.now(), shown: show() };
      }
      await latest.shown;
      response.set('Content-Type', registry.contentType).end(await registry.metrics());
    });
}
