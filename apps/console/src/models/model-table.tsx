import type { RegisteredModel } from '@forewarn/contracts';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { useApi } from '../session/queries.ts';
import { DataTable } from '../widgets/data-table.tsx';

export function ModelTable({
  models,
  empty,
}: {
  models: RegisteredModel[];
  empty: ReactNode;
}): ReactNode {
  const monitors = useApi('listMonitors', []).data ?? [];
  const watchers = (name: string): string =>
    monitors.flatMap((m) => (m.model === name ? m.name : [])).join(', ');
  return (
    <DataTable
      name="models"
      rows={models}
      rowKey={({ name }) => name}
      empty={empty}
      columns={[
        {
          title: 'Model',
          value: ({ name }) => name,
          cell: ({ name }) => <Link to={`/models/${name}`}>{name}</Link>,
        },
        {
          title: 'In production',
          cell: ({ productionVersion }) => productionVersion && <b>v{productionVersion}</b>,
        },
        { title: 'Latest', cell: ({ latestVersion }) => `v${latestVersion}` },
        { title: 'Monitors', kind: 'prose', cell: ({ name }) => watchers(name) || null },
      ]}
    />
  );
}
