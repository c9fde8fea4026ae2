import { requireParentShape } from '@forewarn/contracts';
import { isForFitting, requireFailures } from '@forewarn/dataset';
import { MODELS } from '@forewarn/models';
import { sum } from 'd3-array';
import { encode, readCheckpoint, readGraph, readPrepared } from './artifacts.ts';
import type { Stage } from './stage.ts';

/** Fits the weights: once, or under cross-validation once without each fold. */
export const train: Stage = {
  needs: ['preprocess', 'graph-fit'],
  reads: ({ model, seed, network, training }) => ({ model, seed, network, training }),
  async run(input) {
    const { config } = input;
    const { cases, features, scoring, parent } = await readPrepared(input);
    if (parent) requireParentShape(config, parent.config);
    requireFailures(cases, config);
    const setting = { config, features, scoring, graph: await readGraph(input) };
    const folds = cases.some((c) => c.fold !== null) ? config.split.folds : 1;
    const { epochs } = config.training;
    const saved = readCheckpoint(input);
    const members = saved?.members ?? [];
    let loss = saved?.loss;
    for (let fold = members.length, resumeFrom = saved?.current; fold < folds; fold++) {
      const weights = await MODELS[config.model].train(setting, {
        cases: cases.filter((c) => isForFitting(c) && c.fold !== fold),
        validation: cases.filter((c) => c.role === 'validation' || c.fold === fold),
        resumeFrom:
          resumeFrom ??
          (parent && { epochsDone: 0, weights: parent.members[fold % parent.members.length]! }),
        onProgress(progress) {
          loss = progress.loss;
          input.onProgress({
            ...progress,
            done: fold * progress.total + progress.done,
            total: folds * progress.total,
            message:
              folds > 1 ? `fold ${fold + 1} of ${folds}, ${progress.message}` : progress.message,
          });
        },
        onEpoch:
          input.onEpoch &&
          ((losses, current) =>
            input.onEpoch!(
              { epoch: fold * epochs + current.epochsDone, epochs: folds * epochs, ...losses },
              () => encode({ members, current, loss: losses.loss }),
            )),
      });
      resumeFrom = undefined;
      members.push(weights);
    }
    const parameters = sum(Object.values(members[0]!), (tensor) => tensor.values.length);
    return { artifact: encode(members), summary: { networks: folds, parameters, loss } };
  },
};
