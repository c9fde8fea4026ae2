import {
  ActionIcon,
  Burger,
  Group,
  Text,
  useComputedColorScheme,
  useMantineColorScheme,
} from '@mantine/core';
import {
  AlertIcon,
  BeakerIcon,
  DatabaseIcon,
  GearIcon,
  HomeIcon,
  MoonIcon,
  PackageIcon,
  PulseIcon,
  SignOutIcon,
  SlidersIcon,
  SunIcon,
} from '@primer/octicons-react';
import { useMutation } from '@tanstack/react-query';
import { min } from 'd3-array';
import { useEffect, useState, type ReactNode } from 'react';
import { NavLink, Outlet, ScrollRestoration, useLocation, useNavigate } from 'react-router';
import { formatTime } from '../format.ts';
import { useOldSince } from '../session/freshness.ts';
import { useApi } from '../session/queries.ts';
import { hasSession, signOut } from '../session/session.ts';
import { keepWantedPage } from '../session/wanted-page.ts';
import { TaskNotices } from '../tasks/task-notices.tsx';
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
  ['/settings', 'Settings', GearIcon],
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
  const leave = useMutation({ mutationFn: signOut });
  const worst = min(alerts.data ?? [], ({ severity }) => severity);
  const oldSinceMs = useOldSince();
  const { key } = useLocation();
  // The menu of a narrow screen closes when a link is followed.
  const [menuKey, setMenuKey] = useState<string>();
  const isMenuOpen = menuKey === key;
  return (
    <div className="shell" data-old={oldSinceMs !== undefined || undefined}>
      <a className="skip-link" href="#content">
        Skip to the content
      </a>
      <header data-open={isMenuOpen || undefined}>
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
        <Burger
          className="menu-button"
          size="sm"
          aria-label="Menu"
          aria-expanded={isMenuOpen}
          opened={isMenuOpen}
          onClick={() => setMenuKey(isMenuOpen ? undefined : key)}
        />
        <Group className="account" gap={6} wrap="nowrap">
          <div style={{ flex: 1, minWidth: 0, paddingLeft: 6 }}>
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
        {oldSinceMs !== undefined && (
          <div className="old-notice">
            <Notice tone="critical" title="The server does not answer">
              What you see is from {formatTime(oldSinceMs)}, and may no longer be true.
            </Notice>
          </div>
        )}
        <Problem error={leave.error} />
        <Outlet />
        <TaskNotices />
      </main>
      <ScrollRestoration />
    </div>
  );
}

function ToSignIn(): ReactNode {
  const { pathname, search } = useLocation();
  const navigate = useNavigate();
  useEffect(() => {
    keepWantedPage(pathname + search);
    void navigate('/sign-in', { replace: true });
  }, [pathname, search, navigate]);
  return null;
}

export const Shell = (): ReactNode => (hasSession() ? <SignedIn /> : <ToSignIn />);
