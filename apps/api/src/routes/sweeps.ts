import {
  importanceSchema,
  leaderboardRowSchema,
  pageQuerySchema,
  pageSchema,
  SWEEP_LIMITS,
  sweepIdSchema,
  sweepQuerySchema,
  sweepRequestSchema,
  sweepSchema,
  writtenSweepRequestSchema,
} from '@forewarn/contracts';
import {
  cancelSweep,
  getImportance,
  getLeaderboard,
  getSweep,
  leaderboardCsv,
  listSweeps,
  requestOf,
  retrySweep,
  submitSweep,
} from '@forewarn/orchestration';
import { z } from 'zod';
import { commitAndDispatch } from '../dispatch.ts';
import { get, post, type Route, type Services } from '../route.ts';

const params = z.object({ id: sweepIdSchema });

export function sweepRoutes(services: Services): Route[] {
  const { db, pipeline } = services;
  return [
    post(
      '/sweeps',
      {
        summary: 'Submit a sweep',
        scope: 'submit',
        body: sweepRequestSchema,
        status: 202,
        reply: sweepSchema,
      },
      (call) =>
        commitAndDispatch(services, call, (tx) => submitSweep(tx, pipeline, call.body, call.actor)),
    ),
    get(
      '/sweeps',
      {
        summary: 'List sweeps',
        scope: 'read',
        query: sweepQuerySchema,
        reply: pageSchema(sweepSchema),
      },
      ({ query }) => listSweeps(db, query),
    ),
    get(
      '/sweeps/:id',
      {
        summary: "Get a sweep's status, counts and best trial",
        scope: 'read',
        params,
        reply: sweepSchema,
      },
      (call) => getSweep(db, call.params.id),
    ),
    get(
      '/sweeps/:id/leaderboard',
      {
        summary: "List a sweep's trials, best first",
        scope: 'read',
        params,
        query: pageQuerySchema,
        reply: pageSchema(leaderboardRowSchema),
      },
      async (call) => getLeaderboard(db, await getSweep(db, call.params.id), call.query),
    ),
    get(
      '/sweeps/:id/leaderboard.csv',
      { summary: 'Download the whole leaderboard', scope: 'read', params, reply: 'text/csv' },
      async (call) => {
        const sweep = await getSweep(db, call.params.id);
        const { items } = await getLeaderboard(db, sweep, { limit: SWEEP_LIMITS.trials });
        call.response.attachment(`sweep-${sweep.id}.csv`).send(leaderboardCsv(sweep, items));
      },
    ),
    get(
      '/sweeps/:id/importance',
      {
        summary: "Get how much each parameter moves the sweep's metric",
        scope: 'read',
        params,
        reply: importanceSchema,
      },
      async (call) => getImportance(db, await getSweep(db, call.params.id)),
    ),
    get(
      '/sweeps/:id/request',
      {
        summary: 'Get the body for POST /sweeps that runs it again, to change and submit',
        scope: 'read',
        params,
        reply: writtenSweepRequestSchema,
      },
      async (call) => requestOf(await getSweep(db, call.params.id)),
    ),
    post(
      '/sweeps/:id/cancel',
      { summary: 'Cancel a sweep', scope: 'submit', params, reply: sweepSchema },
      (call) => commitAndDispatch(services, call, (tx) => cancelSweep(tx, call.params.id)),
    ),
    post(
      '/sweeps/:id/retry',
      {
        summary: "Run a sweep's failed trials again, or resume a cancelled sweep",
        scope: 'submit',
        params,
        status: 202,
        reply: sweepSchema,
      },
      (call) => commitAndDispatch(services, call, (tx) => retrySweep(tx, pipeline, call.params.id)),
    ),
  ];
}
