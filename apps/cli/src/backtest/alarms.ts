// Replays a recording, and keeps an alarm for each fault, as a monitor would open an incident for each.
import { isAlarm, type Prediction, type Progress } from '@forewarn/contracts';
import type { Period } from '@forewarn/dataset';
import { initialStreamState, type Scorer } from '@forewarn/scoring';
import type { Recording } from '@forewarn/telemetry';

export interface PastAlarm extends Period {
  /** The suspect, as last corrected. */
  service: string;
  /** The one that it began with. */
  firstService: string;
  criticalSeconds: number | null;
  /** Whether it was still on when the telemetry ended. */
  isOngoing: boolean;
  /** What would have been sent when it paged, or else when it first named its suspect. */
  prediction: Prediction;
}

export interface Replay {
  alarms: PastAlarm[];
  /** The times at which the model could not decide. */
  unknown: Period[];
}

export function replay(
  scorer: Scorer,
  name: string,
  recording: Recording,
  onProgress: (progress: Progress) => void,
): Replay {
  const [firstSeconds, lastSeconds] = [recording.times[0]!, recording.times.at(-1)!];
  const state = initialStreamState();
  const alarms = new Map<number, PastAlarm>();
  const unknown: Period[] = [];
  let [open, previousSeconds, wasUnknown] = [[] as PastAlarm[], firstSeconds, false];
  for (const prediction of scorer.score(name, recording, state)) {
    const seconds = Date.parse(prediction.time) / 1000;
    const total = lastSeconds - firstSeconds;
    onProgress({ done: seconds - firstSeconds, total, message: prediction.time });
    const isUnknown = prediction.state === 'unknown';
    if (isUnknown && wasUnknown) unknown.at(-1)!.toSeconds = seconds;
    else if (isUnknown) unknown.push({ fromSeconds: previousSeconds, toSeconds: seconds });
    [previousSeconds, wasUnknown] = [seconds, isUnknown];

    for (const alarm of open) Object.assign(alarm, { toSeconds: seconds, isOngoing: false });
    const faults = state.policy.alarm?.faults ?? [];
    // Only the first fault is what the prediction is about.
    if (faults[0] && isAlarm(prediction.state)) {
      const { sinceSeconds, service, isCritical } = faults[0];
      const alarm = alarms.get(sinceSeconds) ?? {
        fromSeconds: seconds,
        toSeconds: seconds,
        service,
        firstService: service,
        criticalSeconds: null,
        isOngoing: true,
        prediction,
      };
      alarms.set(sinceSeconds, alarm);
      const pages = isCritical && alarm.criticalSeconds === null;
      if (pages || service !== alarm.service) Object.assign(alarm, { service, prediction });
      if (pages) alarm.criticalSeconds = seconds;
    }
    open = faults.flatMap(({ sinceSeconds }) => alarms.get(sinceSeconds) ?? []);
    for (const alarm of open) alarm.isOngoing = true;
  }
  return { alarms: [...alarms.values()], unknown };
}
