// The starter's recorded lessons: each dataset's cases at their own step, and as coarser scrapes would have seen them.
import { basename } from 'node:path';
import { resolveConfig } from '@forewarn/contracts';
import {
  labelDataset,
  qualifiedCalls,
  readDatasetFiles,
  type Case,
  type Dependency,
} from '@forewarn/dataset';
import type { TrainingCase } from '@forewarn/models';
import { toTimeline, type Recording } from '@forewarn/telemetry';

export interface Recorded {
  cases: Case[];
  calls: Dependency[];
  entryServices: string[];
}

const COARSE_STEPS = [15, 30, 60];
/** A coarse copy needs this many healthy rows to be decided on before its fault. */
const HEALTHY_ROWS = 11;

/** With its services named after the folder, so that several systems' stay apart. */
export async function readRecorded(dir: string): Promise<Recorded> {
  const config = resolveConfig();
  const { cases, dependencies, entry } = labelDataset(await readDatasetFiles(dir, config), config);
  const system = basename(dir).toLowerCase();
  const named = (service: string): string => `${system}/${service}`;
  return {
    cases: cases.map(({ recording, incident, ...rest }) => ({
      ...rest,
      name: named(rest.name),
      recording: {
        ...recording,
        series: recording.series.map((s) => ({ ...s, service: named(s.service) })),
      },
      incident: incident && { ...incident, service: incident.service && named(incident.service) },
    })),
    calls: qualifiedCalls(system, dependencies),
    entryServices: entry.services.map(named),
  };
}

/** Keeps a row every so often, as a scrape does. */
function thinned(recording: Recording, stepSeconds: number): Recording {
  const isKept = (_: number, row: number): boolean => recording.times[row]! % stepSeconds === 0;
  return {
    stepSeconds,
    times: recording.times.filter(isKept),
    series: recording.series.map((s) => ({ ...s, values: s.values.filter(isKept) })),
  };
}

/** Each case at the finest step, and at one coarser: thinned or averaged, in turn. */
export const atSeveralSteps = (cases: Case[], finestSeconds: number): TrainingCase[] =>
  cases.flatMap(({ recording, incident }, i) => {
    const ownSeconds = Math.max(finestSeconds, Math.round(recording.stepSeconds));
    const healthySeconds =
      (incident?.healthyUntilSeconds ?? recording.times.at(-1)!) - recording.times[0]!;
    const steps = COARSE_STEPS.filter(
      (step) => step > ownSeconds && healthySeconds >= HEALTHY_ROWS * step,
    );
    const coarseSeconds = steps[i % steps.length];
    const copies = [toTimeline(recording, ownSeconds)];
    if (coarseSeconds) {
      const thin = thinned(recording, coarseSeconds);
      copies.push(toTimeline((i >> 2) % 2 && thin.times.length ? thin : recording, coarseSeconds));
    }
    return copies.map((timeline) => ({ timeline, incident }));
  });
