import type { Experiment } from '@forewarn/contracts';
import { Switch } from '@mantine/core';
import type { ReactNode } from 'react';
import { HEADLINES, scoreColumns } from '../evaluation/figures.ts';
import { runTitle } from '../format.ts';
import { ExperimentProgress, isUnderWay } from '../runs/progress.tsx';
import { useSelection } from '../runs/selection.tsx';
import { useApi } from '../session/queries.ts';
import { ScopedButton } from '../widgets/actions.tsx';
import { DataTable } from '../widgets/data-table.tsx';
import { ExperimentLink } from '../widgets/links.tsx';
import { useNewest } from '../widgets/newest.tsx';
import { Page, Panel } from '../widgets/page.tsx';
import { Empty, Loaded } from '../widgets/states.tsx';
import { useQueryParam } from '../widgets/url-state.ts';
import { ageColumn, Status } from '../widgets/values.tsx';

export function ExperimentsPage(): ReactNode {
  const [trials, setTrials] = useQueryParam('trials');
  const { limit, older } = useNewest();
  const experiments = useApi('listExperiments', [{ sweep: trials ? undefined : 'none', limit }]);
  const selection = useSelection((run: Experiment) => ({ id: run.id, name: runTitle(run) }));
  return (
    <Page
      title="Experiments"
      about="Each trains one model on one dataset, and evaluates it."
      actions={
        <ScopedButton scope="submit" to="/experiments/new">
          New experiment
        </ScopedButton>
      }
    >
      <Panel
        title="Newest first"
        about="Figures are on validation cases. Open a run for its baselines."
        actions={
          <>
            <Switch
              size="xs"
              label="With sweeps' trials"
              checked={trials !== null}
              onChange={() => setTrials(trials ? null : 'shown')}
            />
            {older(experiments.data)}
            {selection.button}
          </>
        }
      >
        <Loaded query={experiments}>
          {(rows) => (
            <DataTable
              name="experiments"
              rows={rows}
              rowKey={({ id }) => id}
              empty={
                <Empty title="No experiments yet">
                  One takes a minute or two on a hundred incidents.
                </Empty>
              }
              columns={[
                selection.column,
                {
                  title: 'Experiment',
                  kind: 'prose',
                  value: runTitle,
                  cell: (run) => (
                    <>
                      <ExperimentLink run={run} />
                      <div className="muted">
                        {run.config.model} on {run.dataset}
                        {run.sweep && `, seed ${run.config.seed}`}
                      </div>
                    </>
                  ),
                },
                {
                  title: 'Status',
                  value: ({ status }) => status,
                  cell: (run) =>
                    isUnderWay(run) ? (
                      <ExperimentProgress experiment={run} />
                    ) : (
                      <Status of={run.status} />
                    ),
                },
                ...scoreColumns<Experiment>(HEADLINES, ({ metrics }) => metrics?.validation),
                ageColumn('Started'),
              ]}
            />
          )}
        </Loaded>
      </Panel>
    </Page>
  );
}
