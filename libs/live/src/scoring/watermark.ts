// How far the telemetry is complete. Each service has a clock, and the median one counts: so a replay
// runs at its own speed, senders may catch up after an outage, and no single clock moves the rest.
import type { Batch } from '@forewarn/telemetry';

interface Timing {
  latenessSeconds: number;
  silenceSeconds: number;
}

interface Sender {
  latestSeconds: number;
  /** When that came, by the server's clock. */
  receivedSeconds: number;
}

/** The lower of two middle values, which is the one that loses nothing. */
const lowMedian = (values: number[]): number =>
  values.toSorted((a, b) => a - b)[(values.length - 1) >> 1] ?? -Infinity;

export class Watermark {
  readonly #senders = new Map<string, Sender>();

  /** Time before `startedSeconds` is not held against a sender: the server may have been down. */
  constructor(private readonly startedSeconds: number) {}

  /** Returns whether any service's clock moved on. */
  hear({ services, latestSeconds }: Batch, receivedSeconds: number): boolean {
    let moved = false;
    services.forEach((service, i) => {
      if (latestSeconds[i]! <= (this.#senders.get(service)?.latestSeconds ?? -Infinity)) return;
      this.#senders.set(service, { latestSeconds: latestSeconds[i]!, receivedSeconds });
      moved = true;
    });
    return moved;
  }

  /** The end of what was sent, leaving out clocks that are far ahead of the others. */
  sentUntil(nowSeconds: number, { latenessSeconds }: Timing): number {
    const times = [...this.#senders.values()].map((sender) => sender.latestSeconds);
    const limit = lowMedian(times) + latenessSeconds;
    return Math.min(nowSeconds, Math.max(...times.filter((time) => time <= limit)));
  }

  /** Steps that end by this time may close. */
  at(nowSeconds: number, timing: Timing): number {
    const { latenessSeconds, silenceSeconds } = timing;
    const isSilent = ({ receivedSeconds }: Sender): boolean =>
      nowSeconds - Math.max(receivedSeconds, this.startedSeconds) > silenceSeconds;
    if ([...this.#senders.values()].every(isSilent)) return this.sentUntil(nowSeconds, timing);

    const clocks: number[] = [];
    for (const [service, sender] of this.#senders) {
      const { latestSeconds, receivedSeconds } = sender;
      // One that sends in real time has nothing to say between its batches, but its clock runs on.
      const isOnTime =
        receivedSeconds >= this.startedSeconds &&
        Math.abs(receivedSeconds - latestSeconds) <= latenessSeconds;
      if (isSilent(sender)) this.#senders.delete(service);
      else clocks.push(isOnTime ? nowSeconds : latestSeconds);
    }
    return Math.min(nowSeconds, lowMedian(clocks)) - latenessSeconds;
  }
}
