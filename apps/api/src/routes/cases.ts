// The calls that open one case of a stored dataset.
import { mkdtemp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import {
  caseQuerySchema,
  caseReplaySchema,
  caseSchema,
  caseTelemetrySchema,
  datasetRefSchema,
  experimentIdSchema,
  NotFoundError,
  replayQuerySchema,
  type StoredDataset,
} from '@forewarn/contracts';
import { locateCase } from '@forewarn/dataset';
import { getExperiment } from '@forewarn/orchestration';
import { readEvaluation } from '@forewarn/scoring';
import { getDataset, listDatasetFiles, restoreFiles } from '@forewarn/store';
import { Thread } from '@forewarn/threads';
import type { Response } from 'express';
import pLimit from 'p-limit';
import { z } from 'zod';
import { callerLeft } from '../body-file.ts';
import type { default as caseThread, StoredCase } from '../case-thread.ts';
import { get, type Route, type Services } from '../route.ts';
import { readModelFile } from './experiments.ts';

function findCase<T extends { name: string }>(cases: T[], name: string, owner: string): T {
  const found = cases.find((c) => c.name === name);
  if (!found) throw new NotFoundError(`${owner} has no case "${name}".`);
  return found;
}

export function caseRoutes({ db, artifacts, scratchDir }: Services): Route[] {
  // Reading a case takes a core, so callers take turns at it.
  const inTurn = pLimit(1);
  const thread = new Thread<typeof caseThread>('case-thread', { idleMs: 10_000 });

  function open<T>(
    dataset: StoredDataset,
    name: string,
    response: Response,
    read: (stored: StoredCase, signal: AbortSignal) => Promise<T>,
  ): Promise<T> {
    const signal = callerLeft(response);
    return inTurn(async () => {
      signal.throwIfAborted();
      const stored = await listDatasetFiles(artifacts, dataset.artifact);
      const files = locateCase(
        name,
        stored.map(({ path }) => path),
      );
      const needed = new Set(files.paths);
      const dir = await mkdtemp(join(scratchDir, 'case-'));
      try {
        await restoreFiles(
          artifacts,
          stored.filter(({ path }) => needed.has(path)),
          dir,
        );
        return await read({ dir, files }, signal);
      } finally {
        await rm(dir, { recursive: true, force: true });
      }
    });
  }

  return [
    get(
      '/datasets/:name/telemetry',
      {
        summary: "Get one service's series in one case",
        scope: 'read',
        params: z.object({ name: datasetRefSchema }),
        query: caseQuerySchema,
        reply: caseTelemetrySchema,
      },
      async ({ params: { name }, query, response }) => {
        const dataset = await getDataset(db, name);
        const { cases, entry } = dataset.report;
        const view = {
          case: caseSchema.parse(findCase(cases, query.case, `dataset "${name}"`)),
          service: query.service,
          entryServices: entry.services,
        };
        return open(dataset, query.case, response, (stored, signal) =>
          thread.call('view', { ...stored, view }, { signal }),
        );
      },
    ),
    get(
      '/experiments/:id/replay',
      {
        summary: "Replay one case of an experiment's dataset through its model",
        scope: 'read',
        params: z.object({ id: experimentIdSchema }),
        query: replayQuerySchema,
        reply: caseReplaySchema,
      },
      async ({ params: { id }, query, response }) => {
        const experiment = await getExperiment(db, id);
        const modelFile = await readModelFile(artifacts, experiment);
        const found = findCase(readEvaluation(modelFile).cases, query.case, `experiment ${id}`);
        const dataset = await getDataset(db, experiment.dataset);
        return open(dataset, query.case, response, (stored, signal) =>
          thread.call('replay', { ...stored, case: found, modelFile }, { signal }),
        );
      },
    ),
  ];
}
