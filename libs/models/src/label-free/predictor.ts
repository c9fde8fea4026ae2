import type { Window } from '@forewarn/features';
import { max, range } from 'd3-array';
import type { ModelOutput, ModelSetting, Predictor } from '../model.ts';
import { randomFor } from '../random.ts';
import { deviationPacker, type Deviations } from './deviations.ts';
import { fixedDraw } from './healthy-windows.ts';
import { plantShifts, standardPlanting } from './shifts.ts';

const PLANTED = { windows: 512, batchSize: 32 };

/** Each is [nodes], from 0 up. */
export interface NodeScores {
  anomaly: ArrayLike<number>;
  /** The part of that which other nodes do not explain. All of it, unless given. */
  suspicion?: ArrayLike<number>;
}
export type NodeScorer = (batch: Deviations, windows: Window[]) => NodeScores;

interface Options {
  /**
   * Thresholds come from an exponential tail, so this should give healthy peaks one. For a
   * reconstruction error, the error itself overspends the alarm budget and its log misses faults.
   */
  signalOf?(anomaly: number): number;
  dispose?(): void;
}

/** Averages the members' scores. The highest anomaly is the sign of a fault, and suspicion ranks. */
export function nodePredictor(
  setting: ModelSetting,
  members: NodeScorer[],
  { signalOf = Math.sqrt, dispose = () => {} }: Options = {},
): Predictor {
  const pack = deviationPacker(setting);
  function scoresOf(batch: Deviations, windows: Window[]): Record<keyof NodeScores, Float64Array> {
    const means = {
      anomaly: new Float64Array(batch.nodes),
      suspicion: new Float64Array(batch.nodes),
    };
    for (const member of members) {
      const { anomaly, suspicion = anomaly } = member(batch, windows);
      for (let v = 0; v < batch.nodes; v++) {
        means.anomaly[v]! += anomaly[v]! / members.length;
        means.suspicion[v]! += suspicion[v]! / members.length;
      }
    }
    return means;
  }

  return {
    predict(windows) {
      const batch = pack(windows);
      const { anomaly, suspicion } = scoresOf(batch, windows);
      return windows.map((_, b): ModelOutput => {
        const [first, end] = [batch.windowOffsets[b]!, batch.windowOffsets[b + 1]!];
        return {
          faultLogit: signalOf(max(anomaly.subarray(first, end))!),
          failureLogit: null,
          serviceScores: [...suspicion.subarray(first, end)],
        };
      });
    },

    scorePlanted(cases) {
      const drawn = fixedDraw(setting, cases, PLANTED.windows);
      return range(0, drawn.length, PLANTED.batchSize).flatMap((from) => {
        const windows = drawn.slice(from, from + PLANTED.batchSize);
        const batch = pack(windows);
        const planting = standardPlanting(randomFor(0, 'planted', from));
        const planted = plantShifts(batch, setting, planting);
        const { anomaly } = scoresOf(batch, windows);
        return Array.from(anomaly, (risk, v) => ({ risk, positive: planted.has(v) }));
      });
    },
    dispose,
  };
}
