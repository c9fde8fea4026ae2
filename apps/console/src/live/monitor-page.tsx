import { isAlarm, type Monitor } from '@forewarn/contracts';
import { NativeSelect } from '@mantine/core';
import { least } from 'd3-array';
import type { ReactNode } from 'react';
import { Navigate, Outlet, useNavigate, useOutletContext } from 'react-router';
import { pollWhile, useApi } from '../session/queries.ts';
import { Page } from '../widgets/page.tsx';
import { Loaded } from '../widgets/states.tsx';
import { usePathParam } from '../widgets/url-state.ts';
import { AcceptButton } from './accept-button.tsx';
import { urgencyOf } from './monitor-state.ts';

export const ToBusiestMonitor = (): ReactNode => (
  <Loaded query={useApi('listMonitors', [])}>
    {(monitors) => <Navigate replace to={`/live/${least(monitors, urgencyOf)!.name}`} />}
  </Loaded>
);

/** The monitor of the page that a tab is in. */
export const useMonitor = (): Monitor => useOutletContext();

export function MonitorPage(): ReactNode {
  const name = usePathParam('name');
  const navigate = useNavigate();
  const query = useApi(
    'getMonitor',
    [name],
    pollWhile(({ heardAt }) => heardAt !== null),
  );
  const names = useApi('listMonitors', []).data?.map((monitor) => monitor.name) ?? [];
  const path = `/live/${name}`;
  return (
    <Page
      title={`Live: ${name}`}
      about={query.data?.description}
      tabs={[
        ['Status', path],
        ['Model', `${path}/model`],
        ['Settings', `${path}/settings`],
      ]}
      actions={
        <>
          {names.length > 1 && (
            <NativeSelect
              aria-label="Monitor"
              data={names}
              value={name}
              onChange={(event) => navigate(`/live/${event.currentTarget.value}`)}
            />
          )}
          {query.data && isAlarm(query.data.state) && <AcceptButton monitor={query.data} />}
        </>
      }
    >
      <Loaded query={query} height={400}>
        {(monitor) => <Outlet key={name} context={monitor} />}
      </Loaded>
    </Page>
  );
}
