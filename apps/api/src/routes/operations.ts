import { once } from 'node:events';
import {
  cleanUpRequestSchema,
  cleanUpSchema,
  datasetRefSchema,
  experimentIdSchema,
  nameSchema,
  newTokenSchema,
  pageQuerySchema,
  pageSchema,
  tokenRequestSchema,
  tokenSchema,
  type CleanUp,
} from '@forewarn/contracts';
import { deleteExperiment, deleteSweep, deleteUnusedJobs } from '@forewarn/orchestration';
import {
  createToken,
  deleteDataset,
  dumpDatabase,
  listTokens,
  removeUnusedArtifacts,
  revokeToken,
  withSmallHeap,
} from '@forewarn/store';
import type { Response } from 'express';
import { z } from 'zod';
import { del, get, post, type Route, type Services } from '../route.ts';

const DUMP_TYPE = 'application/jsonl';
/** A caller that stops reading must not keep its snapshot for ever. */
const STALLED_DUMP_MS = 300_000;

/** The database is read only as fast as the caller takes the reply. */
async function sendDump({ db, artifacts }: Services, response: Response): Promise<void> {
  const gone = new AbortController();
  response.on('close', () => gone.abort()).setTimeout(STALLED_DUMP_MS, () => response.destroy());
  await dumpDatabase(db, artifacts, async (entry) => {
    if (!response.headersSent) response.type(DUMP_TYPE);
    if (!response.write(`${JSON.stringify(entry)}\n`))
      await once(response, 'drain', { signal: gone.signal });
  });
  response.end();
}

async function cleanUp({ db, artifacts }: Services, graceHours: number): Promise<CleanUp> {
  const before = new Date(Date.now() - graceHours * 3600 * 1000);
  const jobs = await deleteUnusedJobs(db, before);
  return { jobs, ...(await removeUnusedArtifacts(db, artifacts, before)) };
}

export function operationRoutes(services: Services): Route[] {
  const { db } = services;
  const scope = 'admin';
  return [
    get(
      '/tokens',
      { summary: 'List tokens', scope, query: pageQuerySchema, reply: pageSchema(tokenSchema) },
      (call) => listTokens(db, call.query),
    ),
    post(
      '/tokens',
      {
        summary: 'Make a token',
        scope,
        body: tokenRequestSchema,
        reply: newTokenSchema,
        status: 201,
      },
      // Not through `commit`, which would keep the reply, and so the secret, in the database.
      (call) => createToken(db, call.body),
    ),
    del(
      '/tokens/:name',
      { summary: 'Revoke a token', scope, params: z.object({ name: nameSchema }), reply: null },
      (call) => revokeToken(db, call.params.name),
    ),
    del(
      '/datasets/:name',
      {
        summary: 'Delete name@3, or every version of name',
        scope,
        params: z.object({ name: datasetRefSchema }),
        reply: null,
      },
      (call) => db.$transaction((tx) => deleteDataset(tx, call.params.name)),
    ),
    del(
      '/experiments/:id',
      {
        summary: 'Delete an experiment that has ended',
        scope,
        params: z.object({ id: experimentIdSchema }),
        reply: null,
      },
      (call) => db.$transaction((tx) => deleteExperiment(tx, call.params.id)),
    ),
    del(
      '/sweeps/:id',
      {
        summary: 'Delete a sweep that has ended, with its trials',
        scope,
        params: z.object({ id: z.uuid() }),
        reply: null,
      },
      (call) => deleteSweep(db, call.params.id),
    ),
    post(
      '/clean-up',
      {
        summary: 'Remove the jobs and artifacts that nothing refers to',
        scope,
        body: cleanUpRequestSchema,
        reply: cleanUpSchema,
      },
      (call) => cleanUp(services, call.body.graceHours),
    ),
    get(
      '/backup',
      {
        summary: 'Dump the database, with a list of the artifacts it refers to',
        scope,
        reply: DUMP_TYPE,
      },
      (call) => withSmallHeap(() => sendDump(services, call.response)),
    ),
  ];
}
