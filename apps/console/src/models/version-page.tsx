import type { ModelVersion } from '@forewarn/contracts';
import { Code, Text, Timeline } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { describeCases, FiguresPanel, Headlines } from '../evaluation/figures-view.tsx';
import { fairest } from '../evaluation/figures.ts';
import { formatTime } from '../format.ts';
import { AnnotateButton, AnnotationsView } from '../runs/annotations.tsx';
import { useApi } from '../session/queries.ts';
import { Columns } from '../widgets/columns.tsx';
import { DatasetLink, VersionLink } from '../widgets/links.tsx';
import { Page, Panel } from '../widgets/page.tsx';
import { Loaded } from '../widgets/states.tsx';
import { usePathParam } from '../widgets/url-state.ts';
import { Facts, Status } from '../widgets/values.tsx';
import { ParentLink } from './parent.tsx';
import { PromoteButton } from './promotion.tsx';
import { describeOrigin } from './versions-tab.tsx';

function Lineage({ of }: { of: ModelVersion }): ReactNode {
  const { model, dataset, experiment, fromVersion, graphVersion, graphDataset, config } = of;
  const run = useApi('getExperiment', [experiment ?? ''], {
    enabled: experiment !== null,
    refetchInterval: false,
  }).data;
  const steps: Record<string, ReactNode> = {
    'Fine-tuned from': typeof config.parent === 'string' && <ParentLink parent={config.parent} />,
    Dataset: dataset && <DatasetLink dataset={dataset} />,
    Experiment: experiment && (
      <Link to={`/experiments/${experiment}/evaluation`}>{run?.title ?? '…'}</Link>
    ),
    'Weights of': fromVersion && <VersionLink model={model} version={fromVersion} />,
    Graph: (
      <>
        <Link to={`/models/${model}/graph?version=${graphVersion}`}>Graph {graphVersion}</Link>
        {graphDataset && `, fitted on ${graphDataset}`}
      </>
    ),
  };
  const known = Object.entries(steps).filter(([, step]) => step);
  return (
    <Timeline active={known.length} bulletSize={12} lineWidth={2}>
      {known.map(([title, step]) => (
        <Timeline.Item key={title} title={title} mt={title === known[0]![0] ? 0 : 12}>
          <Text size="sm">{step}</Text>
        </Timeline.Item>
      ))}
    </Timeline>
  );
}

function VersionView({ shown }: { shown: ModelVersion }): ReactNode {
  const {
    model: name,
    version,
    metrics,
    config,
    artifact,
    codeVersion,
    createdBy,
    createdAt,
  } = shown;
  const model = useApi('getModel', [name]).data;
  const inProduction = model?.productionVersion === version;
  return (
    <Page
      title={`${name} v${version}`}
      trail={[
        ['Models', '/models'],
        [name, `/models/${name}`],
      ]}
      badge={inProduction && <Status of="production" />}
      about={`${describeOrigin(shown)}. ${metrics ? `Measured on ${metrics.test ? 'test' : 'validation'} data: ${describeCases(fairest(metrics))}.` : ''}`}
      actions={
        <>
          <AnnotateButton
            of={shown}
            annotate={(client, request) => client.annotateVersion(name, version, request)}
          />
          {model && !inProduction && (
            <PromoteButton model={model} version={version} button={{ variant: 'filled' }} />
          )}
        </>
      }
    >
      <AnnotationsView {...shown} />
      {metrics && <Headlines figures={fairest(metrics)} />}
      <Columns least={360}>
        <Panel title="Lineage">
          <Lineage of={shown} />
        </Panel>
        <Panel title="Model file">
          <Facts
            items={{
              Kind: String(config.model),
              Registered: `by ${createdBy} at ${formatTime(createdAt)}`,
              'SHA-256': <Code title={artifact}>{artifact.slice(0, 24)}…</Code>,
              Code: codeVersion && <Code>{codeVersion.slice(0, 12)}</Code>,
            }}
          />
        </Panel>
      </Columns>
      {metrics && <FiguresPanel figures={fairest(metrics)} />}
    </Page>
  );
}

export const VersionPage = (): ReactNode => (
  <Loaded
    query={useApi('getVersion', [usePathParam('name'), Number(usePathParam('version'))])}
    height={400}
  >
    {(version) => <VersionView key={`${version.model}@${version.version}`} shown={version} />}
  </Loaded>
);
