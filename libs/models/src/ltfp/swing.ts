import type { FeatureSchema, FeatureSetting } from '@forewarn/features';
import { SPARSE_KINDS } from '@forewarn/telemetry';
import type { WindowBatch } from '../batch.ts';
import { between } from '../random.ts';
import { raise, seriesOf } from './batch-series.ts';
import type { WindowTarget } from './loss.ts';

/** Of the windows. With twice as many, faint faults are seen later. */
const SWUNG_SHARE = 0.15;
const SERVICES_TRIED = 2;
/** The log of the factor by which traffic rises or falls. */
const LOG_FACTOR = { least: 0.5, most: 2 };
/** Each other series follows with this chance, by a power of that factor. Most go up either way, as a cold service's do. */
const FOLLOWING = { chance: 0.5, leastPower: -0.3, mostPower: 1 };
/** These move with a fault, and hardly with traffic. */
const STEADY_KINDS = new Set([...SPARSE_KINDS, 'mem', 'errors', 'memory']);
/** A series' usual spread, as a share of its usual value. A rarely called service's traffic has a wide one. */
const RELATIVE_SPREAD = { traffic: { least: 0.1, most: 3 }, other: { least: 0.1, most: 1 } };

/**
 * Makes the traffic of some innocent services rise or fall, in place, and leaves the targets as they
 * are. Rarely called services do this all day, and a network that was trained on a system with none
 * takes it for a fault.
 */
export function swingTraffic(
  batch: WindowBatch,
  targets: WindowTarget[],
  setting: FeatureSetting,
  random: () => number,
): void {
  const { features } = setting;
  if (features.global) return;
  const { samples, windowOffsets } = batch;
  const uniform = (least: number, most: number): number => least + (most - least) * random();

  function swing(node: number): void {
    const all = seriesOf(batch, node, features);
    if (!all.some((series) => series.group === 'traffic')) return;
    const size = uniform(LOG_FACTOR.least, LOG_FACTOR.most);
    const direction = random() < 0.5 ? -1 : 1;
    const from = Math.floor(uniform(-samples / 2, samples));
    const rampSamples = uniform(1, 1 + samples / 2);
    const logFactorAt = (t: number): number =>
      size * Math.min(1, Math.max(0, (t - from + 1) / rampSamples));
    for (const series of all) {
      const isTraffic = series.group === 'traffic';
      if (!isTraffic && (STEADY_KINDS.has(series.kind) || random() >= FOLLOWING.chance)) continue;
      const power = isTraffic ? direction : uniform(FOLLOWING.leastPower, FOLLOWING.mostPower);
      const spread = between(RELATIVE_SPREAD[isTraffic ? 'traffic' : 'other'], random);
      raise(series, (t, ratio) => ratio * Math.expm1(power * logFactorAt(t)), spread, setting);
    }
  }

  targets.forEach(({ culprit }, b) => {
    if (random() >= SWUNG_SHARE) return;
    const first = windowOffsets[b]!;
    for (let i = 0; i < SERVICES_TRIED; i++) {
      const service = Math.floor(random() * (windowOffsets[b + 1]! - first));
      // A slower entry service would be a failure, which the target does not say.
      if (service !== culprit && !isEntry(batch, first + service, features)) swing(first + service);
    }
  });
}

/** The flag is a service's last input, if any are marked. */
function isEntry(
  { inputs, edgeOffsets }: WindowBatch,
  node: number,
  { marked }: FeatureSchema,
): boolean {
  const { values } = Object.values(inputs)[0]!;
  const perNode = values.length / (edgeOffsets.length - 1);
  return marked.length > 0 && values[(node + 1) * perNode - 1] === 1;
}
