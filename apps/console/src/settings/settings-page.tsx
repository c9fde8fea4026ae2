import type { ReactNode } from 'react';
import { ScopedButton } from '../widgets/actions.tsx';
import { Page } from '../widgets/page.tsx';
import { TargetsPanel } from './targets-panel.tsx';
import { TokensPanel } from './tokens-panel.tsx';

export const SettingsPage = (): ReactNode => (
  <Page
    title="Settings"
    about="What all monitors share. Each monitor's own settings are under Live."
    actions={
      <ScopedButton scope="admin" variant="default" to="/setup">
        Add a monitor
      </ScopedButton>
    }
  >
    <TargetsPanel />
    <TokensPanel />
  </Page>
);
