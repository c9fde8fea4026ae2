import { learnsFaults, type Backend, type ServiceGraph } from '@forewarn/contracts';
import { useBackend } from '@forewarn/kernels';
import { mean, range, sum } from 'd3-array';
import type { Weights, WindowBatch } from '../batch.ts';
import { requireFitting } from '../declarations.ts';
import type { ModelOutput, ModelSetting, Predictor } from '../model.ts';
import { batchPacker } from '../packing.ts';
import { logSumExp } from './loss.ts';
import { tellNeighbours } from './neighbours.ts';
import { Network, weightShapes } from './network.ts';
import { shapeOf } from './shape.ts';

export async function load(
  setting: ModelSetting,
  members: Weights[],
  backend: Backend = 'wasm',
): Promise<Predictor> {
  await useBackend(backend);
  const shape = shapeOf(setting);
  requireFitting(weightShapes(shape), members);
  const { features } = setting;
  const { strideSeconds, stepSeconds } = features.plan;
  const networks = members.map(
    (weights) => new Network(shape, weights, strideSeconds / stepSeconds),
  );
  const [first, ...others] = networks;
  const isTaughtFaults = learnsFaults(setting.config);

  // Nearly every window is calm, and where it suspects no service, a pooled model's first network is enough.
  const isDoubted = ({ serviceScores }: ModelOutput): boolean =>
    !(features.pooled && isTaughtFaults) || serviceScores.some((logit) => logit > 0);

  /** The mean of the networks' logits. */
  function meanOf(each: ModelOutput[]): ModelOutput {
    const serviceScores = each[0]!.serviceScores.map(
      (_, v) => sum(each, (output) => output.serviceScores[v]) / each.length,
    );
    return withFaultLogit(
      mean(each, (output) => output.failureLogit)!,
      serviceScores,
    );
  }

  const withFaultLogit = (failureLogit: number, serviceScores: number[]): ModelOutput => ({
    faultLogit: isTaughtFaults ? logSumExp(serviceScores) : failureLogit,
    failureLogit,
    serviceScores,
  });

  function outputsOf(network: Network, batch: WindowBatch): ModelOutput[] {
    const { failure, responsibility } = network.predict(batch);
    return Array.from(failure, (failureLogit, b) => {
      const serviceScores: number[] = [];
      for (let v = batch.windowOffsets[b]!; v < batch.windowOffsets[b + 1]!; v++)
        serviceScores.push(responsibility[v]!);
      return withFaultLogit(failureLogit, serviceScores);
    });
  }

  function withGraph(graph: ServiceGraph): Pick<Predictor, 'predict'> {
    const pack = batchPacker(features, graph, features.pooled ? tellNeighbours : undefined);
    return {
      predict(windows) {
        const batch = pack(windows);
        const outputs = outputsOf(first!, batch);
        const doubted = range(windows.length).filter((b) => others[0] && isDoubted(outputs[b]!));
        if (doubted.length === 0) return outputs;
        const again =
          doubted.length === windows.length ? batch : pack(doubted.map((b) => windows[b]!));
        const opinions = others.map((network) => outputsOf(network, again));
        doubted.forEach((b, i) => {
          outputs[b] = meanOf([outputs[b]!, ...opinions.map((own) => own[i]!)]);
        });
        return outputs;
      },
    };
  }

  return {
    ...withGraph(setting.graph),
    withGraph,
    dispose: () => networks.forEach((network) => network.dispose()),
  };
}
