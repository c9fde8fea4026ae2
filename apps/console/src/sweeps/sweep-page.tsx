import type { LeaderboardRow, Sweep } from '@forewarn/contracts';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link, useNavigate } from 'react-router';
import { describeYardstick, labelOf } from '../evaluation/figures.ts';
import { formatDuration, formatFigure, formatTime, NONE, secondsBetween } from '../format.ts';
import { RegisterButton } from '../models/register.tsx';
import { LogPanel } from '../runs/log-panel.tsx';
import { endedTrials, isUnderWay } from '../runs/progress.tsx';
import { RunControl } from '../runs/run-controls.tsx';
import { apiQuery, pollWhile, useApi } from '../session/queries.ts';
import { ScopedButton } from '../widgets/actions.tsx';
import { DatasetLink } from '../widgets/links.tsx';
import { useNewest } from '../widgets/newest.tsx';
import { Page, Panel } from '../widgets/page.tsx';
import { asSentence, Loaded, Notice } from '../widgets/states.tsx';
import { usePathParam } from '../widgets/url-state.ts';
import { Stats, Status } from '../widgets/values.tsx';
import { ImportancePanel } from './importance-panel.tsx';
import { experimentOf, Leaderboard } from './leaderboard.tsx';
import { ParallelPlot } from './parallel-plot.tsx';

function Summary({ sweep }: { sweep: Sweep }): ReactNode {
  const { best, metric, counts, maxTrials, maxSeconds, etaSeconds, createdAt, finishedAt } = sweep;
  const metrics = useApi('getExperiment', [best?.experiment ?? ''], {
    refetchInterval: false,
    enabled: Boolean(best?.experiment),
  }).data?.metrics;
  const tally = Object.entries(counts).filter(([, count]) => count > 0);
  return (
    <Stats
      items={[
        {
          label: 'Trials ended',
          value: `${endedTrials(sweep)} of ${maxTrials}`,
          note: tally.map(([status, count]) => `${count} ${status}`).join(', '),
        },
        {
          label: `Best “${labelOf(metric.name)}”`,
          value: formatFigure(best?.mean, 3),
          note: metrics && describeYardstick(metrics.validation, metric.name),
        },
        {
          label: 'Best trial',
          value: best ? (
            <Link to={`/experiments/${best.experiment}/evaluation`}>Trial {best.trial}</Link>
          ) : (
            NONE
          ),
        },
        {
          label: finishedAt ? 'Took' : 'Running for',
          value: formatDuration(secondsBetween(createdAt, finishedAt)),
          note: [
            etaSeconds !== null && `about ${formatDuration(etaSeconds)} left`,
            maxSeconds && `its budget is ${formatDuration(maxSeconds)}`,
          ]
            .filter(Boolean)
            .join(', '),
        },
      ]}
    />
  );
}

function FirstFailure({ trials }: { trials: LeaderboardRow[] }): ReactNode {
  const failed = trials.find(({ status }) => status === 'failed');
  const error = failed?.experiments.find((run) => run.error)?.error;
  return (
    error && (
      <Notice tone="critical" title={`Trial ${failed.trial} failed`}>
        {asSentence(error)}
      </Notice>
    )
  );
}

function SweepView({ sweep }: { sweep: Sweep }): ReactNode {
  const { id, status, method, metric, dataset, best, counts, createdBy, createdAt } = sweep;
  const navigate = useNavigate();
  const { limit, older } = useNewest();
  // A leaderboard is costly to make, so it is read at the usual pace, and once more at the end.
  const leaderboard = useQuery({
    ...apiQuery('getLeaderboard', [id], isUnderWay(sweep) ? {} : { refetchInterval: false }),
    placeholderData: keepPreviousData,
    queryKey: ['getLeaderboard', id, sweep.finishedAt],
  });
  const log = useApi(
    'getSweepLog',
    [id, { limit }],
    pollWhile(() => isUnderWay(sweep)),
  );
  return (
    <Page
      title={sweep.title}
      trail={[['Sweeps', '/sweeps']]}
      badge={<Status of={status} />}
      about={
        <>
          {method} search on <DatasetLink dataset={dataset} /> to {metric.goal} “
          {labelOf(metric.name)}”, by {createdBy} at {formatTime(createdAt)}
        </>
      }
      actions={
        <>
          <ScopedButton scope="submit" variant="default" to={`/sweeps/new?like=${id}`}>
            Run with changes
          </ScopedButton>
          {isUnderWay(sweep) && (
            <RunControl verb="Cancel" noun="sweep" change={(client) => client.cancelSweep(id)} />
          )}
          {(status === 'cancelled' || counts.failed > 0) && (
            <RunControl verb="Retry" noun="sweep" change={(client) => client.retrySweep(id)} />
          )}
          {best?.experiment && (
            <RegisterButton
              label="Register the best"
              experiment={best.experiment}
              dataset={dataset}
            />
          )}
        </>
      }
    >
      {sweep.outOfTime && (
        <Notice tone="muted">
          Its time budget ran out before it reached {sweep.maxTrials} trials, so it begins no more.
        </Notice>
      )}
      <Summary sweep={sweep} />
      <Loaded query={leaderboard} height={400}>
        {(trials) => (
          <>
            <FirstFailure trials={trials} />
            <Panel
              title="Parameters and result"
              about="A line for each trial, the best in orange. Drag along an axis to filter the leaderboard, or click a line."
            >
              <ParallelPlot
                sweep={sweep}
                trials={trials}
                onPick={(trial) => navigate(`/experiments/${experimentOf(trial)}`)}
              />
            </Panel>
            <Leaderboard sweep={sweep} trials={trials} />
          </>
        )}
      </Loaded>
      {!sweep.study && Object.keys(sweep.parameters).length > 1 && (
        <ImportancePanel sweep={sweep} />
      )}
      <LogPanel query={log} actions={older(log.data)} />
    </Page>
  );
}

export const SweepPage = (): ReactNode => (
  <Loaded
    query={useApi('getSweep', [usePathParam('id')], pollWhile<Sweep>(isUnderWay))}
    height={400}
  >
    {(sweep) => <SweepView key={sweep.id} sweep={sweep} />}
  </Loaded>
);
