import './moment.css';
import type { Client } from '@forewarn/client';
import { isAlarm, STARTER, type Monitor, type Prediction } from '@forewarn/contracts';
import { useQuery } from '@tanstack/react-query';
import { useMemo, type ReactNode } from 'react';
import { linksOf, linksWithin, servicesIn, type ServiceLink } from '../map/links.ts';
import { ServiceMap } from '../map/service-map.tsx';
import { FIXED, readQuery } from '../session/queries.ts';
import { Panel } from '../widgets/page.tsx';
import { Loaded } from '../widgets/states.tsx';
import { SeriesPanel } from './series-panel.tsx';
import { EvidencePanel, SuspectsPanel } from './suspects.tsx';

const SMALL_MAP_SERVICES = 16;

interface MomentProps {
  prediction: Prediction | undefined;
  /** Whose graph the map shows. By default the version that scores now. */
  scorer: { model: string; version: number } | undefined;
  monitor: Monitor;
  /** The chart that the moment is picked in. */
  children: ReactNode;
}

/** What a monitor's model made of one moment. */
export function Moment({ prediction, scorer, monitor, children }: MomentProps): ReactNode {
  const { system, productionVersion } = monitor;
  const { model, version } = scorer ?? {
    model: productionVersion ? monitor.model! : STARTER,
    version: productionVersion ?? 1,
  };
  async function readLinks(client: Client): Promise<ServiceLink[]> {
    if (model === STARTER) return [];
    const { graphVersion } = await client.getVersion(model, version);
    return linksWithin(system, linksOf((await client.getGraph(model, graphVersion)).edges));
  }
  const links = useQuery(readQuery(['links', model, version, system], readLinks, FIXED));
  // The monitor may know more calls than its version, or be watching another system.
  const calls = monitor.inUse?.calls;
  const shown = useMemo(
    () =>
      calls?.length
        ? calls.map(({ caller, callee }): ServiceLink => ({
            ends: [caller, callee],
            kind: 'known',
            weight: 1,
          }))
        : (links.data ?? []),
    [calls, links.data],
  );
  const hasCalls = shown.some(({ kind }) => kind === 'known');
  const isSmall = servicesIn(shown).length <= SMALL_MAP_SERVICES;
  const suspect = isAlarm(prediction?.state ?? '')
    ? prediction!.ranking[0]?.service
    : prediction?.forecast?.service;
  return (
    <div className="moment" data-small={isSmall || undefined}>
      <div data-part="evidence">
        <EvidencePanel prediction={prediction} />
      </div>
      <div data-part="chart">{children}</div>
      {suspect && (
        <div data-part="series">
          <SeriesPanel monitor={monitor.name} prediction={prediction!} suspect={suspect} />
        </div>
      )}
      <div data-part="suspects">
        <SuspectsPanel prediction={prediction} />
      </div>
      <div data-part="map">
        <Panel title="Service map">
          <Loaded query={links} height={280}>
            {() => (
              <ServiceMap
                links={shown}
                isDrawn={({ kind }) => kind === 'known' || !hasCalls}
                prediction={prediction}
              />
            )}
          </Loaded>
        </Panel>
      </div>
    </div>
  );
}
