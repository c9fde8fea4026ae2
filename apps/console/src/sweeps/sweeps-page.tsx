import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { labelOf } from '../evaluation/figures.ts';
import { formatFigure } from '../format.ts';
import { SweepProgress } from '../runs/progress.tsx';
import { useApi } from '../session/queries.ts';
import { ScopedButton } from '../widgets/actions.tsx';
import { DataTable } from '../widgets/data-table.tsx';
import { useNewest } from '../widgets/newest.tsx';
import { Page, Panel } from '../widgets/page.tsx';
import { Empty, Loaded } from '../widgets/states.tsx';
import { ageColumn, Status } from '../widgets/values.tsx';

export function SweepsPage(): ReactNode {
  const { limit, older } = useNewest();
  const sweeps = useApi('listSweeps', [{ limit }]);
  return (
    <Page
      title="Sweeps"
      about="Each runs many configs, and ranks them on validation cases."
      actions={
        <ScopedButton scope="submit" to="/sweeps/new">
          New sweep
        </ScopedButton>
      }
    >
      <Panel title="Newest first" actions={older(sweeps.data)}>
        <Loaded query={sweeps}>
          {(rows) => (
            <DataTable
              name="sweeps"
              rows={rows}
              rowKey={({ id }) => id}
              empty={<Empty title="No sweeps yet">Start one to search for a better config.</Empty>}
              columns={[
                {
                  title: 'Sweep',
                  kind: 'prose',
                  value: ({ title }) => title,
                  cell: (sweep) => (
                    <>
                      <Link to={`/sweeps/${sweep.id}`}>{sweep.title}</Link>
                      <div className="muted">
                        {sweep.method} on {sweep.dataset}
                      </div>
                    </>
                  ),
                },
                {
                  title: 'Status',
                  value: ({ status }) => status,
                  cell: ({ status }) => <Status of={status} />,
                },
                { title: 'Progress', cell: (sweep) => <SweepProgress sweep={sweep} /> },
                {
                  title: 'Best',
                  kind: 'numeric',
                  cell: ({ best, metric }) =>
                    best && (
                      <>
                        {formatFigure(best.mean, 3)}
                        <div className="muted">{labelOf(metric.name)}</div>
                      </>
                    ),
                },
                ageColumn('Started'),
              ]}
            />
          )}
        </Loaded>
      </Panel>
    </Page>
  );
}
