import { pipeline } from 'node:stream/promises';
import { NotFoundError, sha256Schema } from '@forewarn/contracts';
import { isStarterFile, storeStarter } from '@forewarn/registry';
import { DamagedArtifactError, verifyArtifact, type ArtifactStore } from '@forewarn/store';
import type { Response } from 'express';
import { z } from 'zod';
import { get, type Route, type Services } from '../route.ts';

/** Reads the artifact twice: first to verify it, while the status can still say that it is corrupt. */
async function send(artifacts: ArtifactStore, sha256: string, response: Response): Promise<void> {
  if (await isStarterFile(sha256)) await storeStarter(artifacts);
  const bytes = await verifyArtifact(artifacts, sha256).catch((error: unknown) => {
    const missing = error instanceof DamagedArtifactError && error.damage === 'missing';
    throw missing ? new NotFoundError(`there is no artifact ${sha256}.`) : error;
  });
  response.type('application/octet-stream');
  response.set({ 'Content-Length': String(bytes), 'X-Content-Type-Options': 'nosniff' });
  await pipeline(artifacts.read(sha256), response);
}

export function artifactRoutes({ artifacts }: Services): Route[] {
  const params = z.object({ sha256: sha256Schema });
  return [
    get(
      '/artifacts/:sha256',
      { summary: 'Download an artifact', scope: 'read', params, reply: 'application/octet-stream' },
      (call) => send(artifacts, call.params.sha256, call.response),
    ),
  ];
}
