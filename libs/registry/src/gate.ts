import {
  comparisonSchema,
  NotFoundError,
  type Comparison,
  type GateReplay,
  type Job,
} from '@forewarn/contracts';
import { findTask, hasEnded, type TaskRequest } from '@forewarn/orchestration';
import type { Queries } from '@forewarn/store';
import {
  findRival,
  listGateRecordings,
  listSources,
  type GateQuestion,
  type StoredSource,
} from './gate-sources.ts';
import { judge } from './gate-verdict.ts';
import { requireTask } from './jobs.ts';
import { getModel } from './models.ts';
import { getVersion } from './versions.ts';

/** How long a recording serves, and a refusal that came of it, before a promotion records again. */
const RECORDING_STANDS_MS = 10 * 60_000;
/** Longer, so that a caller who repeats the call seldom still gets to use a pass. */
const PASS_STANDS_MS = 24 * 3600_000;

const NOTHING: GateReplay = {
  otherSystem: null,
  sources: [],
  cases: 0,
  incidents: 0,
  healthyHours: 0,
  figures: {},
  planted: null,
};

export interface GateResult {
  comparison: Comparison;
  needsCases: boolean;
}

const keyAt = (index: number): string => (index === 0 ? 'labelled' : `more${index}`);

/** Tolerances are no part of it, so changing them reruns nothing. Undefined with no dataset. */
function requestFor(
  { candidate, production, codeVersion }: GateQuestion,
  sources: StoredSource[],
): TaskRequest | undefined {
  const artifacts = sources.map(({ dataset }, i) => [keyAt(i), dataset.artifact] as const);
  const { labelled, ...datasets } = Object.fromEntries(artifacts);
  if (!labelled) return undefined;
  const inputs = {
    models: { candidate: candidate.artifact, production: production.artifact },
    datasets,
    sources: sources.map(({ watched, trained, fittedUntilSeconds }, i) => ({
      key: keyAt(i),
      watched,
      trained,
      fittedUntilSeconds,
    })),
  };
  return { task: 'gate', datasetArtifact: labelled, inputs, codeVersion };
}

function resultOf(question: GateQuestion, sources: StoredSource[], job?: Job): GateResult {
  const replay = (job?.summary as GateReplay | undefined) ?? NOTHING;
  const { needsCases, ...verdict } = judge(replay, question.policy);
  const datasets = sources
    .filter((_, i) => replay.cases === 0 || replay.sources.includes(keyAt(i)))
    .map(({ dataset }) => `${dataset.name}@${dataset.version}`);
  const comparison = {
    ...verdict,
    candidateVersion: question.candidate.version,
    productionVersion:
      question.production.model === question.candidate.model ? question.production.version : null,
    dataset: datasets[0] ?? null,
    datasets,
    job: job?.id ?? null,
    cases: replay.cases,
    incidents: replay.incidents,
    healthyHours: replay.healthyHours,
  };
  return { comparison, needsCases };
}

/** Throws TaskNeeded until the replay has run. */
export async function compare(db: Queries, question: GateQuestion): Promise<GateResult> {
  const sources = await listSources(db, question);
  const request = requestFor(question, sources);
  return resultOf(question, sources, request && (await requireTask(db, request)));
}

/** The replay as it stands, if it has been asked for. It starts nothing, and nothing holds it up. */
export async function findReplay(
  db: Queries,
  question: GateQuestion,
): Promise<{ job?: Job; comparison?: Comparison }> {
  const sources = await listSources(db, question).catch((error: unknown) => {
    if (error instanceof NotFoundError) return [];
    throw error;
  });
  const request = requestFor(question, sources);
  const job = (request && (await findTask(db, request))) ?? undefined;
  if (job?.status !== 'succeeded') return { job };
  return { job, comparison: resultOf(question, sources, job).comparison };
}

/**
 * The monitors whose recordings must be stored before the gate judges `version`. Recordings grow, so
 * a repeated call keeps those that its job was given.
 */
export async function monitorsToRecord(
  db: Queries,
  name: string,
  version: number,
  codeVersion: string,
): Promise<string[]> {
  const model = await getModel(db, name);
  const { gate: policy, productionVersion } = model;
  const production = await findRival(db, model, version);
  if (policy.dataset || !production || productionVersion === version) return [];
  const isWithin = (ms: number, time: string): boolean => Date.now() - Date.parse(time) < ms;
  const candidate = await getVersion(db, name, version);
  const stale = (await listGateRecordings(db, name)).filter(
    ({ dataset }) =>
      !dataset ||
      dataset.createdAt < candidate.createdAt ||
      !isWithin(RECORDING_STANDS_MS, dataset.createdAt),
  );
  if (stale.length === 0) return [];
  const { job, comparison } = await findReplay(db, { candidate, production, policy, codeVersion });
  const standsMs = comparison?.passed ? PASS_STANDS_MS : RECORDING_STANDS_MS;
  const stands = job && (!hasEnded(job) || isWithin(standsMs, job.finishedAt!));
  // A monitor that had no recording is asked again as soon as the job is out of the way.
  const due = stands ? stale.filter(({ dataset }) => !dataset && hasEnded(job)) : stale;
  return due.map(({ monitor }) => monitor);
}

/** The history cannot be altered, so an entry may be from when the gate read one dataset. */
export function readComparison(stored: unknown): Comparison {
  const { dataset } = stored as Comparison;
  return comparisonSchema.parse({ datasets: dataset ? [dataset] : [], ...(stored as object) });
}
