import type { ReactNode } from 'react';
import { Link, useRouteError } from 'react-router';
import { Page } from '../widgets/page.tsx';
import { Empty, Notice } from '../widgets/states.tsx';

export const NotFoundPage = (): ReactNode => (
  <Page title="Not found">
    <Empty title="There is no such page">
      Go <Link to="/">home</Link>, or see <a href="/api/v1/docs">the API&apos;s calls</a>.
    </Empty>
  </Page>
);

export const CrashPage = (): ReactNode => (
  <Page title="This page failed">
    <Notice tone="critical" title="Reload it. If that does not help, the fault is in the console">
      {String(useRouteError())}
    </Notice>
  </Page>
);
