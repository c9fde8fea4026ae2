// The cases that the gate may judge on: of the system that production watches, and new to both models.
import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { GateReplay, GateSource } from '@forewarn/contracts';
import { isForFitting, type Case, type Dataset } from '@forewarn/dataset';
import { mapPair, type Pair } from '@forewarn/evaluation';
import { warmUpSeconds } from '@forewarn/features';
import { isSameSystem, type TrainedModel } from '@forewarn/scoring';
import { isRelease, servicesOf, sliceRecording } from '@forewarn/telemetry';
import { groups } from 'd3-array';
import { fittedCases, isStarter } from '../fine-tuning.ts';
import { preprocess } from '../preprocess.ts';
import { readCasesFor, type TaskInput } from './task.ts';

const OPENING_ROWS = 10;

/** A case as each model reads it. */
export interface GateCase extends Pair<Case> {
  source: string;
  system: Dataset['systems'][number];
}

/** The services of each system that a model was trained on. */
const systemsOf = ({ features }: TrainedModel): string[][] =>
  (features.systems.length ? features.systems : [features]).map((s) => s.expected.services);

const servicesIn = (cases: Case[]): string[] =>
  servicesOf(cases.flatMap((c) => c.recording.series));

/**
 * A fingerprint finds a case under any name, but changes if the case gains rows or logs. Within one
 * dataset, its name finds it then, and its folder finds healthy time that is cut into other pieces.
 */
function fittedTest(model: TrainedModel, byName: boolean): (c: Case) => boolean {
  const folderOf = ({ name }: { name: string }): string => name.split('@')[0]!;
  const fitted = fittedCases(model);
  const fingerprints = new Set(fitted.map((c) => c.fingerprint));
  const folders = new Set(fitted.map(folderOf));
  const records = new Map(model.cases.map((c) => [c.name, c]));
  return (c) => {
    if (fingerprints.has(c.fingerprint)) return true;
    if (!byName) return false;
    const record = records.get(c.name);
    return record ? isForFitting(record) : !c.incident && folders.has(folderOf(c));
  };
}

/** The same for a case in any dataset, though one copy of it has more rows, logs or traces. */
function openingKey({ recording: { times, series }, fingerprint }: Case): string {
  const metrics = series.filter((s) => s.modality === 'metrics' && !isRelease(s));
  if (metrics.length === 0) return fingerprint;
  const rows = [times, ...metrics.map((s) => s.values)].map((v) => v.subarray(0, OPENING_ROWS));
  return createHash('sha256')
    .update([servicesOf(metrics), ...rows].join('\n'))
    .digest('hex');
}

/** What was recorded after a time, if that leaves the model enough to learn what is usual. */
function partAfter(c: Case, seconds: number, { config }: TrainedModel): Case | undefined {
  const recording = sliceRecording(c.recording, seconds + 1, Infinity);
  const { times, stepSeconds } = recording;
  const healthySeconds = (c.incident?.startSeconds ?? times.at(-1)!) - times[0]!;
  return healthySeconds >= warmUpSeconds(config, stepSeconds) ? { ...c, recording } : undefined;
}

/** Production's labels judge both. The starter knows no entry service or SLO, so those are the candidate's. */
function labellerOf({ production, candidate }: Pair<TrainedModel>): TrainedModel {
  if (!isStarter(production)) return production;
  const labels = { ...production.config.labels, slo: candidate.config.labels.slo };
  const config = { ...production.config, labels };
  return { ...production, config, entryServices: candidate.entryServices };
}

export async function findGateCases(
  models: Pair<TrainedModel>,
  { sources = [], datasetDirs, onProgress }: TaskInput,
): Promise<Pick<GateReplay, 'otherSystem'> & { cases: GateCase[] }> {
  const labeller = labellerOf(models);
  const reads = mapPair(models, ({ config }) => preprocess.reads(config));
  const overlap = (some: string[][], others: string[][]): boolean =>
    some.some((one) => others.some((other) => isSameSystem(models.production, one, other)));
  const trainedOn = mapPair(models, systemsOf);
  const fitted: { opening: string; source: string }[] = [];
  const unseen: (GateCase & { opening: string })[] = [];

  /** Returns the services of each of the source's systems. */
  async function read({ key, trained, fittedUntilSeconds }: GateSource): Promise<string[][]> {
    const dataset = await readCasesFor(labeller, datasetDirs[key]!, onProgress);
    // A fingerprint is of a case as it was read, so each model looks for its own in its own reading.
    const { cases } = isDeepStrictEqual(reads.candidate, reads.production)
      ? dataset
      : await readCasesFor(models.candidate, datasetDirs[key]!, onProgress);
    const forCandidate = new Map(cases.map((c) => [c.name, c]));
    const sawCandidate = fittedTest(models.candidate, trained.includes('candidate'));
    const sawProduction = fittedTest(models.production, trained.includes('production'));
    const newPart = (c: Case, model: TrainedModel): Case | undefined =>
      fittedUntilSeconds === undefined ? c : partAfter(c, fittedUntilSeconds, model);
    for (const c of dataset.cases) {
      const own = forCandidate.get(c.name);
      const production = newPart(c, models.production);
      const candidate = own && newPart(own, models.candidate);
      if (!own || !production || !candidate) continue;
      const opening = openingKey(production);
      const system = dataset.systems.find(({ name }) => name === c.system)!;
      if (sawProduction(c) || sawCandidate(own)) fitted.push({ opening, source: key });
      else unseen.push({ opening, source: key, candidate, production, system });
    }
    return groups(dataset.cases, (c) => c.system).map(([, some]) => servicesIn(some));
  }

  const shown: string[][] = [];
  for (const source of sources.filter((s) => s.watched)) shown.push(...(await read(source)));
  const watched = shown.length ? shown : trainedOn.production;
  // Production may itself watch a system that it was not trained on. Then so may its successor.
  const accepted = overlap(trainedOn.production, watched)
    ? watched
    : [...watched, ...trainedOn.production];
  if (!overlap(trainedOn.candidate, accepted)) {
    const otherSystem = { candidate: trainedOn.candidate.flat(), watched: watched.flat() };
    return { otherSystem, cases: [] };
  }

  for (const source of sources.filter((s) => !s.watched)) await read(source);
  // A case that several sources hold counts once, and not at all if it was fitted on in any of them.
  const first = new Map([...fitted, ...unseen].toReversed().map((c) => [c.opening, c.source]));
  const cases = unseen.filter(
    (c) => first.get(c.opening) === c.source && overlap([servicesIn([c.production])], watched),
  );
  return { otherSystem: null, cases };
}
