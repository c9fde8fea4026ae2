// Makes simulated telemetry as untidy as a stranger's: other kinds, missing ones, spikes and odd gauges.
import type { Recording, Series } from '@forewarn/telemetry';
import { group, mean, range } from 'd3-array';
import { randomLcg, randomNormal, randomPoisson } from 'd3-random';

export interface Dice {
  chance(share: number): boolean;
  between(least: number, most: number): number;
  /** Evenly on a log scale. */
  scaled(least: number, most: number): number;
  pick<T>(items: readonly T[]): T;
  normal(): number;
  count(mean: number): number;
}

export function diceOf(seed: number): Dice {
  const unit = randomLcg(seed);
  // Near seeds give near first draws.
  for (let i = 0; i < 4; i++) unit();
  const poisson = randomPoisson.source(unit);
  return {
    chance: (share) => unit() < share,
    between: (least, most) => least + (most - least) * unit(),
    scaled: (least, most) => least * (most / least) ** unit(),
    pick: (items) => items[Math.floor(unit() * items.length)]!,
    normal: randomNormal.source(unit)(),
    count: (expected) => poisson(expected)(),
  };
}

/** Multiplies by noise that remembers its last value, and by spikes of a sample or a few. */
function disturbed(
  values: Float32Array,
  noise: number,
  spikeShare: number,
  most: number,
  dice: Dice,
): Float32Array {
  const memory = dice.between(0, 0.7);
  const usualSpike = dice.scaled(1.5, most);
  let [wander, spike] = [0, 1];
  return values.map((value) => {
    wander = memory * wander + Math.sqrt(1 - memory ** 2) * noise * dice.normal();
    if (!dice.chance(0.3)) spike = 1;
    if (dice.chance(spikeShare)) spike = usualSpike ** dice.between(0.4, 1.2);
    return value * Math.exp(wander) * spike;
  });
}

/** Sets stretches of a few samples, and now and then of many, to about `high`. */
function interrupted(
  values: Float32Array,
  share: number,
  stays: number,
  high: number,
  dice: Dice,
): Float32Array {
  let level = 0;
  return values.map((value) => {
    if (dice.chance(share)) level = high * Math.exp(dice.normal());
    else if (!dice.chance(stays)) level = 0;
    return level ? value + level : value;
  });
}

/** Each makes a series of an unknown kind from a service's own. */
type Oddity = (own: Map<string, Float32Array>, dice: Dice) => Float32Array;

const following =
  (kind: string): Oddity =>
  (own, dice) => {
    const power = dice.between(0.6, 1.2);
    const source = own.get(kind) ?? own.get('cpu')!;
    const spikeShare = dice.chance(0.3) ? dice.scaled(0.001, 0.05) : 0;
    return disturbed(
      source.map((value) => Math.abs(value) ** power),
      dice.scaled(0.01, 0.25),
      spikeShare,
      6,
      dice,
    );
  };

const leftOf =
  (kind: string): Oddity =>
  (own, dice) => {
    const values = own.get(kind)!;
    const capacity = mean(values.subarray(0, 20))! * dice.scaled(2, 8);
    return values.map((value) => Math.max(0.02 * capacity, capacity - value));
  };

const stepping: Oddity = (own, dice) => {
  const share = dice.scaled(0.0002, 0.004);
  const size = dice.scaled(0.05, 1);
  let level = 1;
  return own
    .get('cpu')!
    .map(() => (level = dice.chance(share) ? Math.exp(size * dice.normal()) : level));
};

const sparse: Oddity = (own, dice) => {
  const [share, stays] = [dice.scaled(0.0003, 0.1), dice.between(0.1, 0.7)];
  let level = 0;
  return own.get('cpu')!.map(() => {
    if (dice.chance(share)) level = Math.ceil(dice.scaled(1, 30));
    else if (!dice.chance(stays)) level = 0;
    return level;
  });
};

const smallCount: Oddity = (own, dice) => {
  const expected = dice.scaled(0.2, 10);
  let count = 0;
  return own.get('cpu')!.map(() => (count = dice.chance(0.6) ? dice.count(expected) : count));
};

const filling: Oddity = (own, dice) => {
  const growth = dice.scaled(0.01, 0.3) / own.get('cpu')!.length;
  return own.get('cpu')!.map((_, row) => 1 + growth * row);
};

const ODDITIES = [
  ...['workload', 'workload', 'workload', 'cpu', 'cpu', 'mem'].map(following),
  leftOf('cpu'),
  leftOf('mem'),
  stepping,
  sparse,
  smallCount,
  filling,
];

/** Each choice is made once for the recording, as a team's exporters are the same for all its services. */
export function roughen(recording: Recording, isUnnamed: boolean, dice: Dice): Recording {
  const oddities = range(
    isUnnamed ? dice.between(6, 16) : dice.chance(0.4) ? dice.scaled(1, 20) : 0,
  ).map(() => dice.pick(ODDITIES));
  const dropped = new Set([
    ...(dice.chance(0.25) ? ['workload'] : []),
    ...(dice.chance(0.15) ? ['error'] : []),
    ...(dice.chance(0.4) ? ['latency-50'] : []),
    ...(dice.chance(0.15) ? ['cpu', 'mem'] : []),
    ...(dice.chance(isUnnamed ? 0.5 : 0.08) ? ['latency-50', 'latency-90'] : []),
  ]);
  const hasTail = dice.chance(0.5) && !dropped.has('latency-90');
  // Such as the calls that a service makes, among which are long polls that hurt nobody.
  const polls = dice.chance(0.25) && {
    share: dice.scaled(0.003, 0.05),
    stays: dice.between(0.2, 0.8),
    seconds: dice.scaled(0.5, 60),
  };
  const roughness = dice.chance(0.3) ? 0 : dice.scaled(0.15, 1);
  const lostShare = dice.chance(0.15) ? dice.scaled(0.005, 0.1) : 0;

  const series = [...group(recording.series, ({ service }) => service)].flatMap(
    ([service, all]) => {
      const own = new Map(all.map(({ kind, values }) => [kind, values]));
      const made = new Map(own);
      const disturb = (
        kind: string,
        from: string,
        noise: number,
        spikeShare: number,
        most: number,
      ): void => {
        if (own.has(from))
          made.set(
            kind,
            disturbed(
              own.get(from)!,
              roughness * dice.scaled(noise / 10, noise),
              roughness * dice.scaled(spikeShare / 50, spikeShare),
              most,
              dice,
            ),
          );
      };
      disturb('cpu', 'cpu', 0.4, 0.06, 12);
      disturb('latency-90', 'latency-90', 0.5, 0.1, 30);
      if (hasTail) disturb('latency-99', 'latency-90', 0.8, 0.2, 100);
      if (polls && own.has('latency-50'))
        made.set(
          'outgoing-latency',
          interrupted(own.get('latency-50')!, polls.share, polls.stays, polls.seconds, dice),
        );
      if (own.has('error') && dice.chance(roughness / 2)) {
        const size = mean(own.get('workload')!)! * dice.scaled(0.002, 0.05);
        made.set(
          'error',
          interrupted(own.get('error')!, dice.scaled(0.001, 0.03), 0.25, size, dice),
        );
      }
      if (dropped.has('workload') && own.has('workload') && !dropped.has('error')) {
        made.set(
          'error-ratio',
          made.get('error')!.map((errors, row) => errors / own.get('workload')![row]!),
        );
        made.delete('error');
      }
      for (const kind of dropped) made.delete(kind);
      oddities.forEach((oddity, i) => made.set(`odd${i}`, oddity(own, dice)));
      const isGone = own.get('cpu')!;
      return [...made].flatMap(([kind, values], i): Series | [] => {
        const { modality = 'metrics' } = all.find((s) => s.kind === kind) ?? {};
        if (kind.endsWith('-limit') || kind === 'release') return [];
        return {
          service,
          modality,
          kind: isUnnamed && modality === 'metrics' ? `m${i}` : kind,
          values: values.map((value, row) =>
            (modality === 'metrics' && Number.isNaN(isGone[row])) ||
            (lostShare && dice.chance(lostShare))
              ? NaN
              : value,
          ),
        };
      });
    },
  );
  return { ...recording, series };
}
