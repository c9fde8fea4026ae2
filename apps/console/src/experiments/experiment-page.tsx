import type { Experiment } from '@forewarn/contracts';
import { Fragment, type ReactNode } from 'react';
import { Outlet } from 'react-router';
import { formatDuration, formatTime, secondsBetween } from '../format.ts';
import { ParentLink } from '../models/parent.tsx';
import { RegisterButton } from '../models/register.tsx';
import { AnnotateButton, AnnotationsView } from '../runs/annotations.tsx';
import { isUnderWay } from '../runs/progress.tsx';
import { RunControl } from '../runs/run-controls.tsx';
import { pollWhile, useApi } from '../session/queries.ts';
import { ScopedButton } from '../widgets/actions.tsx';
import { DatasetLink, VersionLink } from '../widgets/links.tsx';
import { Page } from '../widgets/page.tsx';
import { asSentence, Loaded, Notice } from '../widgets/states.tsx';
import { usePathParam } from '../widgets/url-state.ts';
import { Status } from '../widgets/values.tsx';

function ExperimentView({ experiment }: { experiment: Experiment }): ReactNode {
  const { id, status, sweep, dataset, config, error, createdBy, createdAt, finishedAt } =
    experiment;
  const versions = useApi('findVersions', [{ experiment: id }]).data ?? [];
  const ownSweep = useApi('getSweep', [sweep ?? ''], {
    enabled: sweep !== null,
    refetchInterval: false,
  }).data;
  const path = `/experiments/${id}`;
  return (
    <Page
      title={experiment.title}
      trail={
        sweep
          ? [
              ['Sweeps', '/sweeps'],
              [ownSweep?.title ?? 'Its sweep', `/sweeps/${sweep}`],
            ]
          : [['Experiments', '/experiments']]
      }
      badge={<Status of={status} />}
      about={
        <>
          {config.model} on <DatasetLink dataset={dataset} />
          {config.parent && (
            <>
              , fine-tuned from <ParentLink parent={config.parent} />
            </>
          )}
          {sweep && `, with seed ${config.seed}`}, by {createdBy} at {formatTime(createdAt)}
          {finishedAt && `. It took ${formatDuration(secondsBetween(createdAt, finishedAt))}`}
          {versions.map((version) => (
            <Fragment key={version.model}>
              . It is <VersionLink {...version} />
            </Fragment>
          ))}
        </>
      }
      actions={
        <>
          <AnnotateButton
            of={experiment}
            annotate={(client, request) => client.annotateExperiment(id, request)}
          />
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
      <AnnotationsView {...experiment} />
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
