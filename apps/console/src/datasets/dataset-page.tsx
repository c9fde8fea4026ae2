import type { CaseSummary, StoredDataset } from '@forewarn/contracts';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { formatBytes, formatDuration, formatTime, NONE, secondsBetween } from '../format.ts';
import { useApi } from '../session/queries.ts';
import { ScopedButton } from '../widgets/actions.tsx';
import { DataTable } from '../widgets/data-table.tsx';
import { withQuery } from '../widgets/links.tsx';
import { Page, Panel } from '../widgets/page.tsx';
import { asSentence, Loaded, Notice } from '../widgets/states.tsx';
import { usePathParam } from '../widgets/url-state.ts';
import { Stats } from '../widgets/values.tsx';
import { outcomeOf, ROLE_NAMES } from './case-words.ts';
import { refOf } from './dataset-field.tsx';
import { Quality } from './quality.tsx';

const lengthOf = ({ from, to }: CaseSummary): number => secondsBetween(from, to);

function DatasetView({ stored }: { stored: StoredDataset }): ReactNode {
  const { report, cases, incidents, services, bytes, createdBy, createdAt } = stored;
  const dataset = refOf(stored);
  return (
    <Page
      title={dataset}
      trail={[['Datasets', '/datasets']]}
      about={`Added by ${createdBy} at ${formatTime(createdAt)}, ${formatBytes(bytes)}. The report is for the default config.`}
      actions={
        <>
          <ScopedButton scope="submit" variant="default" to={withQuery('/sweeps/new', { dataset })}>
            New sweep
          </ScopedButton>
          <ScopedButton scope="submit" to={withQuery('/experiments/new', { dataset })}>
            New experiment
          </ScopedButton>
        </>
      }
    >
      {!report.trainable.ok && (
        <Notice tone="warning" title="The default config cannot train on it">
          {asSentence(report.trainable.reason ?? '')}
        </Notice>
      )}
      <Stats
        items={[
          { label: 'Cases', value: cases },
          { label: 'Incidents', value: incidents },
          { label: 'That hit users', value: report.failures ?? NONE },
          { label: 'Services', value: services },
          {
            label: 'Cases skipped',
            value: report.skipped.length,
            tone: report.skipped.length ? 'warning' : undefined,
          },
        ]}
      />
      <Panel title="Cases" about="Open one to see its telemetry">
        <DataTable
          name="cases"
          rows={report.cases}
          rowKey={({ name }) => name}
          pageRows={10}
          columns={[
            {
              title: 'Case',
              kind: 'prose',
              value: ({ name }) => name,
              cell: ({ name }) => (
                <Link to={withQuery(`/datasets/${dataset}/case`, { case: name })}>{name}</Link>
              ),
            },
            { title: 'Kind', value: outcomeOf },
            { title: 'Service', kind: 'prose', value: ({ incident }) => incident?.service },
            { title: 'Fault', value: ({ incident }) => incident?.fault },
            { title: 'Role', value: ({ role }) => ROLE_NAMES[role] },
            {
              title: 'Length',
              kind: 'numeric',
              value: lengthOf,
              cell: (c) => formatDuration(lengthOf(c)),
            },
          ]}
        />
      </Panel>
      <Quality report={report} />
    </Page>
  );
}

export const DatasetPage = (): ReactNode => (
  <Loaded
    query={useApi('getDataset', [usePathParam('name')], { refetchInterval: false })}
    height={400}
  >
    {(stored) => <DatasetView stored={stored} />}
  </Loaded>
);
