import {
  candidateRequestSchema,
  candidateSchema as reply,
  nameSchema,
  pageQuerySchema as query,
  pageSchema,
  recordedDatasetRequestSchema,
  storedDatasetSchema,
} from '@forewarn/contracts';
import {
  getCandidate,
  listCandidates,
  recordDataset,
  requestCandidate,
} from '@forewarn/retraining';
import { addDatasetVersion } from '@forewarn/store';
import { z } from 'zod';
import { get, post, type Route, type Services } from '../route.ts';

const params = z.object({ name: nameSchema });

export function candidateRoutes(services: Services): Route[] {
  const { db } = services;
  return [
    post(
      '/monitors/:name/datasets',
      {
        summary: "Store the recording, labelled by the verdicts, as a dataset's next version",
        scope: 'submit',
        params,
        body: recordedDatasetRequestSchema,
        reply: storedDatasetSchema,
        status: 201,
      },
      async ({ params, body, actor, commit }) => {
        const content = await recordDataset(services, params.name, body);
        return commit((tx) => addDatasetVersion(tx, body.name, content, actor));
      },
    ),
    post(
      '/monitors/:name/candidates',
      {
        summary: 'Retrain, or refit the graph, on the recording, and register the result',
        scope: 'submit',
        params,
        body: candidateRequestSchema,
        reply,
        status: 202,
      },
      (call) => call.commit((tx) => requestCandidate(tx, call.params.name, call.body, call.actor)),
    ),
    get(
      '/monitors/:name/candidates',
      { summary: 'List candidates', scope: 'read', params, query, reply: pageSchema(reply) },
      (call) => listCandidates(db, call.params.name, call.query),
    ),
    get(
      '/monitors/:name/candidates/:id',
      { summary: 'Get a candidate', scope: 'read', params: params.extend({ id: z.uuid() }), reply },
      (call) => getCandidate(db, call.params.name, call.params.id),
    ),
  ];
}
