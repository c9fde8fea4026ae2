// What is wrong with the telemetry itself. Each function gives a message, or nothing if all is well.
import type { Missing, MonitorSettings, RecordCounts } from '@forewarn/contracts';
import { channelKey, requireFineEnough, type FeatureSchema } from '@forewarn/features';
import { listSome, type RecordedStep } from '@forewarn/telemetry';
import { median, rollup } from 'd3-array';

/** A kind of signal has drifted when its typical size is off by this factor for this long. */
const DRIFT = { factor: 10, seconds: 300 };
/** These are nearly always zero, and rise with a fault and not with drift. */
const SIGNS_OF_TROUBLE = /error|warning|rare/;
const DROPPING = { share: 0.05, seconds: 60 };

/** Whole signals and kinds of metric. Services are reported one by one. */
export function findMissingSignals(missing: Missing | undefined): string | undefined {
  const parts = Object.entries({
    signals: missing?.modalities ?? [],
    metrics: missing?.metrics ?? [],
  }).flatMap(([what, names]) => (names.length ? `${what} ${listSome(names)}` : []));
  return parts.length ? `nothing is coming from the ${parts.join('; the ')}` : undefined;
}

export function findMissingEntry(
  { sloLatency, sloErrorRatio }: Pick<MonitorSettings, 'sloLatency' | 'sloErrorRatio'>,
  system: { entryServices: string[] } | undefined,
): string | undefined {
  const hasSlo = sloLatency !== null || sloErrorRatio !== null;
  return hasSlo && system?.entryServices.length === 0
    ? 'no entry service is known for the SLO to apply to. Name one with --entry-service'
    : undefined;
}

/** By what it is about, each way in which one step is unlike the training data. */
function differences(step: RecordedStep, features: FeatureSchema): Map<string, string> {
  const found = new Map<string, string>();
  const sizes = rollup(
    step.values,
    (values) => median(values, ([, , , value]) => Math.abs(value) || undefined),
    ([, modality, kind]) => channelKey({ modality, kind }),
  );
  for (const channel of features.channels) {
    const ratio = (sizes.get(channelKey(channel)) ?? NaN) / channel.typical;
    if (!SIGNS_OF_TROUBLE.test(channel.kind) && Math.max(ratio, 1 / ratio) >= DRIFT.factor)
      found.set(
        channelKey(channel),
        `${channel.kind} is ${Number(ratio.toPrecision(2))} times its size in training`,
      );
  }
  if (!features.channels.some((channel) => sizes.has(channelKey(channel))))
    found.set('kinds', 'no kind of signal that the model was trained on is coming');

  const expected = new Set(features.expected.services);
  const services = [...new Set(step.values.map(([service]) => service))];
  const strangers = services.filter((service) => !expected.has(service));
  if (expected.size > 0 && strangers.length > services.length / 2)
    found.set('services', `most services are new since training: ${listSome(strangers)}`);
  try {
    requireFineEnough('The source', step.sampleSeconds, features.plan);
  } catch {
    found.set(
      'step',
      `metrics come every ${Math.round(step.sampleSeconds)} s, too seldom for a model with a ${features.plan.stepSeconds} s step`,
    );
  }
  return found;
}

/** Advances `since` in place by one step that has values. */
export function findDrift(
  since: Record<string, number>,
  step: RecordedStep,
  features: FeatureSchema,
): string | undefined {
  const found = differences(step, features);
  for (const subject of Object.keys(since)) if (!found.has(subject)) delete since[subject];
  const lasting = [...found].flatMap(([subject, message]) =>
    step.timeSeconds - (since[subject] ??= step.timeSeconds) >= DRIFT.seconds ? message : [],
  );
  return lasting.slice(0, 5).join('; ') || undefined;
}

const DROP_REASONS = {
  late: 'came after their step had closed',
  future: 'were timed in the future',
  invalid: 'had no service or no time',
  overLimit: 'were over a limit on names or on memory',
} as const;

/** Judges the records of each minute. A few late ones are usual. */
export class DropWatch {
  #before: RecordCounts;
  #message: string | undefined;

  constructor(
    counts: RecordCounts,
    private sinceSeconds: number,
  ) {
    this.#before = { ...counts };
  }

  check(counts: RecordCounts, nowSeconds: number): string | undefined {
    const added = (key: keyof RecordCounts): number => counts[key] - this.#before[key];
    const isOver = nowSeconds - this.sinceSeconds >= DROPPING.seconds;
    if (!isOver && (this.#message || !added('overLimit'))) return this.#message;
    const reasons = (Object.keys(DROP_REASONS) as (keyof typeof DROP_REASONS)[]).filter(added);
    const dropped = reasons.reduce((sum, reason) => sum + added(reason), 0);
    const isSerious =
      added('overLimit') || dropped > DROPPING.share * (dropped + added('recorded'));
    this.#message = isSerious
      ? `records are being dropped: ${reasons.map((r) => `${added(r)} ${DROP_REASONS[r]}`).join('; ')}`
      : undefined;
    [this.#before, this.sinceSeconds] = [{ ...counts }, nowSeconds];
    return this.#message;
  }
}
