import { LEAST_IMPORTANCE_TRIALS, type Sweep } from '@forewarn/contracts';
import { Progress } from '@mantine/core';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { labelOf } from '../evaluation/figures.ts';
import { formatShare } from '../format.ts';
import { apiQuery } from '../session/queries.ts';
import { DataTable } from '../widgets/data-table.tsx';
import { Panel } from '../widgets/page.tsx';
import { Empty, Loaded } from '../widgets/states.tsx';

export function ImportancePanel({ sweep }: { sweep: Sweep }): ReactNode {
  const { id, metric, counts } = sweep;
  const query = useQuery({
    ...apiQuery('getImportance', [id], { refetchInterval: false }),
    placeholderData: keepPreviousData,
    queryKey: ['getImportance', id, counts.succeeded],
  });
  return (
    <Panel
      title="Parameter importance"
      about={`Each one's share of how “${labelOf(metric.name)}” varies among the trials that succeeded. With few trials it is rough.`}
    >
      <Loaded query={query}>
        {({ parameters }) => (
          <DataTable
            name="importances"
            rows={parameters}
            rowKey={({ key }) => key}
            empty={
              <Empty title="The trials cannot tell">
                It takes at least {LEAST_IMPORTANCE_TRIALS}, with results that differ.
              </Empty>
            }
            columns={[
              { title: 'Parameter', kind: 'prose', cell: ({ key }) => key },
              {
                title: 'Share',
                cell: ({ importance }) => (
                  <Progress aria-hidden w="min(30vw, 480px)" value={100 * importance} />
                ),
              },
              {
                title: 'Importance',
                kind: 'numeric',
                cell: ({ importance }) => formatShare(importance),
              },
            ]}
          />
        )}
      </Loaded>
    </Panel>
  );
}
