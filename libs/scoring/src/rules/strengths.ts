// What a pooled model's rules see in each service, before asking who is to blame.
import type { Pooled } from '@forewarn/contracts';
import {
  LOG_SCALE,
  MIDDLE_CADENCE_SECONDS,
  offsetOf,
  POOL_INPUT,
  POOLED_WIDTH,
  POOLS,
  SERVICE_INPUT,
  type Frame,
  type Pool,
} from '@forewarn/features';
import { max } from 'd3-array';

/** Each is [services]. */
export interface Strengths {
  /** Of its latency and errors, which a callee may have caused. */
  symptoms: Float64Array;
  /** Of all else. */
  own: Float64Array;
  totals: Float64Array;
}

const OFFSETS = POOLS.map(offsetOf);
export const SYMPTOMS = new Set<Pool>(['latency', 'errors']);
const IS_SYMPTOM = POOLS.map((pool) => SYMPTOMS.has(pool));

export function strengthsIn({ services, inputs }: Frame, rule: Pooled['rules']): Strengths {
  const { values } = inputs.metrics!;
  const weights = POOLS.map((pool) => rule[pool]);
  const [symptoms, own, totals] = [0, 1, 2].map(() => new Float64Array(services.length)) as [
    Float64Array,
    Float64Array,
    Float64Array,
  ];
  for (let v = 0; v < services.length; v++) {
    let [symptomSquares, ownSquares] = [0, 0];
    for (let p = 0; p < OFFSETS.length; p++) {
      const at = v * POOLED_WIDTH + OFFSETS[p]!;
      const strength =
        weights[p]! *
        values[at + POOL_INPUT.strength]! *
        (1 + rule.breadth * values[at + POOL_INPUT.breadth]!);
      if (IS_SYMPTOM[p]) symptomSquares += strength * strength;
      else ownSquares += strength * strength;
    }
    symptoms[v] = Math.sqrt(symptomSquares);
    own[v] = Math.sqrt(ownSquares);
    totals[v] = Math.sqrt(symptomSquares + ownSquares);
  }
  return { symptoms, own, totals };
}

/** The strength of the fault in the system as a whole. */
export function overall(totals: Float64Array, { secondShare }: Pooled['rules']): number {
  let [first, second] = [0, 0];
  for (const total of totals)
    if (total > first) [first, second] = [total, first];
    else second = Math.max(second, total);
  return first + secondShare * second;
}

/** For each service, the strength of its worst rise that can hurt and has gone on for a while. */
export const lastingIn = (
  { services, findings, timeSeconds }: Frame,
  entryServices: string[],
  rule: Pooled['rules'],
): Float64Array =>
  Float64Array.from(
    services,
    (service) =>
      max(findings!.get(service)?.moved ?? [], ({ pool, strength, isDrift, sinceSeconds }) => {
        const isSymptom = SYMPTOMS.has(pool);
        const canHurt = isSymptom || (isDrift && pool === 'memory');
        const neededSeconds = isDrift ? rule.driftSeconds : rule.lastingSeconds;
        if (!canHurt || timeSeconds - sinceSeconds < neededSeconds) return 0;
        const isFelt = isSymptom && entryServices.includes(service);
        return (isFelt ? rule.feltFactor : 1) * rule[pool] * strength;
      }) ?? 0,
  );

const ERRORS = offsetOf('errors') + POOL_INPUT.strength;

export const errorStrength = ({ inputs }: Frame, v: number): number =>
  inputs.metrics!.values[v * POOLED_WIDTH + ERRORS]!;

/** Of the newest sample alone. */
export const errorSize = ({ inputs }: Frame, v: number): number =>
  inputs.metrics!.values[v * POOLED_WIDTH + offsetOf('errors') + POOL_INPUT.size]!;

export const releasedShare = ({ inputs }: Frame, v: number): number =>
  inputs.metrics!.values[v * POOLED_WIDTH + SERVICE_INPUT.released]!;

/** From 0 to 1: how far the worst errors look like the work of a release. */
export const errorsAfterRelease = (frame: Frame, rule: Pooled['rules']): number =>
  Math.min(1, max(frame.services, (_, v) => errorStrength(frame, v))! / rule.warning) *
  max(frame.services, (_, v) => releasedShare(frame, v))!;

/** The log of how many times a minute a service is sampled, from 0 up. */
export const finenessOf = ({ inputs }: Frame, v: number): number =>
  Math.max(
    0,
    Math.log(60 / MIDDLE_CADENCE_SECONDS) -
      LOG_SCALE * (inputs.metrics!.values[v * POOLED_WIDTH + SERVICE_INPUT.cadence] ?? Infinity),
  );

const TRAFFIC = offsetOf('traffic');

/** For each service, from 0 to 1, its usual requests over the busiest one's. 1 where they are not counted. */
export function reachesIn({ services, inputs }: Frame): number[] {
  const { values } = inputs.metrics!;
  const bulks = services.map((_, v) => {
    const at = v * POOLED_WIDTH + TRAFFIC;
    return values[at + POOL_INPUT.present] ? values[at + POOL_INPUT.bulk] : undefined;
  });
  const most = max(bulks, (bulk) => bulk) ?? 0;
  return bulks.map((bulk) => Math.exp(LOG_SCALE * ((bulk ?? most) - most)));
}

/** Whether requests have stopped at an entry service or, with none counted there, at most services. */
export function hasTrafficStopped(
  { services, inputs }: Frame,
  entryServices: string[],
  rule: Pooled['rules'],
): boolean {
  const { values } = inputs.metrics!;
  const counted = [...services.keys()].filter(
    (v) => values[v * POOLED_WIDTH + TRAFFIC + POOL_INPUT.present],
  );
  const hasStopped = (v: number): boolean => {
    const at = v * POOLED_WIDTH + TRAFFIC;
    const spreads = Math.sinh(2 * values[at + POOL_INPUT.level]!);
    return values[at + POOL_INPUT.short]! > rule.outage && spreads > rule.halfSpreads;
  };
  const entries = counted.filter((v) => entryServices.includes(services[v]!));
  return entries.length
    ? entries.some(hasStopped)
    : counted.filter(hasStopped).length > counted.length / 2;
}
