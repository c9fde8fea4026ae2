import type { Experiment, Sweep } from '@forewarn/contracts';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { formatCount } from '../format.ts';
import { ExperimentProgress, SweepProgress } from '../runs/progress.tsx';
import { pollWhile, useApi } from '../session/queries.ts';
import { DataTable } from '../widgets/data-table.tsx';
import { Panel } from '../widgets/page.tsx';
import { Empty, Loaded, Notice } from '../widgets/states.tsx';

const isSweep = (run: Sweep | Experiment): run is Sweep => 'counts' in run;
const hasAny = (runs: unknown[]): boolean => runs.length > 0;

export function Running(): ReactNode {
  const alone = { sweep: 'none', limit: 20 };
  const sweeps = useApi('listSweeps', [{ status: 'running' }], pollWhile<Sweep[]>(hasAny));
  const running = useApi(
    'listExperiments',
    [{ ...alone, status: 'running' }],
    pollWhile<Experiment[]>(hasAny),
  );
  const queued = useApi('listExperiments', [{ ...alone, status: 'queued' }]);
  const workers = useApi('listWorkers', []).data;
  return (
    <Panel title="Running" about={workers && formatCount(workers.length, 'worker')}>
      {workers?.length === 0 && (
        <Notice tone="warning" title="No worker is running">
          Nothing is trained or scored until one is. Start one with “forewarn worker”.
        </Notice>
      )}
      <Loaded query={running}>
        {(experiments) => (
          <DataTable
            name="runs"
            rows={[
              ...(sweeps.data ?? []),
              ...experiments,
              ...(queued.data ?? []).filter(({ id }) => !experiments.some((run) => run.id === id)),
            ]}
            rowKey={({ id }) => id}
            pageRows={5}
            empty={
              <Empty title="Nothing is running">
                Start <Link to="/experiments/new">an experiment</Link> or{' '}
                <Link to="/sweeps/new">a sweep</Link>.
              </Empty>
            }
            columns={[
              {
                title: 'Run',
                kind: 'prose',
                cell: (run) => (
                  <>
                    <Link to={`/${isSweep(run) ? 'sweeps' : 'experiments'}/${run.id}`}>
                      {run.title}
                    </Link>
                    <div className="muted">
                      {isSweep(run) ? 'Sweep' : 'Experiment'} on {run.dataset}
                    </div>
                  </>
                ),
              },
              {
                title: 'Progress',
                cell: (run) =>
                  isSweep(run) ? (
                    <SweepProgress sweep={run} />
                  ) : (
                    <ExperimentProgress experiment={run} />
                  ),
              },
            ]}
          />
        )}
      </Loaded>
    </Panel>
  );
}
