// A release is an event, kept as a series: 1 in the row in which a service was released, else missing.
import { bisectLeft } from 'd3-array';
import { isRelease, RELEASE_KIND } from './kinds.ts';
import { inNameOrder, servicesOf, type Recording, type Series } from './recording.ts';

export interface Release {
  service: string;
  timeSeconds: number;
}

/** Whether a time is in one of the recording's rows, the first of which sums up the step before it. */
export const isRecordedAt = ({ times, stepSeconds }: Recording, timeSeconds: number): boolean =>
  timeSeconds > times[0]! - stepSeconds && timeSeconds <= times.at(-1)!;

/**
 * Marks each release in the first row at or after its time. One is left out if its time or its
 * service is not in the recording.
 */
export function withReleases(recording: Recording, releases: Release[]): Recording {
  const { times, series } = recording;
  const services = new Set(servicesOf(series));
  const kept = releases.filter(
    ({ service, timeSeconds }) => services.has(service) && isRecordedAt(recording, timeSeconds),
  );
  if (kept.length === 0) return recording;
  const marks = new Map(series.filter(isRelease).map((s) => [s.service, s.values.slice()]));
  for (const { service, timeSeconds } of kept) {
    if (!marks.has(service)) marks.set(service, new Float32Array(times.length).fill(NaN));
    marks.get(service)![bisectLeft(times, timeSeconds)] = 1;
  }
  const marked = [...marks].map(([service, values]): Series => ({
    service,
    modality: 'metrics',
    kind: RELEASE_KIND,
    values,
  }));
  return { ...recording, series: inNameOrder([...series.filter((s) => !isRelease(s)), ...marked]) };
}
