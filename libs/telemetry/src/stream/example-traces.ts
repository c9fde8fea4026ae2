// The ids of a few slow and failed traces, so that an alert can point at one.
import { greatest } from 'd3-array';
import type { Span } from '../records.ts';

/** One slow and one failed trace of each service are kept for each stretch this long. */
const STRETCH_SECONDS = 15;
/** An example is from this long before the time that it is asked for. */
const RECENT_SECONDS = 120;
const TRACE_ID = /^[\da-f]{16,32}$/;

export type ExampleTrace = Pick<
  Span,
  'service' | 'traceId' | 'endSeconds' | 'durationSeconds' | 'failed'
>;

export class ExampleTraces {
  readonly #slowest = new Map<string, ExampleTrace>();

  get all(): ExampleTrace[] {
    return [...this.#slowest.values()];
  }

  add({ service, traceId, endSeconds, durationSeconds, failed }: ExampleTrace): void {
    const key = `${Math.ceil(endSeconds / STRETCH_SECONDS)}/${failed}/${service}`;
    const isSlower = durationSeconds > (this.#slowest.get(key)?.durationSeconds ?? -1);
    if (isSlower && TRACE_ID.test(traceId))
      this.#slowest.set(key, { service, traceId, endSeconds, durationSeconds, failed });
  }

  /** Drops those that no time from this one on can ask for. */
  forget(seconds: number): void {
    for (const [key, { endSeconds }] of this.#slowest)
      if (endSeconds < seconds - RECENT_SECONDS) this.#slowest.delete(key);
  }

  /** The slowest recent one of a service, or with `wantsFailed` the slowest that failed, if any did. */
  find(
    isService: (name: string) => boolean,
    seconds: number,
    wantsFailed: boolean,
  ): ExampleTrace | undefined {
    const recent = this.all.filter(
      ({ service, endSeconds }) =>
        endSeconds >= seconds - RECENT_SECONDS &&
        endSeconds <= seconds + STRETCH_SECONDS &&
        isService(service),
    );
    const failed = wantsFailed ? recent.filter((each) => each.failed) : [];
    return greatest(failed.length > 0 ? failed : recent, (each) => each.durationSeconds);
  }
}
