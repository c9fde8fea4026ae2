import type { RouteObject } from 'react-router';
import { CasePage } from './datasets/case-page.tsx';
import { DatasetPage } from './datasets/dataset-page.tsx';
import { DatasetsPage } from './datasets/datasets-page.tsx';
import { EvaluationTab } from './evaluation/evaluation-tab.tsx';
import { ReplayTab } from './evaluation/replay-tab.tsx';
import { ComparePage } from './experiments/compare-page.tsx';
import { ConfigTab } from './experiments/config-tab.tsx';
import { ExperimentPage } from './experiments/experiment-page.tsx';
import { ExperimentsPage } from './experiments/experiments-page.tsx';
import { ProgressTab } from './experiments/progress-tab.tsx';
import { HomePage } from './home/home-page.tsx';
import { IncidentPage } from './live/incident-page.tsx';
import { IncidentsPage } from './live/incidents-page.tsx';
import { MonitorPage, ToBusiestMonitor } from './live/monitor-page.tsx';
import { StatusTab } from './live/status-tab.tsx';
import { GraphTab } from './models/graph-tab.tsx';
import { HistoryTab } from './models/history-tab.tsx';
import { ModelPage } from './models/model-page.tsx';
import { ModelsPage } from './models/models-page.tsx';
import { VersionPage } from './models/version-page.tsx';
import { VersionsTab } from './models/versions-tab.tsx';
import { ModelTab } from './retraining/model-tab.tsx';
import { SignInPage } from './session/sign-in-page.tsx';
import { MonitorSettingsTab } from './settings/monitor-settings-tab.tsx';
import { SettingsPage } from './settings/settings-page.tsx';
import { FinishSetupPage, SetupPage } from './setup/setup-page.tsx';
import { CrashPage, NotFoundPage } from './shell/dead-ends.tsx';
import { Shell } from './shell/shell.tsx';
import { NewExperimentPage } from './submit/new-experiment-page.tsx';
import { NewSweepPage } from './submit/new-sweep-page.tsx';
import { SweepPage } from './sweeps/sweep-page.tsx';
import { SweepsPage } from './sweeps/sweeps-page.tsx';

const pages: RouteObject[] = [
  { index: true, Component: HomePage },
  { path: 'live', Component: ToBusiestMonitor },
  {
    path: 'live/:name',
    Component: MonitorPage,
    children: [
      { index: true, Component: StatusTab },
      { path: 'model', Component: ModelTab },
      { path: 'settings', Component: MonitorSettingsTab },
    ],
  },
  { path: 'setup', Component: SetupPage },
  { path: 'setup/:name', Component: FinishSetupPage },
  { path: 'settings', Component: SettingsPage },
  { path: 'incidents', Component: IncidentsPage },
  { path: 'incidents/:id', Component: IncidentPage },
  { path: 'datasets', Component: DatasetsPage },
  { path: 'datasets/:name', Component: DatasetPage },
  { path: 'datasets/:name/case', Component: CasePage },
  { path: 'experiments', Component: ExperimentsPage },
  { path: 'experiments/new', Component: NewExperimentPage },
  { path: 'experiments/compare', Component: ComparePage },
  {
    path: 'experiments/:id',
    Component: ExperimentPage,
    children: [
      { index: true, Component: ProgressTab },
      { path: 'evaluation', Component: EvaluationTab },
      { path: 'replay', Component: ReplayTab },
      { path: 'config', Component: ConfigTab },
    ],
  },
  { path: 'sweeps', Component: SweepsPage },
  { path: 'sweeps/new', Component: NewSweepPage },
  { path: 'sweeps/:id', Component: SweepPage },
  { path: 'models', Component: ModelsPage },
  {
    path: 'models/:name',
    Component: ModelPage,
    children: [
      { index: true, Component: VersionsTab },
      { path: 'graph', Component: GraphTab },
      { path: 'history', Component: HistoryTab },
    ],
  },
  { path: 'models/:name/versions/:version', Component: VersionPage },
  { path: '*', Component: NotFoundPage },
];

export const routes: RouteObject[] = [
  { path: '/sign-in', Component: SignInPage, ErrorBoundary: CrashPage },
  {
    path: '/',
    Component: Shell,
    ErrorBoundary: CrashPage,
    children: [{ ErrorBoundary: CrashPage, children: pages }],
  },
];
