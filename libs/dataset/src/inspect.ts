import {
  InputError,
  type CaseSummary,
  type Config,
  type DatasetReport,
  type Progress,
} from '@forewarn/contracts';
import { requireFineEnough } from '@forewarn/features';
import { formatTime, servicesOf } from '@forewarn/telemetry';
import { flatGroup, groups, max, sum } from 'd3-array';
import { hasFailure, ownPart, type Case } from './case.ts';
import {
  assignRoles,
  labelDataset,
  requireEnoughCases,
  requireFailures,
  type Dataset,
} from './dataset.ts';
import { distinctCalls } from './dependencies-file.ts';
import type { Note } from './discover.ts';
import { readDatasetFiles, type DatasetFiles } from './read.ts';
import { qualifiedCalls } from './systems.ts';

const MAX_NOTES = 200;

/**
 * Reports what was read, chosen and skipped. Wrong files throw; what another config could put right
 * is reported under `trainable`.
 */
export async function inspectDataset(
  dir: string,
  config: Config,
  onProgress?: (progress: Progress) => void,
): Promise<DatasetReport> {
  const files = await readDatasetFiles(dir, config, onProgress);
  let dataset: Dataset | undefined;
  let reason: string | undefined;
  try {
    dataset = labelDataset(files, config);
    requireEnoughCases(files, config);
    if (config.features.normalisation !== 'pooled')
      for (const c of dataset.cases)
        requireFineEnough(c.name, c.recording.stepSeconds, dataset.plan);
    requireFailures(dataset.cases, config);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    reason = error.message;
  }
  const cases = dataset?.cases ?? assignRoles(files, config);
  const series = cases.flatMap((c) => c.recording.series);
  const coverage = describeCoverage(files);
  const services = [...new Set(coverage.map((c) => c.service))];
  const stated = files.systems.flatMap((s) => qualifiedCalls(s.name, s.dependencies));
  const strangers = new Set(
    stated.flatMap((d) => [d.caller, d.callee]).filter((s) => !services.includes(s)),
  );
  return {
    cases: cases.map(describeCase),
    incidents: cases.filter((c) => c.incident).length,
    failures: dataset ? cases.filter(hasFailure).length : null,
    services,
    kinds: [...new Set(series.map((s) => s.kind))].toSorted(),
    coverage,
    dependencies: (dataset?.dependencies ?? stated).length,
    tracedCalls: distinctCalls(files.folders.flatMap((folder) => folder.calls)),
    entry: dataset?.entry ?? { services: [], from: 'none' },
    stepSeconds: dataset?.plan.stepSeconds ?? null,
    skipped: files.skipped.map((note) => ({ case: note.case, reason: note.text })),
    notes: [
      ...groups(
        [...files.notes, ...borrowers(cases), ...unknownOutcomes(cases), ...visitors(cases)],
        (note) => note.text,
      ).map(([text, notes]) => ({
        text,
        // A note on the top folder is about the whole dataset.
        cases: notes.map((note) => note.case).filter((name) => name !== '.'),
      })),
      ...[...strangers].map((s) => ({
        text: `dependencies.csv names "${s}", which has no telemetry`,
        cases: [],
      })),
    ].slice(0, MAX_NOTES),
    trainable: { ok: reason === undefined, reason },
  };
}

function describeCoverage({ folders }: DatasetFiles): DatasetReport['coverage'] {
  const recordedSeconds = sum(folders, ({ coverage }) => max(coverage, (c) => c.seconds));
  return flatGroup(
    folders.flatMap((folder) => folder.coverage),
    (c) => c.service,
    (c) => c.modality,
  )
    .toSorted(([a], [b]) => Number(a > b) - Number(a < b))
    .map(([service, modality, own]) => ({
      service,
      modality,
      folders: own.length,
      share: Number((sum(own, (c) => c.seconds - c.missingSeconds) / recordedSeconds).toFixed(3)),
      gaps: sum(own, (c) => c.gaps),
      longestGapSeconds: Math.round(max(own, (c) => c.longestGapSeconds)!),
      records: sum(own, (c) => c.records),
      skipped: sum(own, (c) => c.skipped),
    }));
}

function describeCase(c: Case): DatasetReport['cases'][number] {
  const { name, role, history, incident } = c;
  const { times, series, stepSeconds } = ownPart(c);
  return {
    name,
    role,
    from: formatTime(times[0]!),
    to: formatTime(times.at(-1)!),
    history: history?.periods,
    rows: times.length,
    stepSeconds,
    series: series.length,
    incident: describeIncident(incident),
  };
}

export const describeIncident = (incident: Case['incident']): CaseSummary['incident'] =>
  incident && {
    start: formatTime(incident.startSeconds),
    startEstimated: incident.startEstimated,
    failure: incident.failureSeconds === null ? null : formatTime(incident.failureSeconds),
    failureFrom: incident.failureFrom,
    ...(incident.outcomeUnknown && { outcomeUnknown: true }),
    service: incident.service,
    fault: incident.fault,
  };

const borrowers = (cases: Case[]): Note[] =>
  cases
    .filter(({ history }) => history)
    .map(({ name }) => ({
      case: name,
      text: 'its lead-in is short, so what is usual is learned from the healthy time before earlier incidents',
    }));

const unknownOutcomes = (cases: Case[]): Note[] =>
  cases
    .filter(({ incident }) => incident?.outcomeUnknown)
    .map(({ name }) => ({
      case: name,
      text: "the outcome is unknown: the entry service's latency and errors end before the failure rule can decide, or have a gap that could hide a failure. Export the missing time, or give a failure in incidents.csv, or an end that they reach",
    }));

/** Services in under a twentieth of the cases are often another system's, caught by a wide query. */
function visitors(cases: Case[]): Note[] {
  const sightings = cases.flatMap((c) =>
    servicesOf(c.recording.series).map((service) => ({ service, name: c.name })),
  );
  return groups(sightings, (sighting) => sighting.service)
    .filter(([, seen]) => seen.length < cases.length / 20)
    .flatMap(([service, seen]) =>
      seen.map(({ name }) => ({
        case: name,
        text: `"${service}" is in few cases; it is scored there like any new service`,
      })),
    );
}
