import type { ReactNode } from 'react';
import { Outlet } from 'react-router';
import { useApi } from '../session/queries.ts';
import { Page } from '../widgets/page.tsx';
import { Loaded } from '../widgets/states.tsx';
import { usePathParam } from '../widgets/url-state.ts';
import { RefreshButton } from './graph-changes.tsx';
import { RollBackButton } from './promotion.tsx';

export function ModelPage(): ReactNode {
  const name = usePathParam('name');
  const path = `/models/${name}`;
  return (
    <Loaded query={useApi('getModel', [name])} height={400}>
      {(model) => (
        <Page
          title={name}
          trail={[['Models', '/models']]}
          about={
            (model.productionVersion
              ? `v${model.productionVersion} is in production.`
              : 'No version is in production.') +
            (model.rollbackVersion ? ` A rollback goes to v${model.rollbackVersion}.` : '')
          }
          actions={
            <>
              <RefreshButton model={model} />
              <RollBackButton model={model} />
            </>
          }
          tabs={[
            ['Versions', path],
            ['Service graph', `${path}/graph`],
            ['History', `${path}/history`],
          ]}
        >
          <Outlet context={model} />
        </Page>
      )}
    </Loaded>
  );
}
