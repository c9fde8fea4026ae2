// Replays a recording, and keeps an alarm for each fault, as a monitor would open an incident for each.
import { setImmediate } from 'node:timers/promises';
import { isAlarm, type Prediction, type Progress } from '@forewarn/contracts';
import type { Period } from '@forewarn/dataset';
import { initialStreamState, type Scorer } from '@forewarn/scoring';
import type { Recording } from '@forewarn/telemetry';

const MAX_GAP_STEPS = 10;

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

export const stateOf = ({ criticalSeconds }: PastAlarm): 'warning' | 'critical' =>
  criticalSeconds === null ? 'warning' : 'critical';

/** Replays one recording, in one piece or in several that follow each other. */
export class Replay {
  readonly #state = initialStreamState();
  /** By the time that identifies their faults. */
  readonly #alarms = new Map<number, PastAlarm>();
  #open: PastAlarm[] = [];
  #lastSeconds: number | undefined;
  /** The times at which the model could not decide, or had no telemetry. */
  readonly unknown: Period[] = [];

  constructor(
    private readonly scorer: Scorer,
    private readonly name: string,
  ) {}

  get alarms(): PastAlarm[] {
    return [...this.#alarms.values()];
  }

  /** It lets other work run between decisions, such as reading the next piece. */
  async play(piece: Recording, onProgress?: (progress: Progress) => void): Promise<void> {
    const [fromSeconds, toSeconds] = [piece.times[0]!, piece.times.at(-1)!];
    const lastSeconds = (this.#lastSeconds ??= fromSeconds);
    if (fromSeconds - lastSeconds > MAX_GAP_STEPS * piece.stepSeconds)
      this.#pass(fromSeconds, true);
    for (const prediction of this.scorer.score(this.name, piece, this.#state)) {
      const seconds = Date.parse(prediction.time) / 1000;
      this.#pass(seconds, prediction.state === 'unknown');
      this.#follow(prediction, seconds);
      onProgress?.({
        done: seconds - fromSeconds,
        total: toSeconds - fromSeconds,
        message: prediction.time,
      });
      await setImmediate();
    }
  }

  #pass(toSeconds: number, isUnknown: boolean): void {
    const [fromSeconds, last] = [this.#lastSeconds!, this.unknown.at(-1)];
    if (isUnknown && last?.toSeconds === fromSeconds) last.toSeconds = toSeconds;
    else if (isUnknown) this.unknown.push({ fromSeconds, toSeconds });
    this.#lastSeconds = toSeconds;
  }

  #follow(prediction: Prediction, seconds: number): void {
    for (const alarm of this.#open) Object.assign(alarm, { toSeconds: seconds, isOngoing: false });
    const faults = this.#state.policy.alarm?.faults ?? [];
    // Only the first fault is what the prediction is about.
    if (faults[0] && isAlarm(prediction.state)) {
      const { sinceSeconds, service, isCritical } = faults[0];
      const alarm = this.#alarms.get(sinceSeconds) ?? {
        fromSeconds: seconds,
        toSeconds: seconds,
        service,
        firstService: service,
        criticalSeconds: null,
        isOngoing: true,
        prediction,
      };
      this.#alarms.set(sinceSeconds, alarm);
      const pages = isCritical && alarm.criticalSeconds === null;
      if (pages || service !== alarm.service) Object.assign(alarm, { service, prediction });
      if (pages) alarm.criticalSeconds = seconds;
    }
    this.#open = faults.flatMap(({ sinceSeconds }) => this.#alarms.get(sinceSeconds) ?? []);
    for (const alarm of this.#open) alarm.isOngoing = true;
  }
}
