// Principal components of all of a system's series at once. A service's score is its part of what
// the components leave unexplained. Unlike the networks, this has weights for each known service.
import { InputError } from '@forewarn/contracts';
import type { Window } from '@forewarn/features';
import { bisectLeft, cumsum, range } from 'd3-array';
import { EigenvalueDecomposition, Matrix } from 'ml-matrix';
import type { Weights } from '../batch.ts';
import { requireFitting } from '../declarations.ts';
import {
  deviationPacker,
  INPUTS,
  LEVEL,
  PRESENT,
  recentSamples,
  recentState,
} from '../label-free/deviations.ts';
import { epochDrawer } from '../label-free/healthy-windows.ts';
import { nodePredictor, type NodeScorer } from '../label-free/predictor.ts';
import type { Model, ModelSetting } from '../model.ts';
import { randomFor } from '../random.ts';

const EXPLAINED_SHARE = 0.9;
/** The decomposition is cubic in the series, and takes about a minute for this many. */
const MAX_SERIES = 2000;

/** Each service's weight is [channels, 1 + components]: a series' mean, then its loadings. */
export const pca: Model = {
  async train(setting, run) {
    const channels = setting.features.channels.length;
    const windows = epochDrawer(setting, run.cases)(randomFor(setting.config.seed, 'order', 0));
    const services = [...new Set(windows.flatMap((window) => window.at(-1)!.services))].toSorted();
    const series = services.length * channels;
    if (series > MAX_SERIES)
      throw new InputError(
        `model=pca takes at most ${MAX_SERIES} series, and ${services.length} services by ${channels} channels are ${series}. Lower features.maxChannels, or use model=anomaly.`,
      );
    const x = levelsOf(setting, windows, services);
    const means = x.mean('column');
    const { realEigenvalues, eigenvectorMatrix } = new EigenvalueDecomposition(
      x.subRowVector(means).transpose().mmul(x),
      { assumeSymmetric: true },
    );
    // The eigenvalues ascend.
    const explained = cumsum(realEigenvalues.toReversed().map((value) => Math.max(0, value)));
    const count = 1 + bisectLeft(explained, EXPLAINED_SHARE * explained.at(-1)!);
    const rows = means.map((mean, i) => [mean, ...eigenvectorMatrix.getRow(i).slice(-count)]);
    return Object.fromEntries(
      services.map((service, s) => {
        const values = Float32Array.from(rows.slice(s * channels, (s + 1) * channels).flat());
        return [service, { shape: [channels, 1 + count], values }];
      }),
    );
  },

  load: async (setting, members) =>
    nodePredictor(
      setting,
      members.map((weights) => residualScorer(setting, weights)),
    ),
};

/** [windows, services × channels], zero where a series is missing. */
function levelsOf(setting: ModelSetting, windows: Window[], services: string[]): Matrix {
  const pack = deviationPacker(setting);
  const channels = setting.features.channels.length;
  const x = Matrix.zeros(windows.length, services.length * channels);
  windows.forEach((window, row) => {
    const state = recentState(pack([window]), recentSamples(setting));
    window.at(-1)!.services.forEach((service, v) => {
      const first = bisectLeft(services, service) * channels;
      for (const c of range(channels))
        x.set(row, first + c, state[(v * channels + c) * INPUTS + LEVEL]!);
    });
  });
  return x;
}

function residualScorer(setting: ModelSetting, weights: Weights): NodeScorer {
  const channels = setting.features.channels.length;
  const width = Object.values(weights)[0]?.shape[1] ?? 1;
  const known = new Map(Object.entries(weights).map(([service, { values }]) => [service, values]));
  requireFitting(
    Object.fromEntries([...known.keys()].map((service) => [service, [channels, width]])),
    [weights],
  );
  // Nothing explains a new service's series.
  const unknown = new Float32Array(channels * width);

  return (batch, windows) => {
    const state = recentState(batch, recentSamples(setting));
    const anomaly = windows.flatMap((window, b) => {
      const services = window.at(-1)!.services.map((service, v) =>
        range(channels).flatMap((c) => {
          const at = ((batch.windowOffsets[b]! + v) * channels + c) * INPUTS;
          const row = (known.get(service) ?? unknown).subarray(c * width, (c + 1) * width);
          return state[at + PRESENT] ? { centred: state[at + LEVEL]! - row[0]!, row } : [];
        }),
      );
      const coordinates = new Float64Array(width);
      for (const { centred, row } of services.flat())
        for (let k = 1; k < width; k++) coordinates[k]! += centred * row[k]!;
      const residual = ({ centred, row }: (typeof services)[0][0]): number => {
        for (let k = 1; k < width; k++) centred -= coordinates[k]! * row[k]!;
        return centred;
      };
      return services.map((series) => Math.hypot(...series.map(residual)));
    });
    return { anomaly };
  };
}
