import { dirname, join } from 'node:path';
import {
  spareDiskBytes,
  storeDatasetFiles,
  totalBytes,
  type DatasetContent,
} from '@forewarn/store';
import { Thread } from '@forewarn/threads';
import type { Request, Response } from 'express';
import pLimit from 'p-limit';
import { callerLeft, withBodyFile } from './body-file.ts';
import type { Services } from './route.ts';
import type { CheckedUpload, default as uploadThread } from './upload-thread.ts';

const UPLOAD_LIMIT = { mebibytes: 4096, remedy: 'Leave out some cases or files.' };
const MAX_UNPACKED_BYTES = 16 * 2 ** 30;
const MAX_ENTRIES = 100_000;

/** Makes the function that stores a request's body, if it holds a valid dataset. */
export function uploadReceiver({
  artifacts,
  scratchDir,
}: Services): (request: Request, response: Response) => Promise<DatasetContent> {
  // Reading a dataset takes a core and much memory, so uploads take turns at it.
  const inTurn = pLimit(1);
  const thread = new Thread<typeof uploadThread>('upload-thread');

  function check(body: string, dir: string, signal: AbortSignal): Promise<CheckedUpload> {
    return inTurn(async () => {
      // Each file is on disk twice for a while: unpacked, and as an artifact.
      const bytes = Math.min(MAX_UNPACKED_BYTES, (await spareDiskBytes(scratchDir)) / 2);
      const limits = { bytes, entries: MAX_ENTRIES };
      return thread.call('check', { body, dir, limits }, { signal });
    });
  }

  return (request, response) =>
    withBodyFile(request, scratchDir, UPLOAD_LIMIT, async (body) => {
      const dir = join(dirname(body), 'files');
      const left = callerLeft(response);
      const { root, files, report } = await check(body, dir, left);
      const artifact = await storeDatasetFiles(artifacts, root, files);
      // A cancelled upload makes no version, however late.
      left.throwIfAborted();
      return { artifact, bytes: totalBytes(files), report };
    });
}
