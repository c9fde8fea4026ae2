import { deflateSync, inflateSync } from 'node:zlib';
import type { Batch, Refusal } from '@forewarn/telemetry';
import { Packr } from 'msgpackr';

/** What a row of TelemetryBatch holds. A flush is one too, so that it follows the requests before it. */
export type BatchContent = { batch: Batch; refused: Record<Refusal, number> } | { flush: true };

const packr = new Packr({ moreTypes: true, useRecords: false });

export const packContent = (content: BatchContent): Buffer =>
  deflateSync(packr.pack(content), { level: 1 });

export const unpackContent = (bytes: Uint8Array): BatchContent => packr.unpack(inflateSync(bytes));
