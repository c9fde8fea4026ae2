// How often OTLP telemetry has news. Metrics that come each minute, with no logs or spans, are recorded
// each minute, as a file of them would be read.
import type { RecordedStep } from '@forewarn/telemetry';
import { least } from 'd3-array';
import { z } from 'zod';

/** Exports jitter, so an interval this near to a usual one is taken to be that. */
const USUAL = { seconds: [5, 10, 15, 20, 30, 60, 120, 300], factor: 1.2 };
/** Another interval is followed once it has differed by this factor for this long. */
const CHANGE = { factor: 1.4, finerSeconds: 300, coarserSeconds: 3600 };
/** By then the slowest metrics whose interval can be measured have come twice, and their step has begun. */
export const FOUND_WITHIN_SECONDS = 300;

export const cadenceSchema = z.strictObject({
  /** Zero while there are logs or spans, which come all the time. */
  seconds: z.number(),
  differsSinceSeconds: z.number().optional(),
});
export type Cadence = z.output<typeof cadenceSchema>;

const factorBetween = (a: number, b: number): number => Math.max(a / b, b / a);

function intervalOf({ values, sampleSeconds }: RecordedStep): number | undefined {
  if (values.some(([, modality]) => modality !== 'metrics')) return 0;
  if (values.length === 0 || !sampleSeconds) return undefined;
  const usual = least(USUAL.seconds, (seconds) => factorBetween(seconds, sampleSeconds))!;
  return factorBetween(usual, sampleSeconds) <= USUAL.factor ? usual : Math.round(sampleSeconds);
}

export function cadenceAfter(before: Cadence | undefined, step: RecordedStep): Cadence | undefined {
  const seconds = intervalOf(step);
  if (seconds === undefined) return before;
  if (!before || seconds === 0) return { seconds };
  if (factorBetween(seconds, before.seconds) < CHANGE.factor) return { seconds: before.seconds };
  const { differsSinceSeconds = step.timeSeconds } = before;
  const neededSeconds = seconds < before.seconds ? CHANGE.finerSeconds : CHANGE.coarserSeconds;
  return step.timeSeconds - differsSinceSeconds >= neededSeconds
    ? { seconds }
    : { ...before, differsSinceSeconds };
}
