import { SPAN_KINDS } from '../kinds.ts';
import type { Call } from '../recording.ts';
import { isTimed, type Span } from '../records.ts';
import { Cells, type Aggregator } from './bins.ts';
import { durationQuantiles, withDuration, type Durations } from './durations.ts';
import { outlineOf, spanWindow, type SettledSpan, type SpanOutline } from './span-window.ts';

/** Any export lacks a few parents, at its ends or through sampling. */
const USUAL_UNJOINED_SHARE = 0.05;

/**
 * Sums up each service's spans in the bin where they end. No value depends on a span that ends
 * later, such as a parent, so a span counts as served by its declared kind and not by its caller.
 */
export function spanSummariser(
  stepSeconds: number,
  note: (text: string) => void,
  onSettled?: (span: SettledSpan) => void,
): Aggregator<Span> & { addOutline(span: SpanOutline): void } {
  const cells = new Cells(stepSeconds, () => ({
    spans: 0,
    errors: 0,
    selfMicroseconds: 0,
    served: [] as Durations,
    callers: [] as string[],
  }));

  function skip(service: string, reason: string): void {
    cells.tally(service).skipped++;
    note(reason);
  }

  let [settled, unjoined] = [0, 0];
  const window = spanWindow((span) => {
    settled++;
    unjoined += Number(span.mayBeUnjoined);
    onSettled?.(span);
    const { service, caller } = span;
    if (span.repeated) return skip(service, 'spans that came twice are counted once');
    const cell = cells.at(service, span.endMicroseconds / 1e6);
    cell.spans++;
    cell.errors += Number(span.failed);
    cell.selfMicroseconds += span.selfMicroseconds;
    if (span.served) cell.served = withDuration(cell.served, span.durationMicroseconds);
    if (caller && caller !== service && !cell.callers.includes(caller)) cell.callers.push(caller);
  });

  return {
    add(span) {
      cells.tally(span.service).records++;
      if (isTimed(span)) window.add(outlineOf(span));
      else
        skip(span.service, 'spans with no time, or a duration below zero or over 30 days, skipped');
    },

    addOutline: window.add,

    finish() {
      window.flush();
      if (unjoined > USUAL_UNJOINED_SHARE * settled)
        note(
          `${unjoined} of ${settled} spans have no parent near them, so their calls and self times may be wrong: sort the export by time or trace, not by service`,
        );
      const calls: Call[] = [];
      const values = cells.summarise((cell, callee, timeSeconds) => {
        for (const caller of cell.callers.toSorted()) calls.push({ timeSeconds, caller, callee });
        return [
          cell.spans / stepSeconds,
          cell.errors / stepSeconds,
          ...durationQuantiles(cell.served, [0.5, 0.9]).map((microseconds) => microseconds / 1e6),
          cell.selfMicroseconds / cell.spans / 1e6,
        ];
      });
      return {
        modality: 'traces',
        kinds: [
          [SPAN_KINDS.spans, 0],
          [SPAN_KINDS.errors, 0],
          [SPAN_KINDS.median, NaN],
          [SPAN_KINDS.slow, NaN],
          [SPAN_KINDS.selfTime, NaN],
        ],
        values,
        tallies: cells.tallies,
        calls: calls.toSorted((a, b) => a.timeSeconds - b.timeSeconds),
      };
    },
  };
}
