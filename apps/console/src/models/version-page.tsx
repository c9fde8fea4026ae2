import type { ModelVersion } from '@forewarn/contracts';
import { Code, Text, Timeline } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { describeCases, FiguresPanel, Headlines } from '../evaluation/figures-view.tsx';
import { fairest } from '../evaluation/figures.ts';
import { formatTime, runTitle } from '../format.ts';
import { useApi } from '../session/queries.ts';
import { Columns } from '../widgets/columns.tsx';
import { DatasetLink, VersionLink } from '../widgets/links.tsx';
import { Page, Panel } from '../widgets/page.tsx';
import { Loaded } from '../widgets/states.tsx';
import { usePathParam } from '../widgets/url-state.ts';
import { Facts, Status } from '../widgets/values.tsx';
import { PromoteButton } from './promotion.tsx';
import { describeOrigin } from './versions-tab.tsx';

function Lineage({ of }: { of: ModelVersion }): ReactNode {
  const { model, dataset, experiment, fromVersion, graphVersion, graphDataset, config } = of;
  const versions = useApi('listVersions', [model], { enabled: Boolean(config.parent) }).data;
  const run = useApi('getExperiment', [experiment ?? ''], {
    enabled: experiment !== null,
    refetchInterval: false,
  }).data;
  const parent = versions?.find(({ artifact }) => artifact === config.parent);
  const steps: Record<string, ReactNode> = {
    'Fine-tuned from': parent ? (
      <VersionLink {...parent} />
    ) : (
      Boolean(config.parent) && `the model file ${String(config.parent).slice(0, 12)}`
    ),
    Dataset: dataset && <DatasetLink dataset={dataset} />,
    Experiment: experiment && (
      <Link to={`/experiments/${experiment}/evaluation`}>{run ? runTitle(run) : experiment}</Link>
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
        model &&
        !inProduction && (
          <PromoteButton model={model} version={version} button={{ variant: 'filled' }} />
        )
      }
    >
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
    query={useApi('getVersion', [usePathParam('name'), Number(usePathParam('version'))], {
      refetchInterval: false,
    })}
    height={400}
  >
    {(version) => <VersionView shown={version} />}
  </Loaded>
);
