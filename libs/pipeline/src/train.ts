import { requireParentShape } from '@forewarn/contracts';
import { isForFitting, requireFailures } from '@forewarn/dataset';
import { MODELS } from '@forewarn/models';
import { max, sum } from 'd3-array';
import { encode, readCheckpoint, readGraph, readPrepared } from './artifacts.ts';
import { fineTuningCases, hasFewIncidents } from './fine-tuning.ts';
import type { Stage } from './stage.ts';

/** Fits the weights: once, or under cross-validation once without each fold. */
export const train: Stage = {
  needs: ['preprocess', 'graph-fit'],
  reads: ({ model, seed, network, training }) => ({ model, seed, network, training }),
  async run(input) {
    const { config } = input;
    const { cases, features, scoring, dependencies, parent } = await readPrepared(input);
    if (parent) requireParentShape(config, parent.config);
    else requireFailures(cases, config);
    const setting = { config, features, scoring, graph: await readGraph(input) };
    // In fine-tuning there may be fewer cases than folds.
    const folds = 1 + (max(cases, (c) => c.fold) ?? 0);
    const { epochs } = config.training;
    const saved = readCheckpoint(input);
    const members = saved?.members ?? [];
    let loss = saved?.loss;
    for (let fold = members.length, resumeFrom = saved?.current; fold < folds; fold++) {
      const fitting = cases.filter((c) => isForFitting(c) && c.fold !== fold);
      const inherited = parent?.members[fold % parent.members.length];
      const taught = inherited
        ? fineTuningCases(fitting, hasFewIncidents(cases), setting, dependencies)
        : fitting;
      if (inherited && taught.length === 0) {
        members.push(inherited);
        continue;
      }
      const weights = await MODELS[config.model].train(setting, {
        cases: taught,
        validation: cases.filter((c) => c.role === 'validation' || c.fold === fold),
        resumeFrom: resumeFrom ?? (inherited && { epochsDone: 0, weights: inherited }),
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
