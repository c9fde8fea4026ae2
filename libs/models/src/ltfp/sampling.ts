import type { Incident } from '@forewarn/dataset';
import { windowsOf, type Window } from '@forewarn/features';
import { rowsOf, type Timeline } from '@forewarn/telemetry';
import { bisectRight, cumsum, shuffler, sum } from 'd3-array';
import { settingFor } from '../case-setting.ts';
import type { ModelSetting, TrainingCase } from '../model.ts';
import { dilute, dilutedFailure } from './dilute.ts';
import type { Example } from './example.ts';
import { targetAt, type Target } from './targets.ts';
import { healthyWeights } from './unusual.ts';

/** A warning is worth most this soon after a fault begins, or up to its failure if that is later. */
const EARLY_SECONDS = 200;
/** The share of a fault's draws that go to the rest of it, which keeps a long fault flagged. */
const LATE_SHARE = 0.15;
const STRENGTH = { least: 0.24, most: 0.8 };
/** A diluted fault shows later than the real one, so the first of its windows are not taught. */
const DILUTED_DELAY_SHARE = 0.1;

/** The windows of `cases` with their targets. Given `random`, they are cropped and diluted too. */
export function examplesOf(
  shared: ModelSetting,
  cases: TrainingCase[],
  random?: () => number,
): Example[] {
  const { cropStarts, objective } = shared.config.training;
  const dilutedShare = random && objective === 'faults' ? shared.config.training.dilutedShare : 0;
  const healthy: Example[][] = [];
  const faulty: Example[][] = [];
  for (const { timeline, incident } of cases) {
    const setting = settingFor(shared, timeline);
    const firstRow = random && cropStarts ? cropRows(setting, { timeline, incident }, random) : 0;
    const recorded = recordedExamples(setting, { timeline, incident }, firstRow);
    healthy.push(recorded.healthy);
    faulty.push(
      sharing((1 - dilutedShare) * (1 - LATE_SHARE), recorded.early),
      sharing((1 - dilutedShare) * LATE_SHARE, recorded.late),
    );
    if (random && incident && dilutedShare > 0)
      faulty.push(
        sharing(dilutedShare, dilutedExamples(setting, timeline, incident, firstRow, random)),
      );
  }
  const faultyShare = sum(faulty.flat(), (example) => example.share) || 1;
  const allHealthy = healthy.flat();
  const windows = allHealthy.map((example) => example.window);
  const weights =
    random && objective === 'faults' ? healthyWeights(windows, shared.features) : undefined;
  return [...sharing(faultyShare, allHealthy, weights), ...faulty.flat()];
}

function sharing(total: number, examples: Example[], weights?: number[]): Example[] {
  const unit = total / (weights ? sum(weights) : examples.length);
  examples.forEach((example, i) => (example.share = unit * (weights?.[i] ?? 1)));
  return examples;
}

/** A case loses some of its healthy start, so that nothing is learned from how long it has run. */
function cropRows(
  { features: { plan } }: ModelSetting,
  { timeline, incident }: TrainingCase,
  random: () => number,
): number {
  const healthyRows = incident
    ? (incident.healthyUntilSeconds - timeline.startSeconds) / plan.stepSeconds
    : timeline.length;
  const spareRows = Math.min(
    plan.baseline.length,
    healthyRows - plan.baseline.min - plan.windowSamples,
  );
  return Math.floor(random() ** 2 * Math.max(0, spareRows));
}

function recordedExamples(
  setting: ModelSetting,
  { timeline, incident }: TrainingCase,
  firstRow: number,
): Record<'healthy' | 'early' | 'late', Example[]> {
  const { config, features } = setting;
  const startSeconds = incident?.startSeconds ?? Infinity;
  const earlySeconds = Math.max(startSeconds + EARLY_SECONDS, incident?.failureSeconds ?? 0);
  // Once the baseline has taken a fault in, its windows look healthy and would only confuse.
  const heldSeconds = features.global
    ? Infinity
    : startSeconds +
      (features.pooled?.episodes.acceptSeconds ?? config.features.baseline.holdSeconds);
  const groups: ReturnType<typeof recordedExamples> = { healthy: [], early: [], late: [] };
  for (const window of windowsOf(rowsOf(timeline, firstRow), setting)) {
    const { timeSeconds } = window.at(-1)!;
    if (timeSeconds > Math.max(earlySeconds, heldSeconds)) break;
    const target = targetAt(timeSeconds, incident, config);
    // A pooled model judges what has lasted, which a fault's first sample has not.
    const isFirstSample =
      timeSeconds >= startSeconds && timeSeconds < startSeconds + timeline.stepSeconds;
    if (!target || (features.pooled && isFirstSample)) continue;
    const phase = timeSeconds <= earlySeconds ? 'early' : 'late';
    groups[(target.faulty ?? target.failing) ? phase : 'healthy'].push({
      window,
      target,
      share: 0,
    });
  }
  return groups;
}

/** Most recorded faults are blatant, and a network that saw only those would overlook mild ones. */
function dilutedExamples(
  setting: ModelSetting,
  timeline: Timeline,
  incident: Incident,
  firstRow: number,
  random: () => number,
): Example[] {
  const { config } = setting;
  const strength = STRENGTH.most * (STRENGTH.least / STRENGTH.most) ** random();
  const untilSeconds = Math.max(
    incident.startSeconds + EARLY_SECONDS,
    incident.failureSeconds ?? 0,
  );
  const mild = dilute(timeline, incident, untilSeconds, strength, setting);
  const endSeconds = timeline.startSeconds + timeline.length * timeline.stepSeconds;
  const lastsSeconds = Math.min(untilSeconds, endSeconds) - incident.startSeconds;
  const shownSeconds = incident.startSeconds + DILUTED_DELAY_SHARE * lastsSeconds;
  const failureSeconds = dilutedFailure(timeline, incident, strength, setting);
  const targetOf = (window: Window): Target => ({
    failing:
      failureSeconds === undefined
        ? null
        : failureSeconds - window.at(-1)!.timeSeconds <= config.labels.horizonSeconds,
    faulty: true,
    culprit: incident.service,
  });
  return [...windowsOf(rowsOf(mild, firstRow), setting)]
    .filter((window) => window.at(-1)!.timeSeconds >= shownSeconds)
    .map((window) => ({ window, target: targetOf(window), share: 0 }));
}

/** `count` examples drawn by their shares or, given no count, every example once in random order. */
export function drawEpoch(
  examples: Example[],
  count: number | null,
  random: () => number,
): Example[] {
  if (count === null) return shuffler(random)([...examples]);
  const bounds = cumsum(examples, (example: Example) => example.share);
  return Array.from(
    { length: count },
    () => examples[bisectRight(bounds, random() * bounds.at(-1)!, 0, bounds.length - 1)]!,
  );
}
