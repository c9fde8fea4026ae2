// How far the telemetry is complete. Each service has a clock, and the median one counts: so a replay
// runs at its own speed, and no single clock moves the rest. After an outage, every sender is waited for.
import { isClockCorrected, type Batch } from '@forewarn/telemetry';
import { max, min } from 'd3-array';

/** The Collector retries a request for 5 minutes, and a request holds up to a minute of telemetry. */
const RETRY_SECONDS = 360;
/** The longest that the Collector waits between two tries: 30 s, and half as much again at random. */
const BACKOFF_SECONDS = 45;
/** However far behind a sender is, steps older than this are final. */
const MAX_UNSETTLED_SECONDS = 3600;
const MAX_INTERVAL_SECONDS = 120;

export interface Timing {
  latenessSeconds: number;
  silenceSeconds: number;
  stepSeconds: number;
}

interface Sender {
  latestSeconds: number;
  /** When that came, by the server's clock. */
  receivedSeconds: number;
  /** Its silence counts from this time, if that is later. */
  excusedSeconds: number;
  /** Between its last two batches, if they came on time. */
  intervalSeconds: number;
  /** Steps wait for it until this time, as it has not caught up since an outage. */
  awaitedUntilSeconds: number;
}

/** The lower of two middle values, which is the one that loses nothing. */
const lowMedian = (values: number[]): number =>
  values.toSorted((a, b) => a - b)[(values.length - 1) >> 1] ?? -Infinity;

const isOnTime = (
  { latestSeconds, receivedSeconds }: Pick<Sender, 'latestSeconds' | 'receivedSeconds'>,
  { latenessSeconds }: Timing,
): boolean => Math.abs(receivedSeconds - latestSeconds) <= latenessSeconds;

const silenceOf = ({ receivedSeconds, excusedSeconds }: Sender, nowSeconds: number): number =>
  nowSeconds - Math.max(receivedSeconds, excusedSeconds);

export class Watermark {
  readonly #senders = new Map<string, Sender>();
  /** When anything last came. */
  #heardSeconds = -Infinity;
  /** When the latest outage ended. */
  #resumedSeconds: number;

  /** Time before `startedSeconds` is not held against a sender: the server may have been down. */
  constructor(private readonly startedSeconds: number) {
    this.#resumedSeconds = startedSeconds;
  }

  /** Returns whether any service's clock moved on. */
  hear({ services, latestSeconds }: Batch, receivedSeconds: number, timing: Timing): boolean {
    // A pause in all arrivals is ours or the network's: a restart, a 503, a proxy that was down.
    const usualSeconds = min(services, (name) => this.#senders.get(name)?.intervalSeconds) ?? 0;
    const pauseSeconds = receivedSeconds - this.#heardSeconds;
    if (services.length > 0 && pauseSeconds > 1.25 * usualSeconds + timing.latenessSeconds) {
      this.#resumedSeconds = Math.max(this.#resumedSeconds, receivedSeconds);
      // The pause is not held against those that were still sending when it began.
      for (const sender of this.#senders.values())
        if (
          isOnTime(sender, timing) &&
          this.#heardSeconds - sender.receivedSeconds <= timing.silenceSeconds
        ) {
          sender.excusedSeconds = this.#resumedSeconds;
          sender.awaitedUntilSeconds = this.#resumedSeconds + BACKOFF_SECONDS;
        }
    }
    if (services.length > 0) this.#heardSeconds = Math.max(this.#heardSeconds, receivedSeconds);

    let moved = false;
    services.forEach((service, i) => {
      const before = this.#senders.get(service);
      const heard = { latestSeconds: latestSeconds[i]!, receivedSeconds };
      const isCorrected = isClockCorrected(
        before?.latestSeconds,
        latestSeconds[i]!,
        receivedSeconds,
      );
      if (before && heard.latestSeconds <= before.latestSeconds && !isCorrected) return;
      this.#senders.set(service, {
        ...heard,
        excusedSeconds: this.startedSeconds,
        ...this.#pace(before, heard, timing),
      });
      moved = true;
    });
    return moved;
  }

  #pace(
    before: Sender | undefined,
    heard: Pick<Sender, 'latestSeconds' | 'receivedSeconds'>,
    timing: Timing,
  ): Pick<Sender, 'intervalSeconds' | 'awaitedUntilSeconds'> {
    const { receivedSeconds } = heard;
    const wasAwaited = receivedSeconds <= (before?.awaitedUntilSeconds ?? 0);
    let awaitedUntilSeconds = 0;
    if (wasAwaited && !isOnTime(heard, timing))
      awaitedUntilSeconds = Math.min(
        this.#resumedSeconds + RETRY_SECONDS,
        Math.max(before!.awaitedUntilSeconds, receivedSeconds + timing.latenessSeconds),
      );
    const gapSeconds = heard.latestSeconds - (before?.latestSeconds ?? Infinity);
    const isRegular =
      gapSeconds > 0 && gapSeconds <= MAX_INTERVAL_SECONDS && isOnTime(before!, timing);
    return {
      awaitedUntilSeconds,
      intervalSeconds:
        isRegular && isOnTime(heard, timing) ? gapSeconds : (before?.intervalSeconds ?? 0),
    };
  }

  /** After a restart, waits for all the senders that have been heard so far. */
  awaitAll(): void {
    for (const sender of this.#senders.values())
      sender.awaitedUntilSeconds = this.startedSeconds + BACKOFF_SECONDS;
  }

  /** Says that everyone has sent what they have. */
  stopWaiting(): void {
    for (const sender of this.#senders.values()) sender.awaitedUntilSeconds = 0;
  }

  /** The end of what was sent, leaving out clocks that are far ahead of the others. */
  sentUntil(nowSeconds: number, { latenessSeconds }: Timing): number {
    const times = [...this.#senders.values()].map((sender) => sender.latestSeconds);
    const limit = lowMedian(times) + latenessSeconds;
    return Math.min(nowSeconds, max(times.filter((time) => time <= limit)) ?? -Infinity);
  }

  /** Steps that end by this time may close. `closedSeconds` is how far they have. */
  at(nowSeconds: number, closedSeconds: number | null, timing: Timing): number {
    const { latenessSeconds, silenceSeconds, stepSeconds } = timing;
    const active = [...this.#senders.values()].filter(
      (sender) => silenceOf(sender, nowSeconds) <= silenceSeconds,
    );
    if (active.length === 0) return this.sentUntil(nowSeconds, timing);

    // One that sends in real time has nothing to say between its batches, but its clock runs on. While
    // nothing at all comes, it runs only as far as the next batch is due.
    const shortestSeconds = min(active, ({ intervalSeconds }) => intervalSeconds || undefined) ?? 0;
    const runsUntil = Math.max(
      Math.ceil(this.#heardSeconds / stepSeconds) * stepSeconds,
      this.#heardSeconds + shortestSeconds - stepSeconds,
    );
    const clocks = active.map((sender) =>
      sender.receivedSeconds >= this.startedSeconds && isOnTime(sender, timing)
        ? Math.min(nowSeconds, runsUntil + latenessSeconds)
        : sender.latestSeconds,
    );
    const awaited = active
      .filter(({ awaitedUntilSeconds }) => nowSeconds < awaitedUntilSeconds)
      .map((sender) => sender.latestSeconds + Math.max(0, sender.intervalSeconds - stepSeconds))
      // One that the steps had left behind before the outage is not worth waiting for.
      .filter((time) => time >= (closedSeconds ?? Infinity) - latenessSeconds - stepSeconds);
    return Math.min(
      Math.min(nowSeconds, lowMedian(clocks)) - latenessSeconds,
      min(awaited) ?? Infinity,
    );
  }

  /** No telemetry from before this time is expected any more. It forgets the senders that have gone. */
  settledUntil(nowSeconds: number, closedSeconds: number, { silenceSeconds }: Timing): number {
    const isGone = (sender: Sender): boolean =>
      silenceOf(sender, nowSeconds) > Math.max(RETRY_SECONDS, silenceSeconds);
    // While nobody is heard, nobody has gone: the outage may be ours.
    if (nowSeconds - this.#heardSeconds <= silenceSeconds)
      for (const [service, sender] of this.#senders)
        if (isGone(sender)) this.#senders.delete(service);
    const slowest = min(this.#senders.values(), (sender) => sender.latestSeconds) ?? Infinity;
    // What an outage held up may be of any age, and from senders that have not been heard yet.
    const isResuming = nowSeconds - this.#resumedSeconds < RETRY_SECONDS;
    const expectedSeconds = isResuming
      ? -Infinity
      : Math.min(closedSeconds, slowest) - RETRY_SECONDS;
    return Math.max(expectedSeconds, closedSeconds - MAX_UNSETTLED_SECONDS);
  }
}
