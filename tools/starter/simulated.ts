// The starter's simulated lessons: many small systems, each watched from minutes to days.
import { qualifiedCalls, type Dependency } from '@forewarn/dataset';
import { atStep, windowsOf, type Window } from '@forewarn/features';
import type { Example, ModelSetting } from '@forewarn/models';
import { HISTORY_FAULT_KINDS, simulateHistory } from '@forewarn/simulator';
import { rowsOf, toTimeline, withReleases } from '@forewarn/telemetry';
import { max, range, sum } from 'd3-array';
import { diceOf, roughen, type Dice } from './roughen.ts';

type History = ReturnType<typeof simulateHistory>;
type Fault = History['faults'][number];

export interface Lessons {
  calls: Dependency[];
  /** Each list's shares add up to 1, or it is empty. */
  healthy: Example[];
  faults: Example[][];
}

const STEPS = [5, 5, 10, 15, 15, 30, 60, 60, 60, 60, 120, 300, 300];
/** One recording in so many is long enough to have earlier days. */
const LONG = { share: 0.12, days: [2, 9], services: 3 } as const;
/** A fault is taught once one of its services has news of this strength. Before that no one could tell. */
const VISIBLE_STRENGTH = 0.3;
/** Of each fault, and of each recording's healthy time. */
const KEPT = { faulty: 16, unusual: 30, calm: 10 };
/** After a fault has ended, so many rows are neither healthy nor faulty. */
const RECOVERY_ROWS = 6;

function draw(seed: number, dice: Dice): History {
  const isLong = dice.chance(LONG.share);
  const stepSeconds = isLong ? dice.pick([120, 300, 300]) : dice.pick(STEPS);
  const services = Math.floor(dice.scaled(1, isLong ? LONG.services + 1 : 25));
  const rows = isLong ? (dice.between(...LONG.days) * 86_400) / stepSeconds : dice.scaled(50, 500);
  const durationSeconds = Math.round(rows) * stepSeconds;
  const count = Math.min(6, Math.ceil(rows / 150));
  const slotSeconds = durationSeconds / count;
  const modalities = dice.pick([
    ['metrics'],
    ['metrics'],
    ['metrics'],
    ['metrics'],
    ['metrics', 'traces'],
    ['metrics', 'logs', 'traces'],
  ] as const);
  const busy = Math.max(1, Math.min(8, 20_000 / durationSeconds));
  return simulateHistory({
    seed,
    services,
    stepSeconds,
    durationSeconds,
    modalities: [...modalities],
    faults: range(count).map((i) => ({
      atSeconds: Math.round((i + dice.between(0.3, 0.6)) * slotSeconds),
      kinds: HISTORY_FAULT_KINDS.filter((kind) => modalities.length > 1 || !kind.endsWith('-only')),
      harmful: dice.chance(0.65),
      buildUpSeconds: Math.ceil(
        dice.chance(0.55) ? dice.scaled(1, 30) : dice.scaled(slotSeconds / 40, slotSeconds / 4),
      ),
      holdSeconds: Math.ceil(
        Math.min(slotSeconds / 7, dice.scaled(4, 30) * Math.max(15, stepSeconds)),
      ),
    })),
    releasesPerDay: busy * Math.min(services, 8),
    restartsPerDay: busy * Math.min(services, 4) * 0.5,
    scalingsPerDay: busy * Math.min(services, 4),
    surgesPerDay: busy * 2,
    trafficStepsPerDay: busy * 0.5,
    turnoverPerDay: busy * 0.5,
    jobShare: 0.1,
  });
}

/**
 * Where no series says what it measures, the commonest sign of trouble is that a service suddenly does
 * much less work. Adds such faults in place, in the stretches that have none.
 */
function loseWork({ recording, faults }: History, dice: Dice): void {
  const { times, stepSeconds, series } = recording;
  for (const _ of range(Math.min(4, Math.ceil(times.length / 200)))) {
    const first = Math.floor(dice.between(0.2, 0.95) * times.length);
    const last = Math.min(times.length - 1, first + Math.ceil(dice.scaled(4, 20)));
    const [startSeconds, endSeconds] = [times[first]!, times[last]!];
    const margin = 2 * RECOVERY_ROWS * stepSeconds;
    if (
      faults.some(
        (f) =>
          f.startSeconds < endSeconds + margin &&
          (f.endSeconds ?? Infinity) > startSeconds - margin,
      )
    )
      continue;
    const { service } = dice.pick(series);
    const left = dice.scaled(0.1, 0.5);
    for (const own of series)
      if (own.service === service && ['workload', 'cpu'].includes(own.kind))
        for (let row = first; row <= last; row++) own.values[row]! *= left;
    const path = [{ service, timeSeconds: startSeconds }];
    const unknown = { violationSeconds: null, failureSeconds: null, crashSeconds: null };
    faults.push({ kind: 'traffic-stop', service, startSeconds, endSeconds, path, ...unknown });
  }
}

/** Teams release several services together, so harmless releases are added around bad ones, and around some other faults. */
function releasesOf({ recording, releases, faults }: History, dice: Dice): History['releases'] {
  const innocent = faults
    .filter(({ kind }) => dice.chance(kind.startsWith('release') ? 0.6 : 0.08))
    .flatMap(({ startSeconds }) =>
      range(dice.between(1, 5)).map(() => ({
        service: dice.pick(recording.series).service,
        timeSeconds: startSeconds + dice.between(-400, 200),
      })),
    );
  return [...releases, ...innocent];
}

const strengthIn = (window: Window, services?: string[]): number =>
  max(window.at(-1)!.findings!, ([service, { moved }]) =>
    !services || services.includes(service) ? max(moved, ({ strength }) => strength) : 0,
  ) ?? 0;

function sharing(examples: Example[]): Example[] {
  const total = sum(examples, ({ share }) => share);
  return examples.map((example) => ({ ...example, share: example.share / total }));
}

/** The first `count` of them, then ever fewer, since a warning is worth most early. */
function earlyOnes(examples: Example[], count: number): Example[] {
  const places = new Set(
    range(count).map((i) => Math.floor(examples.length ** ((i + 1) / count)) - 1),
  );
  return examples.filter((_, i) => places.has(i));
}

export function simulatedLessons(shared: ModelSetting, seed: number): Lessons {
  const dice = diceOf(seed);
  const history = draw(seed, dice);
  const isUnnamed = dice.chance(history.calls.length < 2 ? 0.5 : 0.12);
  if (isUnnamed) loseWork(history, dice);
  const system = `simulated-${seed}`;
  const named = (service: string): string => `${system}/${service}`;
  const rough = roughen(history.recording, isUnnamed, dice);
  const { series, ...recording } = dice.chance(0.7)
    ? withReleases(rough, releasesOf(history, dice))
    : rough;
  const marked = dice.chance(0.8) ? history.entryServices.map(named) : [];
  const setting = atStep(
    { ...shared, features: { ...shared.features, marked } },
    recording.stepSeconds,
  );
  const { stepSeconds } = setting.features.plan;
  const timeline = toTimeline(
    { ...recording, series: series.map((s) => ({ ...s, service: named(s.service) })) },
    stepSeconds,
  );
  const { horizonSeconds } = shared.config.labels;

  const healthy: Example[] = [];
  const faulty = new Map<Fault, Example[]>(history.faults.map((fault) => [fault, []]));
  for (const window of windowsOf(rowsOf(timeline), setting)) {
    const { timeSeconds, services } = window.at(-1)!;
    const [fault, ...others] = history.faults.filter(
      ({ startSeconds, endSeconds }) =>
        timeSeconds >= startSeconds &&
        timeSeconds <= (endSeconds ?? Infinity) + Math.max(60, RECOVERY_ROWS * stepSeconds),
    );
    if (!fault) {
      const target = { failing: false, faulty: false, culprit: null };
      healthy.push({ window, target, share: strengthIn(window) });
      continue;
    }
    const reached = fault.path.filter((each) => each.timeSeconds + stepSeconds <= timeSeconds);
    const isVisible =
      strengthIn(
        window,
        reached.map(({ service }) => named(service)),
      ) >= VISIBLE_STRENGTH;
    if (others.length || !isVisible || timeSeconds > (fault.endSeconds ?? Infinity)) continue;
    const failing = (fault.failureSeconds ?? Infinity) - timeSeconds <= horizonSeconds;
    const isTold = services.includes(named(fault.service));
    faulty.get(fault)!.push({
      window,
      target: { failing, faulty: true, culprit: isTold ? named(fault.service) : null },
      share: 1,
    });
  }

  // False alarms come from the most unusual healthy windows.
  const ordered = healthy.toSorted((a, b) => b.share - a.share);
  const unusual = earlyOnes(
    ordered.slice(0, Math.max(KEPT.unusual, ordered.length / 10)),
    KEPT.unusual,
  );
  const calm = healthy.length ? range(KEPT.calm).map(() => dice.pick(healthy)) : [];
  return {
    calls: dice.chance(0.8) ? qualifiedCalls(system, history.calls) : [],
    healthy: sharing([...unusual, ...calm].map((example) => ({ ...example, share: 1 }))),
    faults: [...faulty.values()]
      .map((own) => sharing(earlyOnes(own, KEPT.faulty)))
      .filter((own) => own.length),
  };
}
