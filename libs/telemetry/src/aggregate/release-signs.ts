// Notices releases in raw series: a new version, a restart, or a metric that states one. Files and
// live streams follow these rules alike, and neither looks at a later sample.
import { LATE } from '../grid.ts';
import { RELEASE_KIND } from '../kinds.ts';
import type { Origin } from '../meaning/identify.ts';
import type { Meaning } from '../meaning/meaning.ts';
import type { Version } from '../meaning/versions.ts';

/** A version that is unheard for this long, or for as many steps, has gone. */
const GONE = { seconds: 150, steps: 2.5 };
/** A service may be down for this long between two versions. */
const FORGOTTEN = { seconds: 900, steps: 3 };
/** The usual longest distance between a metric's samples. */
const SCRAPE_SECONDS = 60;
/** Clients work out a start time from the host's boot time, which moves as its clock is adjusted. */
const START_JITTER_SECONDS = 5;
const START_TIME = /^(process|container)-start-time/;
const UPTIME = /^(process|jvm)-uptime/;

interface Sampled {
  times: ArrayLike<number>;
  values: ArrayLike<number>;
  starts?: ArrayLike<number>;
}

/** Whether sample `i` shows a release, given the sample with a value before it, or -1. */
type Sign = (samples: Sampled, i: number, before: number, stepSeconds: number) => boolean;

/** A value that only goes on, as a release's number does, is no new release. */
const isStated: Sign = ({ times, values }, i, _, stepSeconds) =>
  values[i]! > 0 &&
  !(
    values[i] === values[i - 1] &&
    times[i]! - times[i - 1]! < LATE * Math.max(SCRAPE_SECONDS, stepSeconds)
  );

/** It may be a count of restarts, or their rate over some window. */
const hasMoreRestarts: Sign = ({ values }, i, before) =>
  values[i]! >= values[before]! + 1 || (values[before] === 0 && values[i]! > 0);

const hasLaterStart: Sign = ({ values }, i, before) =>
  values[i]! > values[before]! + START_JITTER_SECONDS;

const hasFallen: Sign = ({ values }, i, before) => values[i]! < values[before]!;

const countsAgain: Sign = (samples, i, before, stepSeconds) => {
  const { times, starts } = samples;
  const startSeconds = starts?.[i] ?? NaN;
  if (Number.isNaN(startSeconds)) return hasFallen(samples, i, before, stepSeconds);
  // Some senders give each point a start time of its own, and yet go on counting.
  return startSeconds > times[before]! && startSeconds < times[i]!;
};

/** Such a series is a list of releases, and no measurement. */
export const statesReleases = ({ uses }: Meaning): boolean => uses[0]?.kind === RELEASE_KIND;

/** Undefined if no value of the series can show a release. */
export function signOf(meaning: Meaning, origin: Origin): Sign | undefined {
  const { name, uses, isCounter } = meaning;
  if (statesReleases(meaning)) return isStated;
  if (uses[0]?.kind === 'restarts' || name === 'k8s-container-restarts') return hasMoreRestarts;
  if (START_TIME.test(name)) return hasLaterStart;
  if (UPTIME.test(name)) return hasFallen;
  return isCounter && origin.isOfOneProcess && !uses[0]?.bound ? countsAgain : undefined;
}

/** The times of the samples that show a release. */
export function timesShown(sign: Sign, samples: Sampled, stepSeconds: number): number[] {
  const shown: number[] = [];
  for (let i = 0, before = -1; i < samples.times.length; i++) {
    if (Number.isNaN(samples.values[i])) continue;
    if (sign(samples, i, before, stepSeconds)) shown.push(samples.times[i]!);
    before = i;
  }
  return shown;
}

interface Sighting {
  heardSeconds: number;
  /** Whether a series has shown it twice. Until then, another version may only have been slower to report. */
  isSettled: boolean;
}

/** Follows the versions that each service runs. More or fewer replicas of one version are no release. */
export class VersionWatch {
  /** By service, subject and value. */
  readonly #sightings = new Map<string, Map<number, Map<number, Sighting>>>();

  /** Notes a sample, in the order of their steps. Returns whether it is the first of a release. */
  see(
    service: string,
    [subject, value]: Version,
    timeSeconds: number,
    isRepeat: boolean,
    stepSeconds: number,
  ): boolean {
    let subjects = this.#sightings.get(service);
    if (!subjects) this.#sightings.set(service, (subjects = new Map()));
    let values = subjects.get(subject);
    if (!values) subjects.set(subject, (values = new Map()));
    let own = values.get(value);
    if (!own) values.set(value, (own = { heardSeconds: -Infinity, isSettled: false }));
    const goneSeconds = own.heardSeconds + Math.max(GONE.seconds, GONE.steps * stepSeconds);
    // A version that returns is a rollback only if another ran meanwhile.
    const isRelease =
      timeSeconds > goneSeconds &&
      [...values.values()].some(
        ({ heardSeconds, isSettled }) =>
          isSettled &&
          heardSeconds > goneSeconds &&
          heardSeconds >= forgottenBefore(timeSeconds, stepSeconds),
      );
    own.heardSeconds = Math.max(own.heardSeconds, timeSeconds);
    own.isSettled ||= isRepeat;
    return isRelease;
  }

  forget(timeSeconds: number, stepSeconds: number): void {
    const beforeSeconds = forgottenBefore(timeSeconds, stepSeconds);
    for (const [service, subjects] of this.#sightings) {
      for (const [subject, values] of subjects) {
        for (const [value, { heardSeconds }] of values)
          if (heardSeconds < beforeSeconds) values.delete(value);
        if (values.size === 0) subjects.delete(subject);
      }
      if (subjects.size === 0) this.#sightings.delete(service);
    }
  }
}

const forgottenBefore = (timeSeconds: number, stepSeconds: number): number =>
  timeSeconds - Math.max(FORGOTTEN.seconds, FORGOTTEN.steps * stepSeconds);
