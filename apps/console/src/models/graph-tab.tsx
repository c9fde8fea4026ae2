import type { GraphSummary, RegisteredModel } from '@forewarn/contracts';
import { NativeSelect, SegmentedControl } from '@mantine/core';
import { sort } from 'd3-array';
import type { ReactNode } from 'react';
import { useOutletContext } from 'react-router';
import { formatCount, formatFigure } from '../format.ts';
import { compareLinks, linkKey, linksOf, servicesIn, type ServiceLink } from '../map/links.ts';
import { ServiceMap } from '../map/service-map.tsx';
import { FIXED, useApi } from '../session/queries.ts';
import { DataTable, type Column } from '../widgets/data-table.tsx';
import { Panel } from '../widgets/page.tsx';
import { Empty, Loaded } from '../widgets/states.tsx';
import { useQueryChoice, useQueryParam } from '../widgets/url-state.ts';
import { Status } from '../widgets/values.tsx';
import { RegraphButton } from './graph-changes.tsx';

const FILTERS = ['all', 'known', 'fitted', 'changes'] as const;

function describe(links: ServiceLink[]): string {
  const present = links.filter(({ change }) => change !== 'removed');
  const count = (kind: string): number => present.filter((link) => link.kind === kind).length;
  const changes = ['added', 'removed', 'changed']
    .map((change) => [links.filter((link) => link.change === change).length, change] as const)
    .filter(([n]) => n > 0)
    .map((pair) => pair.join(' '));
  return [
    formatCount(servicesIn(present).length, 'service'),
    formatCount(count('known'), 'known call'),
    formatCount(count('fitted'), 'fitted edge'),
    ...changes,
  ].join(', ');
}

const CHANGE: Column<ServiceLink> = {
  title: 'Change',
  kind: 'numeric',
  value: ({ change }) => change,
  cell: ({ change }) => change && <Status of={change} />,
};

const EdgeTable = ({ links }: { links: ServiceLink[] }): ReactNode => (
  <DataTable
    name="edges"
    rows={sort(links, ({ change }) => !change)}
    rowKey={linkKey}
    pageRows={10}
    empty={<Empty title="No such edges" />}
    columns={[
      {
        title: 'Edge',
        kind: 'prose',
        value: ({ ends, kind }) => ends.join(kind === 'known' ? ' → ' : ' ↔ '),
      },
      { title: 'Kind', value: ({ kind }) => kind },
      {
        title: 'Weight',
        kind: 'numeric',
        value: ({ weight }) => weight,
        cell: ({ weight, was }) =>
          `${was === undefined ? '' : `${formatFigure(was)} → `}${formatFigure(weight)}`,
      },
      ...(links.some(({ change }) => change) ? [CHANGE] : []),
    ]}
  />
);

interface GraphsProps {
  model: RegisteredModel;
  graphs: GraphSummary[];
  /** The graph of the version in production. */
  inUse: number | undefined;
}

function Graphs({ model, graphs, inUse }: GraphsProps): ReactNode {
  const { name } = model;
  const versions = graphs.map(({ version }) => String(version));
  const [given, setVersion] = useQueryParam('version');
  const version = given ?? String(inUse ?? versions[0]);
  const others = versions.filter((other) => other !== version);
  const [against, setAgainst] = useQueryChoice('against', ['', ...others]);
  const [filter, setFilter] = useQueryChoice('edges', against ? FILTERS : FILTERS.slice(0, -1));
  const [service] = useQueryParam('service');
  // Changes run from the older graph to the newer, whichever of them was chosen first.
  const [older, newer] = sort([version, against || version].map(Number)) as [number, number];
  const graph = useApi('getGraph', [name, newer], FIXED);
  const earlier = useApi('getGraph', [name, older], FIXED);
  const isDrawn = ({ kind, change }: ServiceLink): boolean =>
    filter === 'all' || filter === kind || (filter === 'changes' && Boolean(change));
  const controls = (
    <>
      <NativeSelect
        aria-label="Graph"
        size="xs"
        data={graphs.map((one) => ({
          value: String(one.version),
          label: `Graph ${one.version}${one.dataset ? `, from ${one.dataset}` : ''}${one.version === inUse ? ' (in production)' : ''}`,
        }))}
        value={version}
        onChange={(event) => setVersion(event.currentTarget.value)}
      />
      {others.length > 0 && (
        <NativeSelect
          aria-label="Compare with"
          size="xs"
          data={[
            { value: '', label: 'Compare with…' },
            ...others.map((value) => ({
              value,
              label: `Changes ${Number(value) < Number(version) ? 'since' : 'up to'} graph ${value}`,
            })),
          ]}
          value={against}
          onChange={(event) => setAgainst(event.currentTarget.value || null)}
        />
      )}
      <SegmentedControl
        aria-label="Edges"
        size="xs"
        data={FILTERS.filter((one) => against || one !== 'changes')}
        value={filter}
        onChange={setFilter}
      />
      {others.length > 0 && <RegraphButton model={model} graph={Number(version)} />}
    </>
  );
  return (
    <Loaded query={graph} height={400}>
      {({ edges }) => (
        <Loaded query={earlier} height={400}>
          {(before) => {
            const links = compareLinks(linksOf(before.edges), linksOf(edges));
            return (
              <>
                <Panel
                  title={against ? `From graph ${older} to graph ${newer}` : 'Service graph'}
                  about={`${describe(links)}. Point at a service to see its edges.`}
                  actions={controls}
                >
                  <ServiceMap links={links} isDrawn={isDrawn} />
                </Panel>
                <Panel title={service ? `Edges of ${service}` : 'Edges'}>
                  <EdgeTable
                    links={links.filter(
                      (link) => isDrawn(link) && (!service || link.ends.includes(service)),
                    )}
                  />
                </Panel>
              </>
            );
          }}
        </Loaded>
      )}
    </Loaded>
  );
}

export function GraphTab(): ReactNode {
  const model = useOutletContext<RegisteredModel>();
  const { name, productionVersion } = model;
  const production = useApi('getVersion', [name, productionVersion ?? 0], {
    enabled: productionVersion !== null,
    refetchInterval: false,
  });
  return (
    <Loaded query={useApi('listGraphs', [name])} height={400}>
      {(graphs) =>
        !production.isLoading && (
          <Graphs model={model} graphs={graphs} inUse={production.data?.graphVersion} />
        )
      }
    </Loaded>
  );
}
