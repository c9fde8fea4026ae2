import './service-map.css';
import type { Prediction } from '@forewarn/contracts';
import { Button, Select } from '@mantine/core';
import { pairs } from 'd3-array';
import { useMemo, type ReactNode } from 'react';
import { Empty } from '../widgets/states.tsx';
import { useQueryParam } from '../widgets/url-state.ts';
import { layOut, type MapLayout } from './layout.ts';
import { servicesIn, type ServiceLink } from './links.ts';
import { MapDrawing } from './map-drawing.tsx';
import { suspectsOf } from './suspicion.ts';

/** More cannot be read, and take seconds to lay out. */
const MAX_SERVICES = 150;
/** In pixels. A wider map is likely to be shrunk. */
const WIDE_MAP = 720;

const MARKS = { added: 'Added', removed: 'Removed', changed: 'Reweighted', path: 'Path to users' };

/** The services that are fewest links away from `centre`. */
function nearest(centre: string, links: ServiceLink[]): Set<string> {
  const found = new Set([centre]);
  for (const service of found)
    for (const { ends } of links.filter((link) => link.ends.includes(service)))
      for (const end of ends) if (found.size < MAX_SERVICES) found.add(end);
  return found;
}

/** Takes `layOut`'s arguments as JSON, so that a new score for the same services lays nothing out. */
const useLayout = (shape: string): MapLayout =>
  useMemo(() => layOut(...(JSON.parse(shape) as Parameters<typeof layOut>)), [shape]);

const Key = ({
  kind = 'known',
  mark,
  children,
}: {
  kind?: string;
  mark?: string;
  children: string;
}): ReactNode => (
  <span>
    <svg width={22} height={6} aria-hidden>
      <path className="link" data-kind={kind} data-mark={mark} d="M0,3H22" strokeWidth={2} />
    </svg>
    {children}
  </span>
);

interface ServiceMapProps {
  links: ServiceLink[];
  /** Which of the links to draw. The layout is of all, so that it stays as this changes. */
  isDrawn?(link: ServiceLink): boolean;
  /** Colours the services, and marks the suspect's path. */
  prediction?: Prediction;
}

export function ServiceMap({
  links,
  isDrawn = () => true,
  prediction,
}: ServiceMapProps): ReactNode {
  const [chosen, choose] = useQueryParam('service');
  const [zoom, setZoom] = useQueryParam('zoom');
  const suspects = suspectsOf(prediction);
  const all = [...new Set([...servicesIn(links), ...suspects.keys()])].toSorted();
  const focus = all.find((name) => name === chosen);
  const centre = focus ?? (prediction?.evidence && prediction.ranking[0]?.service);
  const near = all.length > MAX_SERVICES ? nearest(centre ?? all[0]!, links) : new Set(all);
  const within = links.filter(({ ends }) => ends.every((name) => near.has(name)));
  const layout = useLayout(JSON.stringify([[...near], within]));
  if (all.length === 0) return <Empty title="This graph has no edges" />;

  const drawn = within.filter(isDrawn);
  const hops = pairs(prediction?.evidence?.path ?? []);
  const markOf = ({ ends, change }: ServiceLink): keyof typeof MARKS | undefined =>
    hops.some((hop) => hop.every((name) => ends.includes(name))) ? 'path' : change;

  return (
    <>
      <div className="map-legend">
        {drawn.some(({ kind }) => kind === 'known') && <Key>Known call</Key>}
        {drawn.some(({ kind }) => kind === 'fitted') && (
          <Key kind="fitted">Fitted from correlation</Key>
        )}
        {Object.entries(MARKS)
          .filter(([mark]) => drawn.some((link) => markOf(link) === mark))
          .map(([mark, label]) => (
            <Key key={mark} mark={mark}>
              {label}
            </Key>
          ))}
        {suspects.size > 0 && (
          <span>
            <span className="heat" /> Suspicion
          </span>
        )}
        {near.size < all.length && (
          <span>
            The {near.size} of {all.length} services that are nearest to {[...near][0]}
          </span>
        )}
        <Select
          aria-label="Highlight a service"
          placeholder="Highlight a service"
          size="xs"
          ml="auto"
          w={200}
          searchable
          limit={100}
          data={all}
          value={focus ?? null}
          onChange={choose}
        />
        {layout.width > WIDE_MAP && (
          <Button size="xs" variant="default" onClick={() => setZoom(zoom ? null : 'in')}>
            Zoom {zoom ? 'out' : 'in'}
          </Button>
        )}
      </div>
      <MapDrawing
        layout={layout}
        links={drawn.map((link) => ({ ...link, mark: markOf(link) }))}
        suspects={suspects}
        chosen={focus}
        centre={centre}
        zoomed={zoom !== null}
        onChoose={choose}
      />
    </>
  );
}
