// Trains and loads the anomaly model and its neural comparators.
import type { Window } from '@forewarn/features';
import { useBackend } from '@forewarn/kernels';
import { mean, range } from 'd3-array';
import { requireFitting } from '../declarations.ts';
import { runEpochs, type Update } from '../epochs.ts';
import type { Model, TrainingRun } from '../model.ts';
import { randomFor } from '../random.ts';
import { deviationPacker } from './deviations.ts';
import { epochDrawer, fixedDraw } from './healthy-windows.ts';
import { nodePredictor } from './predictor.ts';
import { declareWeights, Reconstructor, type Encoder } from './reconstructor.ts';
import { plantShifts, standardPlanting, swingLoad, type Planting } from './shifts.ts';

const VALIDATION = { windows: 256, batchSize: 32 };
/** In windows. Beyond 1, some faults fill a whole window, as a lasting one does. */
const MAX_FAULT_AGE = 1.25;
const STOCK_OPS_NOTE = 'slow on wasm: try training.backend=tfjs-node';

export const reconstructingModel = (encoder: Encoder): Model => ({
  async train(setting, run) {
    const { config, features } = setting;
    const { seed, training } = config;
    await useBackend(training.backend);
    const pack = deviationPacker(setting);
    const drawEpoch = epochDrawer(setting, run.cases);
    const validation = run.onEpoch ? fixedDraw(setting, run.validation, VALIDATION.windows) : [];
    const weights =
      run.resumeFrom?.weights ?? declareWeights(encoder, setting).initialWeights(seed);
    const network = new Reconstructor(encoder, setting, weights);

    function loss(windows: Window[], planting: Planting, update?: Update): number {
      const batch = pack(windows);
      swingLoad(batch, setting, planting);
      const target = network.stateOf(batch);
      plantShifts(batch, setting, planting);
      return network.loss(batch, target, update);
    }

    const note = encoder.usesStockOps && training.backend === 'wasm' ? ` (${STOCK_OPS_NOTE})` : '';
    const onProgress: TrainingRun['onProgress'] = (progress) =>
      run.onProgress({ ...progress, message: progress.message + note });
    const planting = {
      share: training.plantedShare,
      maxAge: MAX_FAULT_AGE * features.plan.windowSamples,
    };
    try {
      return await runEpochs<Window>(
        training,
        { ...run, onProgress },
        {
          epoch: (index) => ({
            examples: drawEpoch(randomFor(seed, 'order', index)),
            learn: (windows, from, update) =>
              loss(
                windows,
                { ...planting, random: randomFor(seed, `augment/${index}`, from) },
                update,
              ),
          }),
          validationLoss: () =>
            mean(range(0, validation.length, VALIDATION.batchSize), (from) =>
              loss(
                validation.slice(from, from + VALIDATION.batchSize),
                standardPlanting(randomFor(0, 'validation/augment', from)),
              ),
            ),
          weights: () => network.weights(),
        },
      );
    } finally {
      network.dispose();
    }
  },

  async load(setting, members, backend = 'wasm') {
    await useBackend(backend);
    requireFitting(declareWeights(encoder, setting).shapes(), members);
    const networks = members.map((weights) => new Reconstructor(encoder, setting, weights));
    return nodePredictor(
      setting,
      networks.map((network) => (batch) => network.score(batch)),
      { dispose: () => networks.forEach((network) => network.dispose()) },
    );
  },
});
