import type { ReactNode } from 'react';
import { formatBytes } from '../format.ts';
import { useApi } from '../session/queries.ts';
import { DataTable } from '../widgets/data-table.tsx';
import { DatasetLink } from '../widgets/links.tsx';
import { Page, Panel } from '../widgets/page.tsx';
import { Empty, Loaded } from '../widgets/states.tsx';
import { ageColumn } from '../widgets/values.tsx';
import { refOf } from './dataset-field.tsx';
import { UploadButton } from './upload.tsx';

export const DatasetsPage = (): ReactNode => (
  <Page
    title="Datasets"
    about="Recorded telemetry, with its incidents. A version never changes."
    actions={<UploadButton />}
  >
    <Panel title="Newest first">
      <Loaded query={useApi('listDatasets', [])}>
        {(datasets) => (
          <DataTable
            name="datasets"
            rows={datasets}
            rowKey={refOf}
            empty={
              <Empty title="No datasets yet">
                Upload recorded telemetry here. Retraining a monitor also makes one, of its
                recording.
              </Empty>
            }
            columns={[
              {
                title: 'Dataset',
                value: refOf,
                cell: (dataset) => <DatasetLink dataset={refOf(dataset)} />,
              },
              { title: 'Cases', kind: 'numeric', value: ({ cases }) => cases },
              { title: 'Incidents', kind: 'numeric', value: ({ incidents }) => incidents },
              { title: 'Services', kind: 'numeric', value: ({ services }) => services },
              {
                title: 'Size',
                kind: 'numeric',
                value: ({ bytes }) => bytes,
                cell: ({ bytes }) => formatBytes(bytes),
              },
              { title: 'By', kind: 'numeric', value: ({ createdBy }) => createdBy },
              ageColumn('Added'),
            ]}
          />
        )}
      </Loaded>
    </Panel>
  </Page>
);
