// The shipped model reads as version 1 of a model named `starter`, which no table holds. A model that
// was stored under that name before keeps it.
import { createHash } from 'node:crypto';
import { stat } from 'node:fs/promises';
import { ConflictError, type ModelVersion } from '@forewarn/contracts';
import { parseModelFile, readMetrics, STARTER, starterFile, starterPath } from '@forewarn/scoring';
import { readArtifact, type ArtifactStore, type Queries } from '@forewarn/store';

async function describeStarter(): Promise<ModelVersion> {
  const bytes = await starterFile();
  return {
    model: STARTER,
    version: 1,
    graphVersion: 1,
    origin: 'import',
    fromVersion: null,
    experiment: null,
    dataset: null,
    graphDataset: null,
    config: parseModelFile(bytes).config,
    artifact: createHash('sha256').update(bytes).digest('hex'),
    metrics: readMetrics(bytes),
    codeVersion: null,
    tags: [],
    note: null,
    createdBy: 'forewarn',
    createdAt: (await stat(starterPath())).mtime.toISOString(),
  };
}

let described: Promise<ModelVersion> | undefined;
export const starterVersion = (): Promise<ModelVersion> => (described ??= describeStarter());

export const namesStarter = async (db: Queries, name: string): Promise<boolean> =>
  name === STARTER && (await db.model.count({ where: { name } })) === 0;

export async function requireNotStarter(db: Queries, name: string): Promise<void> {
  if (await namesStarter(db, name))
    throw new ConflictError(
      `"${STARTER}" is the model that ships with Forewarn, and cannot be changed. Name a model of your own.`,
    );
}

export const isStarterFile = async (artifact: unknown): Promise<boolean> =>
  artifact === (await starterVersion()).artifact;

export const readModelArtifact = async (
  artifacts: ArtifactStore,
  artifact: string,
): Promise<Uint8Array> =>
  (await isStarterFile(artifact)) ? starterFile() : readArtifact(artifacts, artifact);

/** Jobs read their models from the store, which keeps the starter only while it may be needed. */
export async function storeStarter(artifacts: ArtifactStore): Promise<void> {
  const bytes = await starterFile();
  await artifacts.put([bytes], bytes.length);
}
