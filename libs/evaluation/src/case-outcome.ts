import { isAlarm, type Prediction } from '@forewarn/contracts';
import type { Case, Incident } from '@forewarn/dataset';
import { servicesOf } from '@forewarn/telemetry';

/** An alarm that stays on counts again this often. */
const REPEAT_SECONDS = 120;
const READ_EVERY_SECONDS = 5;
const WARM_UP_SECONDS = 120;
const STALE_SECONDS = 30;
const RANK_AFTER_SECONDS = 60;

export interface ReplayedCase {
  fromSeconds: number;
  toSeconds: number;
  incident: Incident | null;
  services: number;
  /** Where it is on another grid than the protocol's. */
  strideSeconds?: number;
  /** In time order. */
  predictions: Prediction[];
}

export const replayedCase = (
  { recording, incident }: Pick<Case, 'recording' | 'incident'>,
  predictions: Iterable<Prediction>,
): ReplayedCase => ({
  fromSeconds: recording.times[0]!,
  toSeconds: recording.times.at(-1)!,
  incident,
  services: servicesOf(recording.series).length,
  predictions: [...predictions],
});

export interface Protocol {
  horizonSeconds: number;
  strideSeconds: number;
}

/** What an operator would see at one time. */
export type Reading = Omit<Prediction, 'time'> & { timeSeconds: number };

/** The newest prediction at each reading time, unless it is stale. */
export function readingsOf(
  { fromSeconds, toSeconds, predictions, strideSeconds }: ReplayedCase,
  protocol: Protocol,
): Reading[] {
  const times = predictions.map((prediction) => Date.parse(prediction.time) / 1000);
  const staleSeconds = Math.max(STALE_SECONDS, 2 * (strideSeconds ?? protocol.strideSeconds));
  const readings: Reading[] = [];
  let next = 0;
  for (
    let timeSeconds = fromSeconds + WARM_UP_SECONDS;
    timeSeconds <= toSeconds;
    timeSeconds += READ_EVERY_SECONDS
  ) {
    while (times[next]! <= timeSeconds) next++;
    const fresh = timeSeconds - times[next - 1]! <= staleSeconds;
    readings.push({
      ...(fresh ? predictions[next - 1]! : { state: 'unknown', risk: null, ranking: [] }),
      timeSeconds,
    });
  }
  return readings;
}

/** A reading before the failure, as one of the paper's windows. */
export interface WindowOutcome {
  positive: boolean;
  /** The paper leaves out windows that are within the horizon but before the fault. */
  retained: boolean;
  risk: number;
  critical: boolean;
  rank: number | undefined;
}

export interface CaseOutcome {
  kind: 'healthy' | 'harmless' | 'failing' | 'unknown';
  services: number;
  /** Whether ranks earn what a ranking drawn by chance would, whatever they are. */
  byChance?: boolean;
  coverage: number | undefined;
  hasRisk: boolean;
  healthyHours: number;
  falseAlarms: number;
  falseCriticals: number;
  /** Zero for a miss. */
  leadSeconds: number;
  warnedBeforeFirstViolation: boolean | undefined;
  critical: boolean;
  /** Infinity if the true service is not listed; undefined if it is not known. */
  rank: number | undefined;
  windows: WindowOutcome[];
}

const alarms = ({ state }: Reading): boolean => isAlarm(state);
const isCritical = ({ state }: Reading): boolean => state === 'critical';
const isKnown = ({ state }: Reading): boolean => state !== 'unknown';

export function outcomeOf(
  { incident, services, strideSeconds }: ReplayedCase,
  readings: Reading[],
  protocol: Protocol,
): CaseOutcome {
  const start = incident?.startSeconds ?? Infinity;
  const failure = incident?.failureSeconds ?? Infinity;
  const firstViolation = incident?.firstViolationSeconds ?? undefined;
  const healthy = readings.filter(
    (r) => r.timeSeconds < (incident?.healthyUntilSeconds ?? Infinity),
  );
  const developing = readings.filter((r) => r.timeSeconds >= start && r.timeSeconds < failure);
  const warnedAt = developing.find(alarms)?.timeSeconds ?? failure;
  const rankIn = (reading?: Reading): number | undefined =>
    incident?.service
      ? (reading?.ranking.findIndex((r) => r.service === incident.service) ?? -1) + 1 || Infinity
      : undefined;
  const rankAt =
    start + Math.max(RANK_AFTER_SECONDS, 2 * (strideSeconds ?? protocol.strideSeconds));

  return {
    kind: kindOf(incident),
    services,
    coverage: readings.length ? readings.filter(isKnown).length / readings.length : undefined,
    hasRisk: readings.some((r) => r.risk !== null),
    healthyHours: (healthy.filter(isKnown).length * READ_EVERY_SECONDS) / 3600,
    falseAlarms: countAlarms(healthy.filter(alarms)),
    falseCriticals: countAlarms(healthy.filter(isCritical)),
    leadSeconds: failure - warnedAt,
    warnedBeforeFirstViolation:
      firstViolation === undefined ? undefined : warnedAt < firstViolation,
    critical: developing.some(isCritical),
    rank: rankIn(readings.findLast((r) => r.timeSeconds <= rankAt)),
    windows: [...healthy, ...(incident?.outcomeUnknown ? [] : developing)].map((reading) => {
      const withinHorizon = failure - reading.timeSeconds <= protocol.horizonSeconds;
      const positive = withinHorizon && reading.timeSeconds >= start;
      return {
        positive,
        retained: positive || !withinHorizon,
        risk: reading.risk ?? 0,
        critical: isCritical(reading),
        rank: positive ? rankIn(reading) : undefined,
      };
    }),
  };
}

function kindOf(incident: Incident | null): CaseOutcome['kind'] {
  if (!incident) return 'healthy';
  if (incident.outcomeUnknown) return 'unknown';
  return incident.failureSeconds === null ? 'harmless' : 'failing';
}

function countAlarms(readings: Reading[]): number {
  let count = 0;
  let last = -Infinity;
  for (const { timeSeconds } of readings) {
    if (timeSeconds - last < REPEAT_SECONDS) continue;
    count++;
    last = timeSeconds;
  }
  return count;
}
