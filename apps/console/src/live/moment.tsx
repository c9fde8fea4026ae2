import './moment.css';
import type { Prediction } from '@forewarn/contracts';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { linksOf, linksWithin, servicesIn, type ServiceLink } from '../map/links.ts';
import { ServiceMap } from '../map/service-map.tsx';
import { FIXED } from '../session/queries.ts';
import { api } from '../session/session.ts';
import { Panel } from '../widgets/page.tsx';
import { Loaded } from '../widgets/states.tsx';
import { EvidencePanel, SuspectsPanel } from './suspects.tsx';

const SMALL_MAP_SERVICES = 16;

interface MomentProps {
  prediction: Prediction | undefined;
  /** Whose graph the map shows. */
  model: string;
  version: number;
  system: string | null;
}

/** What a monitor's model made of one moment. */
export function Moment({ prediction, model, version, system }: MomentProps): ReactNode {
  const links = useQuery({
    queryKey: ['links', model, version, system],
    async queryFn(): Promise<ServiceLink[]> {
      const { graphVersion } = await api().getVersion(model, version);
      return linksWithin(system, linksOf((await api().getGraph(model, graphVersion)).edges));
    },
    ...FIXED,
  });
  const hasCalls = links.data?.some(({ kind }) => kind === 'known');
  const isSmall = servicesIn(links.data ?? []).length <= SMALL_MAP_SERVICES;
  return (
    <div className="moment" data-small={isSmall || undefined}>
      <SuspectsPanel prediction={prediction} />
      <EvidencePanel prediction={prediction} />
      <Panel title="Service map">
        <Loaded query={links} height={280}>
          {(all) => (
            <ServiceMap
              links={all}
              isDrawn={({ kind }) => kind === 'known' || !hasCalls}
              prediction={prediction}
            />
          )}
        </Loaded>
      </Panel>
    </div>
  );
}
