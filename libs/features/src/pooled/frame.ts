// From the services' memories to the network's inputs, and to what the rules and the evidence need beside them.
import type { Pooled } from '@forewarn/contracts';
import { max, min } from 'd3-array';
import type { Frame } from '../feature-state.ts';
import { clamp } from '../levels.ts';
import type { Findings, Moved } from './findings.ts';
import { forecastOf } from './forecast.ts';
import {
  INPUTS_PER_POOL,
  LOG_SCALE,
  MIDDLE_CADENCE_SECONDS,
  POOL_INPUT,
  POOLED_WIDTH,
  POOLS,
  SERVICE_INPUT,
  type Pool,
} from './pools.ts';
import type { News, SeriesMemory } from './series.ts';
import type { ServiceMemory } from './service.ts';

interface Moment {
  timeSeconds: number;
  stepSeconds: number;
  marked: string[];
  isAlarmOn: boolean;
}

/** Beyond 55 times the usual, more says nothing new. */
const MAX_SIZE = 4;
/** This brings a level to about the range of the other inputs. */
const LEVEL_SCALE = 2;
/** A series stays in view for this many rows without a sample, as a rarely called service's latency often is. */
const HELD_ROWS = 2;
/** A service that fails is called less, so its errors stay for longer. */
const HELD_ERROR_ROWS = 5;
/** Under this strength a series is not worth naming. */
const NOTABLE_STRENGTH = 0.05;

const poolOf = ({ role, news }: SeriesMemory): Pool =>
  role !== 'unknown' ? role : news.direction > 0 ? 'rise' : 'fall';

/** Writes the inputs of one pool that move. */
export function writeSizes(
  out: Float32Array,
  at: number,
  {
    size,
    short,
    long,
    strength,
    spread,
  }: Pick<News, 'size' | 'short' | 'long' | 'strength' | 'spread'>,
): void {
  out[at + POOL_INPUT.level] = Math.asinh(size / spread) / LEVEL_SCALE;
  out[at + POOL_INPUT.size] = clamp(size, MAX_SIZE);
  out[at + POOL_INPUT.short] = Math.min(short, MAX_SIZE);
  out[at + POOL_INPUT.long] = Math.min(long, MAX_SIZE);
  out[at + POOL_INPUT.strength] = Math.min(strength, MAX_SIZE);
}

const strongest: (SeriesMemory | undefined)[] = [];
const totals = new Float64Array(POOLS.length);

function writePools(out: Float32Array, first: number, shown: SeriesMemory[]): void {
  strongest.length = 0;
  totals.fill(0);
  for (const series of shown) {
    const p = POOLS.indexOf(poolOf(series));
    const { strength, size } = series.news;
    const best = strongest[p]?.news;
    if (!best || strength > best.strength || (strength === best.strength && size > best.size))
      strongest[p] = series;
    totals[p]! += strength;
  }
  strongest.forEach((series, p) => {
    const { news, usual, role } = series!;
    const at = first + p * INPUTS_PER_POOL;
    writeSizes(out, at, news);
    if (news.strength > 0)
      out[at + POOL_INPUT.breadth] =
        Math.log(totals[p]! / news.strength) * Math.min(1, news.strength);
    if (role !== 'errors' && role !== 'unknown')
      out[at + POOL_INPUT.bulk] = clamp(usual.bulk, MAX_SIZE) / LOG_SCALE;
    out[at + POOL_INPUT.present] = 1;
  });
}

/** A drift that set out from the usual value was too fast for that to follow, so it began about when it left its range. */
function beganSecondsOf({ news, episode, usual }: SeriesMemory): number {
  const isFast = episode && episode.size > 0 && news.usual >= usual.value * Math.exp(-usual.below);
  return isFast ? Math.max(news.sinceSeconds, episode.sinceSeconds) : news.sinceSeconds;
}

const movedOf = (series: SeriesMemory): Moved => ({
  modality: series.channel.modality,
  kind: series.isRatio ? 'error-ratio' : series.channel.kind,
  pool: poolOf(series),
  strength: series.news.strength,
  isDrift: series.news.isDrift,
  current: series.value,
  usual: series.news.usual * (series.isRatio ? 1 : series.divisor),
  sinceSeconds: series.news.sinceSeconds,
  beganSeconds: beganSecondsOf(series),
});

/** News of this strength is trouble, whose start the releases are set against. */
const TROUBLE_STRENGTH = 0.5;

/** A release is the more of a clue, the sooner after it the trouble began. With no trouble, that is reckoned from now. */
function markReleases(
  values: Float32Array,
  services: string[],
  findings: Findings,
  timeSeconds: number,
  rule: Pooled['rules'],
): void {
  const all = [...findings.values()];
  if (!all.some(({ releases }) => releases.length > 0)) return;
  const moved = all.flatMap((each) => each.moved);
  const strongest = max(moved, ({ strength }) => strength) ?? 0;
  const onsetSeconds =
    min(moved, ({ strength, sinceSeconds }) =>
      strength >= Math.max(TROUBLE_STRENGTH, strongest / 2) ? sinceSeconds : undefined,
    ) ?? timeSeconds;
  services.forEach((service, v) => {
    values[v * POOLED_WIDTH + SERVICE_INPUT.released] =
      max(findings.get(service)?.releases ?? [], (time) =>
        time > onsetSeconds || time < onsetSeconds - rule.clueSeconds
          ? 0
          : Math.exp((time - onsetSeconds) / rule.releaseSeconds),
      ) ?? 0;
  });
}

export function frameOf(
  memory: Map<string, ServiceMemory>,
  { timeSeconds, stepSeconds, marked, isAlarmOn }: Moment,
  rule: Pooled,
): Frame {
  const services: string[] = [];
  const values = new Float32Array(memory.size * POOLED_WIDTH);
  const findings: Findings = new Map();
  for (const [name, service] of memory) {
    const { heardSeconds, firstSeconds, cadences, releases } = service;
    const known = service.series.filter(({ isKnown }) => isKnown);
    const cadenceSeconds =
      (cadences.metrics ?? cadences.traces ?? cadences.logs)?.seconds ?? stepSeconds;
    const silentSeconds = timeSeconds - heardSeconds;
    const isSilent = silentSeconds > 0;
    const shown = known.filter(
      ({ idle, role }) => idle <= (role === 'errors' && !isSilent ? HELD_ERROR_ROWS : HELD_ROWS),
    );
    // One that has gone and hurt nobody is retired.
    const keptSeconds = Math.min(2 * rule.rules.clueSeconds, heardSeconds - firstSeconds);
    const isRetired =
      shown.length === 0 &&
      (keptSeconds < rule.usual.settledSeconds || (!isAlarmOn && silentSeconds > keptSeconds));
    if (known.length === 0 || isRetired) continue;
    const first = (services.push(name) - 1) * POOLED_WIDTH;
    writePools(values, first, shown);
    values[first + SERVICE_INPUT.silent] = Number(isSilent);
    values[first + SERVICE_INPUT.cadence] =
      Math.log(cadenceSeconds / MIDDLE_CADENCE_SECONDS) / LOG_SCALE;
    // Nothing under an hour shows, since in benchmarks the time since a case began gives the answer away.
    values[first + SERVICE_INPUT.history] =
      Math.log(Math.max(1, Math.min(168, (heardSeconds - firstSeconds) / 3600))) / LOG_SCALE;
    values[first + SERVICE_INPUT.entry] = Number(marked.includes(name));

    const moved = shown.filter(({ news }) => news.strength > NOTABLE_STRENGTH).map(movedOf);
    const headings = shown
      .filter(({ change }) => change.slope > 0)
      .flatMap((series) => forecastOf(series, service, marked.includes(name)) ?? []);
    if (moved.length + headings.length + releases.length > 0 || isSilent)
      findings.set(name, {
        moved,
        releases,
        headings,
        ...(headings.length > 0 && { kinds: known.map(({ channel }) => channel.kind) }),
        ...(isSilent && { silentSinceSeconds: heardSeconds + stepSeconds }),
      });
  }
  markReleases(values, services, findings, timeSeconds, rule.rules);
  const present = new Uint8Array(services.length).fill(1);
  return { timeSeconds, services, inputs: { metrics: { values, present } }, findings };
}
