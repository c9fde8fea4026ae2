import {
  datasetRefSchema,
  datasetSummarySchema,
  pageQuerySchema,
  pageSchema,
  storedDatasetSchema,
  uploadQuerySchema,
} from '@forewarn/contracts';
import { addDatasetVersion, getDataset, listDatasets } from '@forewarn/store';
import { z } from 'zod';
import { TELEMETRY_TYPES } from '../body-format.ts';
import { get, post, type Route, type Services } from '../route.ts';
import { uploadReceiver } from '../upload.ts';

export function datasetRoutes(services: Services): Route[] {
  const { db } = services;
  const receiveUpload = uploadReceiver(services);
  const params = z.object({ name: datasetRefSchema });
  return [
    get(
      '/datasets',
      {
        summary: 'List dataset versions',
        scope: 'read',
        query: pageQuerySchema,
        reply: pageSchema(datasetSummarySchema),
      },
      ({ query }) => listDatasets(db, query),
    ),
    get(
      '/datasets/:name',
      {
        summary: 'Get the latest version of a dataset, or name@3',
        scope: 'read',
        params,
        reply: storedDatasetSchema,
      },
      ({ params }) => getDataset(db, params.name),
    ),
    post(
      '/datasets',
      {
        summary: 'Upload a tar.gz, a zip or one metrics file as the next version of a dataset',
        scope: 'submit',
        query: uploadQuerySchema,
        status: 201,
        reply: storedDatasetSchema,
        upload: TELEMETRY_TYPES,
      },
      async (call) => {
        const content = await receiveUpload(call.request, call.response);
        return call.commit(
          (tx) => addDatasetVersion(tx, call.query.name, content, call.actor),
          content.artifact,
        );
      },
    ),
  ];
}
