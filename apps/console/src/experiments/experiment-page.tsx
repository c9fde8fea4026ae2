import type { Experiment } from '@forewarn/contracts';
import type { ReactNode } from 'react';
import { Outlet } from 'react-router';
import { formatDuration, formatTime, runTitle, secondsBetween } from '../format.ts';
import { RegisterButton } from '../models/register.tsx';
import { isUnderWay } from '../runs/progress.tsx';
import { RunControl } from '../runs/run-controls.tsx';
import { pollWhile, useApi } from '../session/queries.ts';
import { ScopedButton } from '../widgets/actions.tsx';
import { DatasetLink } from '../widgets/links.tsx';
import { Page } from '../widgets/page.tsx';
import { asSentence, Loaded, Notice } from '../widgets/states.tsx';
import { usePathParam } from '../widgets/url-state.ts';
import { Status } from '../widgets/values.tsx';

function ExperimentView({ experiment }: { experiment: Experiment }): ReactNode {
  const { id, status, sweep, dataset, config, error, createdBy, createdAt, finishedAt } =
    experiment;
  const parent = useApi('getSweep', [sweep ?? ''], {
    enabled: sweep !== null,
    refetchInterval: false,
  }).data;
  const path = `/experiments/${id}`;
  return (
    <Page
      title={runTitle(experiment)}
      trail={
        sweep
          ? [
              ['Sweeps', '/sweeps'],
              [runTitle(parent ?? { id: sweep, name: null }), `/sweeps/${sweep}`],
            ]
          : [['Experiments', '/experiments']]
      }
      badge={<Status of={status} />}
      about={
        <>
          {config.model} on <DatasetLink dataset={dataset} />, by {createdBy} at{' '}
          {formatTime(createdAt)}
          {finishedAt && `. It took ${formatDuration(secondsBetween(createdAt, finishedAt))}`}
        </>
      }
      actions={
        <>
          <ScopedButton scope="submit" variant="default" to={`/experiments/new?like=${id}`}>
            Run with changes
          </ScopedButton>
          {isUnderWay(experiment) && (
            <RunControl
              verb="Cancel"
              noun="experiment"
              change={(client) => client.cancelExperiment(id)}
            />
          )}
          {(status === 'failed' || status === 'cancelled') && (
            <RunControl
              verb="Retry"
              noun="experiment"
              change={(client) => client.retryExperiment(id)}
            />
          )}
          {status === 'succeeded' && (
            <RegisterButton label="Register as a model" experiment={id} dataset={dataset} />
          )}
        </>
      }
      tabs={[
        ['Progress', path],
        ['Evaluation', `${path}/evaluation`],
        ['Replay', `${path}/replay`],
        ['Config', `${path}/config`],
      ]}
    >
      {error && (
        <Notice tone="critical" title="It failed">
          {asSentence(error)}
        </Notice>
      )}
      <Outlet context={experiment} />
    </Page>
  );
}

export const ExperimentPage = (): ReactNode => (
  <Loaded
    query={useApi('getExperiment', [usePathParam('id')], pollWhile<Experiment>(isUnderWay))}
    height={400}
  >
    {(experiment) => <ExperimentView key={experiment.id} experiment={experiment} />}
  </Loaded>
);
