import { join } from 'node:path';
import { isAlarm, type CaseReplay, type EvaluatedCase, type Prediction } from '@forewarn/contracts';
import { dropValues, sliceCase } from '@forewarn/dataset';
import { atStep, gridSecondsOf } from '@forewarn/features';
import { forSystem, loadScorer, type TrainedModel } from '@forewarn/scoring';
import { greatest, groups } from 'd3-array';

const MAX_PREDICTIONS = 2000;

const urgency = ({ state, risk }: Prediction): number =>
  2 * (Number(isAlarm(state)) + Number(state === 'critical')) + (risk ?? 0);

/**
 * Replays a case of the model's own dataset, whose `folder` is in `dir`, as the evaluation did:
 * under cross-validation, with the one network that did not train on it.
 */
export async function replayCase(
  trained: TrainedModel,
  dir: string,
  folder: string,
  { fold, ...summary }: EvaluatedCase,
): Promise<CaseReplay> {
  const { config, features, members } = trained;
  const model = features.systems.length ? forSystem(trained, folder.split('/')[0]!) : trained;
  const scorer = await loadScorer({
    ...model,
    members: fold === null ? members : [members[fold]!],
  });
  try {
    const { recording } = await scorer.read(join(dir, folder));
    const own = sliceCase(recording, summary);
    const thinned = dropValues(
      own,
      config.features.missingShare,
      atStep(model, gridSecondsOf(own)).features.plan.stepSeconds,
      config.split.seed,
    );
    const all = [...scorer.score(summary.name, thinned)];
    const each = Math.ceil(all.length / MAX_PREDICTIONS);
    const stretches = groups(all, (_, i) => Math.floor(i / each));
    return { case: summary, predictions: stretches.map(([, some]) => greatest(some, urgency)!) };
  } finally {
    scorer.dispose();
  }
}
