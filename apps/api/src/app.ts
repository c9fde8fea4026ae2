import { promisify } from 'node:util';
import { NotFoundError, parseInput } from '@forewarn/contracts';
import { Receiver } from '@forewarn/live';
import { changeOnce } from '@forewarn/store';
import express, { type Express, type Request, type RequestHandler, type Response } from 'express';
import { z } from 'zod';
import { JobPendingError } from './after-task.ts';
import { authorise } from './auth.ts';
import { consoleRouter } from './console.ts';
import { monitoring } from './monitoring.ts';
import { otlpGrpc, type GrpcHandler } from './otlp-grpc.ts';
import { otlpRouter } from './otlp.ts';
import { HttpError, replyWithProblem } from './problems.ts';
import { limitRate } from './rate-limit.ts';
import { referenceRouter } from './reference.ts';
import type { Call, Route, Services } from './route.ts';
import { alertRoutes } from './routes/alerts.ts';
import { artifactRoutes } from './routes/artifacts.ts';
import { backtestRoutes } from './routes/backtests.ts';
import { candidateRoutes } from './routes/candidates.ts';
import { caseRoutes } from './routes/cases.ts';
import { datasetRoutes } from './routes/datasets.ts';
import { experimentRoutes } from './routes/experiments.ts';
import { graphRoutes } from './routes/graphs.ts';
import { incidentRoutes } from './routes/incidents.ts';
import { modelRoutes } from './routes/models.ts';
import { monitorEventRoutes } from './routes/monitor-events.ts';
import { monitorRoutes } from './routes/monitors.ts';
import { operationRoutes } from './routes/operations.ts';
import { predictionRoutes } from './routes/predictions.ts';
import { progressRoutes } from './routes/progress.ts';
import { sessionRoutes } from './routes/sessions.ts';
import { sweepRoutes } from './routes/sweeps.ts';
import { signInRouter } from './sign-in.ts';

const idempotencyKeySchema = z.string().min(1).max(255).optional();

/** Any Content-Type is read as JSON, since `curl -d` sends a form's unless told otherwise. */
const parseJson = promisify(express.json({ type: () => true, limit: '1mb' }));

function readJsonBody(request: Request, response: Response): Promise<void> {
  return parseJson(request, response).catch((error: HttpError) => {
    throw new HttpError(error.status, `the body must be JSON of at most 1 MiB: ${error.message}`);
  });
}

function admit(services: Services, { scope }: Pick<Route, 'scope'>): RequestHandler {
  return async (request, response, next) => {
    const token = await authorise(services, request, scope);
    Object.assign(response.locals, { token, actor: token.name });
    next();
  };
}

function serveRoute({ db }: Services, route: Route): RequestHandler {
  return async (request, response) => {
    const { actor, token } = response.locals;
    const key = parseInput(idempotencyKeySchema, request.get('Idempotency-Key'), 'Idempotency-Key');
    if (route.body) await readJsonBody(request, response);
    const commit: Call['commit'] = (change, content = request.body) =>
      changeOnce(db, { actor, key, request: { url: request.originalUrl, content } }, change);
    try {
      const reply = await route.handle({ actor, token, request, response, commit });
      if (route.reply === null) response.status(204).end();
      else if (reply) response.status(route.status ?? 200).json(reply);
    } catch (error) {
      if (!(error instanceof JobPendingError)) throw error;
      response.status(202).set('Retry-After', '1').json({ job: error.job });
    }
  };
}

async function checkReady({ db, queue }: Services): Promise<void> {
  await db.$executeRaw`SELECT 1`.catch(() => {
    throw new HttpError(503, 'the database is unreachable.');
  });
  await queue.ping().catch(() => {
    throw new HttpError(503, 'the queue is unreachable.');
  });
}

/** No reply is read as another type than it states, or kept in a browser after signing out. */
const guardReplies: RequestHandler = (request, response, next) => {
  response.set('X-Content-Type-Options', 'nosniff');
  if (!request.path.startsWith('/assets/')) response.set('Cache-Control', 'no-store');
  next();
};

const ROUTES = [
  datasetRoutes,
  experimentRoutes,
  caseRoutes,
  sweepRoutes,
  progressRoutes,
  modelRoutes,
  graphRoutes,
  predictionRoutes,
  monitorRoutes,
  monitorEventRoutes,
  backtestRoutes,
  alertRoutes,
  incidentRoutes,
  candidateRoutes,
  artifactRoutes,
  operationRoutes,
  sessionRoutes,
];

/** Serves HTTP/1.1, and with `grpc` the calls of OTLP that come over HTTP/2. */
export type Api = Express & { grpc: GrpcHandler };

export function createApi(services: Services): Api {
  const app = express().disable('x-powered-by').use(guardReplies, monitoring(services));
  app.get('/healthz', (_request, response) => response.json({ status: 'ok' }));
  app.get('/readyz', async (_request, response) => {
    await checkReady(services);
    response.json({ status: 'ok' });
  });
  const routes = ROUTES.flatMap((routesOf) => routesOf(services));
  const count = limitRate(services.requestsPerSecond);
  const limit: RequestHandler = (_request, response, next) =>
    count(response.locals.actor).then(next, (error: Error) => {
      response.set('Retry-After', '1');
      next(error);
    });
  const receiver = new Receiver(services.db, services.scratchDir);
  for (const route of routes)
    app[route.method](
      `/api/v1${route.path}`,
      admit(services, route),
      limit,
      serveRoute(services, route),
    );
  app.use(otlpRouter(services, receiver, [admit(services, { scope: 'ingest' }), limit]));
  app.use('/api/v1', referenceRouter(routes), signInRouter(services));
  app.use(consoleRouter(services));
  app.use((request) => {
    throw new NotFoundError(
      `there is no ${request.method} ${request.path}. /api/v1/docs lists the calls.`,
    );
  });
  app.use(replyWithProblem(services.log));
  return Object.assign(app, { grpc: otlpGrpc(services, receiver, count) });
}
