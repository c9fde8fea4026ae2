import { UnreachableError } from '@forewarn/client';
import {
  ActionIcon,
  Group,
  Text,
  useComputedColorScheme,
  useMantineColorScheme,
} from '@mantine/core';
import {
  AlertIcon,
  BeakerIcon,
  DatabaseIcon,
  HomeIcon,
  MoonIcon,
  PackageIcon,
  PulseIcon,
  SignOutIcon,
  SlidersIcon,
  SunIcon,
} from '@primer/octicons-react';
import { min } from 'd3-array';
import type { ReactNode } from 'react';
import { Navigate, NavLink, Outlet, ScrollRestoration, useLocation } from 'react-router';
import { formatTime } from '../format.ts';
import { useApi, useChange } from '../session/queries.ts';
import { hasSession, signOut } from '../session/session.ts';
import { Notice, Problem } from '../widgets/states.tsx';
import logo from './logo.svg';

const SECTIONS = [
  ['/', 'Home', HomeIcon],
  ['/live', 'Live', PulseIcon],
  ['/incidents', 'Incidents', AlertIcon],
  ['/datasets', 'Datasets', DatabaseIcon],
  ['/experiments', 'Experiments', BeakerIcon],
  ['/sweeps', 'Sweeps', SlidersIcon],
  ['/models', 'Models', PackageIcon],
] as const;

function ThemeButton(): ReactNode {
  const { setColorScheme } = useMantineColorScheme();
  const other = useComputedColorScheme() === 'dark' ? 'light' : 'dark';
  const label = `Use the ${other} theme`;
  return (
    <ActionIcon
      variant="default"
      aria-label={label}
      title={label}
      onClick={() => setColorScheme(other)}
    >
      {other === 'dark' ? <MoonIcon /> : <SunIcon />}
    </ActionIcon>
  );
}

function SignedIn(): ReactNode {
  const caller = useApi('getCaller', []);
  const alerts = useApi('listAlerts', [{ status: 'firing' }]);
  const leave = useChange(signOut);
  const worst = min(alerts.data ?? [], ({ severity }) => severity);
  return (
    <div className="shell">
      <a className="skip-link" href="#content">
        Skip to the content
      </a>
      <header>
        <div className="brand">
          <img src={logo} alt="" width={26} height={26} />
          <span className="wide-only">Forewarn</span>
        </div>
        <nav className="sections" aria-label="Sections">
          {SECTIONS.map(([path, name, Icon]) => (
            <NavLink key={path} to={path} end={path === '/'}>
              <Icon /> {name}
              {path === '/' && worst && (
                <span className="dot" data-tone={worst} role="img" aria-label={`(${worst})`} />
              )}
            </NavLink>
          ))}
        </nav>
        <Group gap={6} wrap="nowrap">
          <div className="wide-only" style={{ flex: 1, minWidth: 0, paddingLeft: 6 }}>
            <Text size="sm" fw={500} truncate>
              {caller.data?.name}
            </Text>
            <Text size="xs" c="dimmed">
              Times in UTC
            </Text>
          </div>
          <ThemeButton />
          <ActionIcon
            variant="default"
            aria-label="Sign out"
            title="Sign out"
            onClick={() => leave.mutate()}
          >
            <SignOutIcon />
          </ActionIcon>
        </Group>
      </header>
      <main id="content" tabIndex={-1} className="stack">
        {alerts.data && alerts.error instanceof UnreachableError && (
          <Notice tone="critical" title="The server does not answer">
            What you see is from {formatTime(alerts.dataUpdatedAt)}, and may no longer be true.
          </Notice>
        )}
        <Problem error={leave.error} />
        <Outlet />
      </main>
      <ScrollRestoration />
    </div>
  );
}

export function Shell(): ReactNode {
  const { pathname, search } = useLocation();
  if (hasSession()) return <SignedIn />;
  return <Navigate to="/sign-in" replace state={{ from: pathname + search }} />;
}
