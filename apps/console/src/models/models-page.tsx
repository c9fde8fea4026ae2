import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { useApi } from '../session/queries.ts';
import { Page, Panel } from '../widgets/page.tsx';
import { Empty, Loaded } from '../widgets/states.tsx';
import { ModelTable } from './model-table.tsx';

export const ModelsPage = (): ReactNode => (
  <Page title="Models" about="Monitors score with a model's production version.">
    <Panel title="Newest first">
      <Loaded query={useApi('listModels', [])}>
        {(models) => (
          <ModelTable
            models={models}
            empty={
              <Empty title="No models yet">
                Open <Link to="/experiments">an experiment</Link> that has succeeded, and register
                it.
              </Empty>
            }
          />
        )}
      </Loaded>
    </Panel>
  </Page>
);
