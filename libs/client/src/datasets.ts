import {
  caseTelemetrySchema,
  datasetSummarySchema,
  InputError,
  storedDatasetSchema,
  type CaseQuery,
  type CaseTelemetry,
  type DatasetSummary,
  type StoredDataset,
} from '@forewarn/contracts';
import { withQuery, type Transport, type Upload } from './transport.ts';

export interface DatasetCalls {
  /** `archive` is a tar.gz or a zip, or else the metrics file of one healthy case. */
  uploadDataset(name: string, archive: Upload): Promise<StoredDataset>;
  listDatasets(): Promise<DatasetSummary[]>;
  /** `ref` is `name` or `name@3`. */
  getDataset(ref: string): Promise<StoredDataset>;
  getCaseTelemetry(ref: string, query: CaseQuery): Promise<CaseTelemetry>;
  /** Checks the bytes against their address. */
  downloadArtifact(sha256: string): Promise<Uint8Array>;
}

const at = (ref: string): string => `/datasets/${encodeURIComponent(ref)}`;

export function datasetCalls({ send, call, upload, list }: Transport): DatasetCalls {
  return {
    uploadDataset: (name, archive) =>
      upload(storedDatasetSchema, withQuery('/datasets', { name }), archive),
    listDatasets: () => list(datasetSummarySchema, '/datasets'),
    getDataset: (ref) => call(storedDatasetSchema, at(ref)),
    getCaseTelemetry: (ref, query) =>
      call(caseTelemetrySchema, withQuery(`${at(ref)}/telemetry`, query)),
    async downloadArtifact(sha256) {
      const response = await send(`/artifacts/${encodeURIComponent(sha256)}`);
      const bytes = new Uint8Array(await response.arrayBuffer());
      const digest = new Uint8Array(await crypto.subtle.digest('SHA-256', bytes));
      const hex = Array.from(digest, (byte) => byte.toString(16).padStart(2, '0')).join('');
      if (hex === sha256) return bytes;
      throw new InputError(`artifact ${sha256} was damaged on its way from the server. Try again.`);
    },
  };
}
