// Which services have gone silent. Times are those of the telemetry.
import { limitedKind, RELEASE_KIND, SPARSE_KINDS, type RecordedStep } from '@forewarn/telemetry';
import { z } from 'zod';
import { NAME_LIMITS } from '../ingest/name-limits.ts';

/** A name that reported for less than this was a job or a pod, and is not missed. */
const LASTING_SECONDS = 600;
/** A service whose silence harms nobody for this long was removed. */
const RETIRE_SECONDS = 3600;

const serviceSchema = z.strictObject({
  name: z.string(),
  firstSeconds: z.number(),
  heardSeconds: z.number(),
  /** Counted while others report, since a silent source says nothing of its parts. */
  silentSeconds: z.number(),
  /** The part of that with no alarm on. */
  harmlessSeconds: z.number(),
  isMissing: z.boolean(),
});
type Service = z.output<typeof serviceSchema>;

export const servicesStateSchema = z.strictObject({
  /** The first step that was watched. Services that were there then may be of any age. */
  beganSeconds: z.number().optional(),
  watched: z.array(serviceSchema),
  /** These are not missed, even if the model expects them, until they report again. */
  retired: z.array(z.string()),
});
export type ServicesState = z.output<typeof servicesStateSchema>;

/** A request to retire a service, which covers a silence that had begun by `seconds`. */
export type Retirement = {
  service: string;
  seconds: number;
};

export interface Circumstances {
  silenceSeconds: number;
  /** The services that the model was trained to see. */
  expected: string[];
  /** Those of the open incidents. */
  suspects: string[];
}

/** A count of zero errors, lines or spans is also what a dead service has, as are a limit and a release. */
const isSignOfLife = ([, modality, kind, value]: RecordedStep['values'][number]): boolean =>
  kind !== RELEASE_KIND &&
  !limitedKind(kind) &&
  (value !== 0 || (modality === 'metrics' && !SPARSE_KINDS.has(kind)));

function retire(state: ServicesState, isDue: (service: Service) => boolean): void {
  const names = state.watched.filter((s) => s.isMissing && isDue(s)).map(({ name }) => name);
  if (names.length === 0) return;
  state.watched = state.watched.filter(({ name }) => !names.includes(name));
  state.retired = [...state.retired, ...names].slice(-NAME_LIMITS.services);
}

export function applyRetirements(state: ServicesState, requests: Retirement[]): void {
  retire(state, ({ name, heardSeconds }) =>
    requests.some(({ service, seconds }) => service === name && heardSeconds <= seconds),
  );
}

/** Advances `state` in place by one step that has values. */
export function stepServices(
  state: ServicesState,
  { timeSeconds, seconds, values }: RecordedStep,
  { silenceSeconds, suspects, ...model }: Circumstances,
): void {
  const beganSeconds = (state.beganSeconds ??= timeSeconds);
  const expected = new Set(model.expected);
  const signs = values.filter(isSignOfLife);
  const heard = new Set(signs.map(([name]) => name));
  const retired = new Set(state.retired.filter((name) => !heard.has(name)));
  state.retired = [...retired];

  // One that only logs or is only traced may rightly be quiet, unless the model knows better.
  const measured = signs.flatMap(([name, modality]) => (modality === 'metrics' ? name : []));
  const watched = new Map(state.watched.map((service) => [service.name, service]));
  const justHeard = {
    heardSeconds: timeSeconds,
    silentSeconds: 0,
    harmlessSeconds: 0,
    isMissing: false,
  };
  for (const name of [...measured, ...expected, ...suspects])
    if (!watched.has(name) && !retired.has(name))
      watched.set(name, { name, firstSeconds: timeSeconds, ...justHeard });

  const livedSeconds = (service: Service): number => service.heardSeconds - service.firstSeconds;
  const isKnown = ({ name }: Service): boolean => expected.has(name) || suspects.includes(name);
  for (const service of watched.values()) {
    if (heard.has(service.name)) {
      Object.assign(service, justHeard);
      continue;
    }
    service.silentSeconds += seconds;
    if (suspects.length === 0) service.harmlessSeconds += seconds;
    if (service.isMissing || service.silentSeconds <= silenceSeconds) continue;
    const wasThereFirst = service.firstSeconds - beganSeconds <= silenceSeconds;
    service.isMissing =
      isKnown(service) || wasThereFirst || livedSeconds(service) >= LASTING_SECONDS;
    if (!service.isMissing) watched.delete(service.name);
  }
  state.watched = [...watched.values()];
  // A name is missed for no longer than it had reported.
  retire(
    state,
    (service) =>
      service.harmlessSeconds >
      Math.min(RETIRE_SECONDS, isKnown(service) ? Infinity : livedSeconds(service)),
  );
}
