// Which datasets the gate replays.
import type {
  GatePolicy,
  GateSource,
  ModelVersion,
  RegisteredModel,
  StoredDataset,
} from '@forewarn/contracts';
import { getDataset, type Queries } from '@forewarn/store';
import { max } from 'd3-array';
import { isStarterFile, starterVersion } from './starter.ts';
import { getVersion } from './versions.ts';

const ROLES = ['candidate', 'production'] as const;

export interface GateQuestion extends Record<(typeof ROLES)[number], ModelVersion> {
  policy: GatePolicy;
  codeVersion: string;
}

export type StoredSource = Omit<GateSource, 'key'> & { dataset: StoredDataset };

/** The dataset that holds a monitor's recording, as it was when a promotion last asked for it. */
export const gateRecordingName = (monitor: string): string => `${monitor.slice(0, 55)}-for-gate`;

/** What a version must do as well as: production or, if it came of a monitor's retraining, the starter. */
export async function findRival(
  db: Queries,
  { name, productionVersion }: RegisteredModel,
  version: number,
): Promise<ModelVersion | undefined> {
  if (productionVersion !== null) return getVersion(db, name, productionVersion);
  const isRetrained = await db.candidate.count({ where: { modelName: name, version } });
  return isRetrained ? starterVersion() : undefined;
}

/** The model's monitors, and those with none that made a version of it, each with its recording for the gate if one has been stored. */
export async function listGateRecordings(
  db: Queries,
  modelName: string,
): Promise<{ monitor: string; dataset: StoredDataset | undefined }[]> {
  const monitors = await db.monitor.findMany({
    where: { OR: [{ modelName }, { modelName: null, candidates: { some: { modelName } } }] },
    select: { name: true, createdAt: true },
    orderBy: { seq: 'asc' },
  });
  const recordings = [];
  for (const { name: monitor, createdAt } of monitors) {
    const name = gateRecordingName(monitor);
    const stored = await db.datasetVersion.count({
      where: { name, createdAt: { gte: createdAt } },
    });
    recordings.push({ monitor, dataset: stored ? await getDataset(db, name) : undefined });
  }
  return recordings;
}

/**
 * A recording is cut into other cases each time, so only time can tell what a version has seen of
 * it. One that was trained elsewhere, or from a parent but the starter, may have seen all up to its registration.
 */
async function fittedUntilMs(db: Queries, version: ModelVersion): Promise<number> {
  if (await isStarterFile(version.artifact)) return 0;
  const registeredMs = Date.parse(version.createdAt);
  const { parent } = version.config;
  const ends = version.dataset && (!parent || (await isStarterFile(parent))) ? [] : [registeredMs];
  for (const ref of new Set([version.dataset, version.graphDataset].filter((r) => r !== null))) {
    const [name, number] = ref.split('@');
    const isKept = await db.datasetVersion.count({ where: { name, version: Number(number) } });
    const cases = isKept ? (await getDataset(db, ref)).report.cases : [];
    ends.push(max(cases, (c) => Date.parse(c.to)) ?? registeredMs);
  }
  return max(ends)!;
}

export async function listSources(db: Queries, question: GateQuestion): Promise<StoredSource[]> {
  const { candidate, production, policy } = question;
  const nameOf = ({ dataset }: ModelVersion): string | undefined => dataset?.split('@')[0];
  async function sourceOf(ref: string, watched: boolean): Promise<StoredSource> {
    const dataset = await getDataset(db, ref);
    const trained = ROLES.filter((role) => nameOf(question[role]) === dataset.name);
    return { dataset, watched, trained };
  }
  if (policy.dataset) return [await sourceOf(policy.dataset, true)];

  const sources: StoredSource[] = [];
  for (const { dataset } of await listGateRecordings(db, candidate.model)) {
    if (!dataset) continue;
    const ends = [await fittedUntilMs(db, candidate), await fittedUntilMs(db, production)];
    sources.push({ dataset, watched: true, trained: [], fittedUntilSeconds: max(ends)! / 1000 });
  }
  for (const name of new Set([production, candidate].map(nameOf)))
    if (name) sources.push(await sourceOf(name, false));
  return sources;
}
