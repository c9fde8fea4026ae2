import type { Evaluation, Experiment, Metrics } from '@forewarn/contracts';
import type { ReactNode } from 'react';
import { useOutletContext } from 'react-router';
import { FIXED, useApi } from '../session/queries.ts';
import { Empty, Loaded } from '../widgets/states.tsx';

export interface EvaluatedProps {
  experiment: Experiment;
  metrics: Metrics;
  evaluation: Evaluation;
}

/** Shows `View` once the page's experiment has an evaluation. */
export function Evaluated({ View }: { View(props: EvaluatedProps): ReactNode }): ReactNode {
  const experiment = useOutletContext<Experiment>();
  const { id, metrics, status } = experiment;
  const query = useApi('getEvaluation', [id], { ...FIXED, enabled: metrics !== null });
  if (!metrics)
    return (
      <div className="panel">
        <Empty title="No evaluation">
          It comes with the last stage, and this experiment is {status}.
        </Empty>
      </div>
    );
  return (
    <Loaded query={query} height={400}>
      {(evaluation) => <View experiment={experiment} metrics={metrics} evaluation={evaluation} />}
    </Loaded>
  );
}
