import type { ModelVersion, RegisteredModel } from '@forewarn/contracts';
import type { ReactNode } from 'react';
import { Link, useOutletContext } from 'react-router';
import {
  fairest,
  FIGURE_LABELS,
  HEADLINES,
  scoreColumns,
  type ScoreName,
} from '../evaluation/figures.ts';
import { formatCount } from '../format.ts';
import { useApi } from '../session/queries.ts';
import { DataTable } from '../widgets/data-table.tsx';
import { Panel } from '../widgets/page.tsx';
import { Loaded } from '../widgets/states.tsx';
import { Ago, Facts, Status } from '../widgets/values.tsx';
import { PromoteButton } from './promotion.tsx';

export const describeOrigin = ({
  origin,
  dataset,
  fromVersion,
  graphVersion,
}: ModelVersion): string =>
  ({
    experiment: `Trained on ${dataset}`,
    regraph: `The weights of v${fromVersion}, with graph ${graphVersion}`,
    refresh: `The weights of v${fromVersion}, with a refreshed graph`,
    import: 'Imported from a file',
  })[origin];

export function VersionsTab(): ReactNode {
  const model = useOutletContext<RegisteredModel>();
  const { name, productionVersion, gate } = model;
  return (
    <>
      <Panel
        title="Versions"
        about="Each one's figures are on its own test cases, or validation cases if it had none. The gate compares two on the same cases."
      >
        <Loaded query={useApi('listVersions', [name])}>
          {(versions) => (
            <DataTable
              name="versions"
              rows={versions}
              rowKey={({ version }) => version}
              columns={[
                {
                  title: 'Version',
                  value: ({ version }) => version,
                  cell: ({ version }) => (
                    <Link to={`/models/${name}/versions/${version}`}>v{version}</Link>
                  ),
                },
                {
                  title: 'Origin',
                  kind: 'prose',
                  cell: (version) => (
                    <>
                      {describeOrigin(version)}
                      <div className="muted">
                        {version.createdBy}, <Ago time={version.createdAt} />
                      </div>
                    </>
                  ),
                },
                ...scoreColumns<ModelVersion>(
                  HEADLINES,
                  ({ metrics }) => metrics && fairest(metrics),
                ),
                {
                  title: 'Production',
                  kind: 'controls',
                  cell: ({ version }) =>
                    version === productionVersion ? (
                      <Status of="production" />
                    ) : (
                      <PromoteButton
                        model={model}
                        version={version}
                        button={{ size: 'compact-xs' }}
                      />
                    ),
                },
              ]}
            />
          )}
        </Loaded>
      </Panel>
      <Panel
        title="The gate"
        about="What a version must pass to replace the one in production. Change it with “forewarn model gate”."
      >
        <Facts
          items={{
            Cases: `Those of ${gate.dataset ?? "the monitors' recordings and both versions' datasets"} that neither trained on${gate.minIncidents ? `, with at least ${formatCount(gate.minIncidents, 'incident')}` : ''}`,
            ...Object.fromEntries(
              Object.entries(gate.tolerances).map(([figure, tolerance]) => [
                FIGURE_LABELS[figure as ScoreName],
                `May be worse by ${tolerance}`,
              ]),
            ),
          }}
        />
      </Panel>
    </>
  );
}
